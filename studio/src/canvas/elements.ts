// An outline as React Flow's nodes and edges.
import type { Edge, Node } from "@xyflow/react";
import type { Graph, GraphNode, Path, Schemas } from "../api/types";
import { type Box, INSET, type PlacedGraph, type Places, type Point, placeGraph } from "./layout";

export type CardNode = Node<{ node: GraphNode; isOpen: boolean; used: string[] }, "card">;
export type LaneNode = Node<{ graph: Graph }, "lane">;
export type CanvasNode = CardNode | LaneNode;
export type CanvasEdge = Edge<{ link: Schemas["OutlineLink"]; target: Path }>;

// React Flow puts ids into CSS selectors as they are.
export const idOf = (path: Path) => encodeURIComponent(JSON.stringify(path));

export const pathOf = (id: string): Path => JSON.parse(decodeURIComponent(id));

// A step's main output has no name, and a handle must have one.
export const handleOf = (port: string) => `:${encodeURIComponent(port)}`;

export const portOf = (handle?: string | null) => decodeURIComponent(handle?.slice(1) ?? "");

export const allNodes = (graphs: Graph[]): GraphNode[] =>
  graphs.flatMap(({ nodes }) => nodes.flatMap((each) => [each, ...allNodes(each.branches ?? [])]));

/** The first graph lies on the canvas itself, and any other in a lane below it. */
export function elementsOf([main, ...others]: Graph[], places: Places, closed: string[]) {
  const nodes: CanvasNode[] = [];
  const edges: CanvasEdge[] = [];

  const addGraph = ({ graph, nodes: placed }: PlacedGraph, origin: Point, parentId?: string) => {
    for (const { node, lanes, ...box } of placed) {
      const used = graph.links.filter((link) => link.source === node.name).map((e) => e.output);
      const data = { node, isOpen: lanes.length > 0, used };
      const at = { ...box, x: box.x + origin.x, y: box.y + origin.y };
      nodes.push({ ...frame(node.path, at, parentId), type: "card", data, ariaLabel: node.name });
      for (const lane of lanes) addLane(lane, idOf(node.path));
    }
    edges.push(...graph.links.map((link) => edgeOf(graph, link)));
  };
  const addLane = (lane: PlacedGraph, parentId?: string) => {
    const { graph } = lane;
    const fixed = { draggable: false, focusable: false };
    nodes.push({ ...frame(graph.path, lane, parentId), ...fixed, type: "lane", data: { graph } });
    addGraph(lane, INSET, idOf(graph.path));
  };

  const first = main && placeGraph(main, places, closed);
  if (first) addGraph(first, { x: 0, y: 0 });
  const x = Math.min(0, ...(first?.nodes ?? []).map((each) => each.x)) - INSET.x;
  for (const graph of others)
    addLane({ ...placeGraph(graph, places, closed), x, y: first?.height ?? 0 });
  return { nodes, edges };
}

function frame(path: Path, { x, y, width, height }: Box, parentId?: string) {
  const size = { width, height };
  return { id: idOf(path), position: { x, y }, ...size, measured: size, parentId };
}

function edgeOf(graph: Graph, link: Schemas["OutlineLink"]): CanvasEdge {
  const target = [...graph.path, link.target];
  return {
    id: idOf([...target, link.input, link.source, link.output]),
    source: idOf([...graph.path, link.source]),
    sourceHandle: handleOf(link.output),
    target: idOf(target),
    targetHandle: link.is_in_sql ? undefined : handleOf(link.input),
    ariaLabel: `${link.source} ${link.output} to ${link.target}`.replace("  ", " "),
    selectable: !link.is_in_sql,
    className: link.is_in_sql ? "in-sql" : link.input === "after" ? `on-${link.output}` : "",
    data: { link, target },
  };
}

/** The place to remember for a node that stands here. */
export function placeAt({ x, y }: Point, isInLane: boolean): Point {
  const place = isInLane ? { x: Math.max(x - INSET.x, 0), y: Math.max(y - INSET.y, 0) } : { x, y };
  return { x: Math.round(place.x), y: Math.round(place.y) };
}
