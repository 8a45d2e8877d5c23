import {
  Background,
  type Connection,
  Controls,
  type EdgeChangeset,
  type FinalConnectionState,
  MiniMap,
  type NodeChangeset,
  ReactFlow,
  useReactFlow,
} from "@xyflow/react";
import "@xyflow/react/base.css";
import { type DragEvent, useEffect, useMemo, useState } from "react";
import type { Graph, Path } from "../api/types";
import type { Editing } from "../author/useEditing";
import { usePreference } from "../preferences";
import { useShortcuts } from "../ui/useShortcuts";
import "./canvas.css";
import {
  type CanvasEdge,
  type CanvasNode,
  elementsOf,
  idOf,
  pathOf,
  placeAt,
  portOf,
} from "./elements";
import { CARD, type Places, type Point } from "./layout";
import { type Marks, MarksContext, NODE_TYPES } from "./nodes";

export const DRAGGED_TYPE = "application/x-lakeway-type";
export const FITTING = { maxZoom: 1, padding: { x: "28px", top: "24px", bottom: "48px" } } as const;

const NO_PLACES: Places = {};
const NONE: string[] = [];
const MANY_NODES = 25;

type Props = { editing: Editing; graphs: Graph[]; marks: Marks };

export function Canvas({ editing, graphs, marks }: Props) {
  const flow = useReactFlow<CanvasNode, CanvasEdge>();
  const [places, setPlaces] = usePreference(`places/${editing.id}`, NO_PLACES);
  const [closed, setClosed] = usePreference(`closed/${editing.id}`, NONE);
  const [dragged, setDragged] = useState<Record<string, Point>>({});
  const [chosenEdges, setChosenEdges] = useState(NONE);
  const { selection } = editing;
  // An empty canvas is not fitted later, or it would jump under the first drop.
  const [fitsAtFirst] = useState(graphs.some((graph) => graph.nodes.length));

  const placed = useMemo(() => elementsOf(graphs, places, closed), [graphs, places, closed]);
  const nodes = useMemo(
    () =>
      placed.nodes.map((node) => {
        const [selected, position] = [selection.includes(node.id), dragged[node.id]];
        return selected || position
          ? { ...node, selected, position: position ?? node.position }
          : node;
      }),
    [placed, selection, dragged],
  );
  const edges = useMemo(
    () => placed.edges.map((e) => (chosenEdges.includes(e.id) ? { ...e, selected: true } : e)),
    [placed, chosenEdges],
  );
  const allMarks = useMemo(
    () => ({ ...marks, toggleOpen: (name: string) => setClosed(toggled(closed, name)) }),
    [marks, closed, setClosed],
  );
  useInSight(editing.spotlight);

  /** Those of one graph stay where they are, once one of them is put somewhere by hand. */
  const remember = (parentId: string | undefined, more: Places = {}) => {
    const own = nodes.flatMap((each) =>
      each.type === "card" && each.parentId === parentId
        ? [[each.data.node.name, placeAt(each.position, !!parentId)]]
        : [],
    );
    setPlaces({ ...places, ...Object.fromEntries(own), ...more });
  };

  const changeNodes = (changes: NodeChangeset<CanvasNode>) => {
    const [choices, moves] = [changes.getByType("select"), changes.getByType("position")];
    if (choices.length) editing.setSelection((ids) => afterChoices(ids, choices));
    const positions = moves.flatMap(({ id, position }) => (position ? [[id, position]] : []));
    if (positions.length) setDragged((all) => ({ ...all, ...Object.fromEntries(positions) }));
  };
  const changeEdges = (changes: EdgeChangeset<CanvasEdge>) =>
    setChosenEdges((ids) => afterChoices(ids, changes.getByType("select")));

  const connect = ({ source, sourceHandle, target, targetHandle }: Connection) =>
    editing.link(pathOf(source), portOf(sourceHandle), pathOf(target), portOf(targetHandle));

  /** A link may end anywhere on a card. */
  const connectToCard = (event: MouseEvent | TouchEvent, state: FinalConnectionState) => {
    const { fromHandle: from, isValid } = state;
    const card = nodes.find(({ id }) => id === nodeIdAt(event.target));
    if (isValid || from?.type !== "source" || card?.type !== "card" || card.id === from.nodeId)
      return;
    const { inputs, settings, path } = card.data.node;
    const input = inputs.find((key) => settings[key] === undefined) ?? inputs[0];
    if (input) editing.link(pathOf(from.nodeId), portOf(from.id), path, input);
  };

  const drop = async (event: DragEvent) => {
    const type = event.dataTransfer.getData(DRAGGED_TYPE);
    if (!type) return;
    const hit = nodes.find(({ id }) => id === nodeIdAt(event.target));
    const laneId = hit?.type === "lane" ? hit.id : hit?.parentId;
    const corner = (laneId && flow.getInternalNode(laneId)?.internals.positionAbsolute) || null;
    const { x, y } = flow.screenToFlowPosition({ x: event.clientX, y: event.clientY });
    const at = {
      x: x - (corner?.x ?? 0) - CARD.width / 2,
      y: y - (corner?.y ?? 0) - CARD.height / 2,
    };
    const path = await editing.add(type, { under: laneId ? pathOf(laneId) : undefined });
    if (path) remember(laneId, { [String(path.at(-1))]: placeAt(at, !!laneId) });
  };

  const remove = () =>
    editing.remove(edges.flatMap((edge) => (edge.selected && edge.data ? [edge.data] : [])));
  useShortcuts({ delete: remove, backspace: remove });

  return (
    <MarksContext value={allMarks}>
      <ReactFlow<CanvasNode, CanvasEdge>
        nodes={nodes}
        edges={edges}
        nodeTypes={NODE_TYPES}
        onNodesChange={changeNodes}
        onEdgesChange={changeEdges}
        onNodeDragStop={(_, { parentId }) => {
          remember(parentId);
          setDragged({});
        }}
        onConnect={connect}
        onConnectEnd={connectToCard}
        isValidConnection={({ source, target }) => source !== target}
        onDragOver={(event) =>
          event.dataTransfer.types.includes(DRAGGED_TYPE) && event.preventDefault()
        }
        onDrop={drop}
        deleteKeyCode={null}
        zoomOnDoubleClick={false}
        elevateNodesOnSelect={false}
        nodeDragThreshold={3}
        minZoom={0.1}
        fitView={fitsAtFirst}
        fitViewOptions={FITTING}
      >
        <Background gap={20} size={1.4} />
        <Controls orientation="horizontal" showInteractive={false} fitViewOptions={FITTING} />
        {nodes.length > MANY_NODES && <MiniMap pannable style={{ width: 150, height: 100 }} />}
      </ReactFlow>
    </MarksContext>
  );
}

/** Pans to a node that is new, or that the run has paused at, unless it can be seen. */
function useInSight(path: Path | undefined) {
  const flow = useReactFlow();
  useEffect(() => {
    if (!path) return;
    const frame = setTimeout(() => {
      const card = document.querySelector(`[data-id="${idOf(path)}"] .card-head`);
      const [own, all] = [card, card?.closest(".react-flow")].map((e) =>
        e?.getBoundingClientRect(),
      );
      if (!own || !all) return;
      const shift = (start: number, end: number) =>
        Math.max(start + 24, 0) || Math.min(end - 24, 0);
      const dx = shift(all.left - own.left, all.right - own.right);
      const dy = shift(all.top - own.top, all.bottom - own.bottom);
      const { x, y, zoom } = flow.getViewport();
      if (dx || dy) flow.setViewport({ x: x + dx, y: y + dy, zoom }, { duration: 150 });
    }, 60);
    return () => clearTimeout(frame);
  }, [path, flow]);
}

const nodeIdAt = (target: EventTarget | null) =>
  (target as Element).closest<HTMLElement>(".react-flow__node")?.dataset.id;

const toggled = (names: string[], name: string) =>
  names.includes(name) ? names.filter((each) => each !== name) : [...names, name];

function afterChoices(ids: string[], choices: { id: string; selected: boolean }[]): string[] {
  if (!choices.length) return ids;
  const others = ids.filter((id) => !choices.some((each) => each.id === id));
  return [...others, ...choices.filter((each) => each.selected).map((each) => each.id)];
}
