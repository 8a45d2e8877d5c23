import { type OnNodeDrag, useReactFlow } from "@xyflow/react";
import { type DragEvent, useState } from "react";
import type { Editing } from "../author/useEditing";
import { startsWith } from "../forms/schema";
import { prefer, preference } from "../preferences";
import { type CanvasNode, idOf, pathOf, placeAt } from "./elements";
import { CARD, type Places, type Point } from "./layout";

export const DRAGGED_TYPE = "application/x-lakeway-type";

type Pointed = MouseEvent | TouchEvent | DragEvent;

/** New nodes from the palette, and those of the canvas, also into a lane or out of one. */
export function useDragging(editing: Editing, nodes: CanvasNode[]) {
  const flow = useReactFlow();
  const [dragged, setDragged] = useState<Record<string, Point>>({});
  const [landing, setLanding] = useState<string>();

  const cornerOf = (id?: string) =>
    (id && flow.getInternalNode(id)?.internals.positionAbsolute) || { x: 0, y: 0 };
  const placeIn = (lane: string | undefined, { x, y }: Point) =>
    placeAt({ x: x - cornerOf(lane).x, y: y - cornerOf(lane).y }, !!lane);
  const graphOf = (lane?: string) => (lane ? pathOf(lane) : editing.main);

  const pointOf = (event: Pointed) => {
    const own = "changedTouches" in event ? (event.changedTouches[0] as Touch) : event;
    return flow.screenToFlowPosition({ x: own.clientX, y: own.clientY });
  };

  /** The innermost one, unless that is being dragged along. */
  const laneAt = ({ x, y }: Point, going: CanvasNode[] = []) =>
    nodes.findLast(({ id, type, width = 0, height = 0 }) => {
      if (type !== "lane" || going.some((each) => startsWith(pathOf(id), pathOf(each.id))))
        return false;
      const [dx, dy] = [x - cornerOf(id).x, y - cornerOf(id).y];
      return dx > 0 && dx < width && dy > 0 && dy < height;
    })?.id;

  /** Those of one graph stay where they are, once one of them is put somewhere by hand. */
  const remember = (lane: string | undefined, more: Places) => {
    const key = `places/${editing.id}`;
    const own = nodes.flatMap(({ type, parentId, data, position }) =>
      type === "card" && parentId === lane ? [[data.node.name, placeAt(position, !!lane)]] : [],
    );
    prefer(key, { ...preference<Places>(key), ...Object.fromEntries(own), ...more });
  };

  const onDrop = async (event: DragEvent) => {
    const type = event.dataTransfer.getData(DRAGGED_TYPE);
    if (!type) return;
    const { x, y } = pointOf(event);
    const lane = laneAt({ x, y });
    const place = placeIn(lane, { x: x - CARD.width / 2, y: y - CARD.height / 2 });
    setLanding(undefined);
    await editing.put({ op: "add", type, under: graphOf(lane) }, ([path]) =>
      remember(lane, { [String(path?.at(-1))]: place }),
    );
  };

  const onDragOver = (event: DragEvent) => {
    if (!event.dataTransfer.types.includes(DRAGGED_TYPE)) return;
    event.preventDefault();
    setLanding(laneAt(pointOf(event)));
  };

  const onNodeDrag: OnNodeDrag<CanvasNode> = (event, _, going) =>
    setLanding(laneAt(pointOf(event), going));

  const onNodeDragStop: OnNodeDrag<CanvasNode> = async (event, { parentId }, going) => {
    const lane = laneAt(pointOf(event), going);
    const paths = going.filter((each) => each.parentId === parentId).map(({ id }) => pathOf(id));
    const places = paths.map((path) => [path.at(-1), placeIn(lane, cornerOf(idOf(path)))]);
    const place = () => remember(lane, Object.fromEntries(places));
    try {
      if (lane === parentId) place();
      else await editing.put({ op: "move", paths, under: graphOf(lane) }, place);
    } finally {
      setDragged({});
      setLanding(undefined);
    }
  };

  const follow = (moves: { id: string; position?: Point }[]) => {
    const positions = moves.flatMap(({ id, position }) => (position ? [[id, position]] : []));
    if (positions.length) setDragged((all) => ({ ...all, ...Object.fromEntries(positions) }));
  };

  const onDragLeave = () => setLanding(undefined);
  const handlers = { onDrop, onDragOver, onDragLeave, onNodeDrag, onNodeDragStop };
  return { dragged, landing, follow, handlers };
}
