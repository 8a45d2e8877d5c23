import {
  Background,
  type Connection,
  Controls,
  type EdgeChangeset,
  type FinalConnectionState,
  MiniMap,
  type NodeChangeset,
  ReactFlow,
} from "@xyflow/react";
import "@xyflow/react/base.css";
import { useMemo, useState } from "react";
import type { Graph } from "../api/types";
import type { Editing } from "../author/useEditing";
import { usePreference } from "../preferences";
import { useShortcuts } from "../ui/useShortcuts";
import "./canvas.css";
import { type CanvasEdge, type CanvasNode, elementsOf, pathOf, portOf } from "./elements";
import type { Places } from "./layout";
import { type Marks, MarksContext, NODE_TYPES } from "./nodes";
import { useDragging } from "./useDragging";
import { useInSight } from "./useInSight";

export const FITTING = { maxZoom: 1, padding: { x: "28px", top: "24px", bottom: "48px" } } as const;

const NO_PLACES: Places = {};
const NONE: string[] = [];
const MANY_NODES = 25;
const ABOVE_ALL = 100;

type Props = { editing: Editing; graphs: Graph[]; marks: Marks };

export function Canvas({ editing, graphs, marks }: Props) {
  const [places] = usePreference(`places/${editing.id}`, NO_PLACES);
  const [closed, setClosed] = usePreference(`closed/${editing.id}`, NONE);
  const [chosenEdges, setChosenEdges] = useState(NONE);
  const { selection } = editing;
  // An empty canvas is not fitted later, or it would jump under the first drop.
  const [fitsAtFirst] = useState(graphs.some((graph) => graph.nodes.length));

  const placed = useMemo(() => elementsOf(graphs, places, closed), [graphs, places, closed]);
  const { dragged, landing, ...dragging } = useDragging(editing, placed.nodes);
  const nodes = useMemo(
    () =>
      placed.nodes.map((node) => {
        const [selected, position] = [selection.includes(node.id), dragged[node.id]];
        if (position) return { ...node, selected, position, zIndex: ABOVE_ALL };
        if (node.id === landing) return { ...node, className: "landing" };
        return selected ? { ...node, selected } : node;
      }),
    [placed, selection, dragged, landing],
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

  const changeNodes = (changes: NodeChangeset<CanvasNode>) => {
    const choices = changes.getByType("select");
    if (choices.length) editing.setSelection((ids) => afterChoices(ids, choices));
    dragging.follow(changes.getByType("position"));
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
        {...dragging.handlers}
        onConnect={connect}
        onConnectEnd={connectToCard}
        isValidConnection={({ source, target }) => source !== target}
        deleteKeyCode={null}
        zoomOnDoubleClick={false}
        elevateNodesOnSelect={false}
        nodeDragThreshold={3}
        minZoom={0.1}
        defaultViewport={{ x: 40, y: 40, zoom: 1 }}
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

const nodeIdAt = (target: EventTarget | null) =>
  (target as Element).closest<HTMLElement>(".react-flow__node")?.dataset.id;

const toggled = (names: string[], name: string) =>
  names.includes(name) ? names.filter((each) => each !== name) : [...names, name];

function afterChoices(ids: string[], choices: { id: string; selected: boolean }[]): string[] {
  if (!choices.length) return ids;
  const others = ids.filter((id) => !choices.some((each) => each.id === id));
  return [...others, ...choices.filter((each) => each.selected).map((each) => each.id)];
}
