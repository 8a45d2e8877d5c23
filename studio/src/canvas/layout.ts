// Where nodes stand. A container holds a lane for each of its graphs, and is as large as they need.
import dagre from "@dagrejs/dagre";
import type { Graph, GraphNode } from "../api/types";

export type Point = { x: number; y: number };
export type Box = Point & { width: number; height: number };
/** By a node's name, from the corner of its graph. */
export type Places = Record<string, Point>;

export type PlacedNode = Box & { node: GraphNode; lanes: PlacedGraph[] };
export type PlacedGraph = Box & { graph: Graph; nodes: PlacedNode[] };

export const CARD = { width: 196, height: 60 };
export const PORT_SPACING = 20;
/** From a lane's corner to that of its graph. */
export const INSET = { x: 20, y: 30 };
const GAP = { x: 44, y: 28 };
const LANE_GAP = 8;

export function placeGraph(graph: Graph, places: Places, closed: string[]): PlacedGraph {
  const nodes = graph.nodes.map((node) => sized(node, places, closed));
  if (nodes.some(({ node }) => Object.hasOwn(places, node.name))) placeByHand(nodes, graph, places);
  else placeInRanks(nodes, graph);
  const width = Math.max(CARD.width, ...nodes.map((each) => each.x + each.width));
  const height = Math.max(CARD.height / 2, ...nodes.map((each) => each.y + each.height));
  return { graph, nodes, x: 0, y: 0, width: width + 2 * INSET.x, height: height + INSET.y + 18 };
}

function sized(node: GraphNode, places: Places, closed: string[]): PlacedNode {
  const graphs = closed.includes(node.name) ? [] : (node.branches ?? []);
  const lanes = graphs.map((graph) => placeGraph(graph, places, closed));
  const isStep = node.path[0] === "steps";
  const portsHeight = isStep ? (node.outputs.length + 1) * PORT_SPACING : 0;
  const width = Math.max(CARD.width, ...lanes.map((lane) => lane.width + 2 * LANE_GAP));
  let height = Math.max(CARD.height, portsHeight);
  for (const lane of lanes) {
    Object.assign(lane, { x: LANE_GAP, y: height, width: width - 2 * LANE_GAP });
    height += lane.height + LANE_GAP;
  }
  return { node, lanes, x: 0, y: 0, width, height };
}

// Most edits leave the shape as it was, and ranking a large graph takes a while.
const earlier = new Map<string, Point[]>();

function placeInRanks(nodes: PlacedNode[], { links }: Graph) {
  const boxes = nodes.map(({ node, width, height }) => ({ name: node.name, width, height }));
  const key = JSON.stringify([boxes, links]);
  const points = earlier.get(key) ?? rank(boxes, links);
  if (earlier.size > 200) earlier.clear();
  earlier.set(key, points);
  for (const [at, each] of nodes.entries()) Object.assign(each, points[at]);
}

/** By their heads, so that a link to a container runs straight. Tall ones then push others down. */
function rank(boxes: { name: string; width: number; height: number }[], links: Graph["links"]) {
  const hasLabels = links.some((link) => link.input !== "after" && link.output);
  const ranksep = hasLabels ? GAP.x + 40 : GAP.x;
  const ids = new Map(boxes.map(({ name }, at) => [name, `n${at}`]));
  const idOf = (name: string) => ids.get(name) as string;
  const graph = new dagre.graphlib.Graph().setGraph({ rankdir: "LR", nodesep: GAP.y, ranksep });
  // Reversed, they stand in the order of the file.
  for (const { name, width } of boxes.toReversed()) graph.setNode(idOf(name), { ...CARD, width });
  for (const { source, target } of links.toReversed())
    graph.setEdge(idOf(source), idOf(target), {});
  const constraints = uncrossed(links).map(([a, b]) => ({ left: idOf(a), right: idOf(b) }));
  dagre.layout(graph, { constraints });

  const ranked = boxes.map((box) => ({ ...box, ...pointOf(graph.node(idOf(box.name))) }));
  for (const column of Map.groupBy(ranked, ({ x }) => x).values()) {
    const widest = Math.max(...column.map(({ width }) => width));
    let free = -Infinity;
    for (const box of column.sort((a, b) => a.y - b.y)) {
      Object.assign(box, { x: box.x - widest / 2, y: Math.max(box.y - CARD.height / 2, free) });
      free = box.y + box.height + GAP.y;
    }
  }
  return ranked.map(pointOf);
}

const pointOf = ({ x = 0, y = 0 }: Partial<Point>) => ({ x, y });

/** Pairs of which the first belongs above the second, as their handles do. */
function uncrossed(links: Graph["links"]): [string, string][] {
  const pairs = links.flatMap(({ source, target, input, output }): [string, string][] => {
    const right = input === "left" && links.find((e) => e.target === target && e.input === "right");
    const failed =
      output === "succeeded" && links.find((e) => e.source === source && e.output === "failed");
    return right ? [[source, right.source]] : failed ? [[target, failed.target]] : [];
  });
  // No name is in two pairs, so they cannot contradict each other.
  const seen = new Set<string>();
  return pairs.filter(([a, b]) => a !== b && !seen.has(a) && !seen.has(b) && seen.add(a).add(b));
}

/** A node with no place goes behind what it follows, or else below the rest. */
function placeByHand(nodes: PlacedNode[], graph: Graph, places: Places) {
  const [known, added] = [true, false].map((hasPlace) =>
    nodes.filter(({ node }) => Object.hasOwn(places, node.name) === hasPlace),
  ) as [PlacedNode[], PlacedNode[]];
  for (const each of known) Object.assign(each, places[each.node.name]);
  const placed: PlacedNode[] = [];
  for (const each of [...known.sort((a, b) => a.x - b.x || a.y - b.y), ...added]) {
    if (added.includes(each)) {
      const link = graph.links.find(({ target }) => target === each.node.name);
      const before = placed.find(({ node }) => node.name === link?.source);
      each.x = before ? before.x + before.width + GAP.x : Math.min(...placed.map(({ x }) => x));
      each.y = before ? before.y : Math.max(...placed.map(({ y, height }) => y + height)) + GAP.y;
    }
    makeWay(each, placed);
    placed.push(each);
  }
}

/** A container may have grown since its neighbours were put there. */
function makeWay(box: Box, others: Box[]) {
  const other = others.find((each) => overlap(each, box));
  if (!other) return;
  if (box.x >= other.x + CARD.width) box.x = other.x + other.width + GAP.x;
  else box.y = other.y + other.height + GAP.y;
  makeWay(box, others);
}

const overlap = (a: Box, b: Box) =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
