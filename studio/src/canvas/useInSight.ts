import { useReactFlow, useReactFlowStoreApi } from "@xyflow/react";
import { useEffect } from "react";
import type { Path } from "../api/types";
import { idOf } from "./elements";
import { CARD } from "./layout";

const MARGIN = 28;

/** Pans to a node that is new, or that the run has paused at, unless it can be seen. */
export function useInSight(path: Path | undefined) {
  const [flow, store] = [useReactFlow(), useReactFlowStoreApi()];
  useEffect(() => {
    const corner = path && flow.getInternalNode(idOf(path))?.internals.positionAbsolute;
    if (!corner) return;
    const [{ x, y, zoom }, { width, height }] = [
      flow.getViewport(),
      store.viewportStore.getState(),
    ];
    const dx = shift(x + corner.x * zoom, CARD.width * zoom, width);
    const dy = shift(y + corner.y * zoom, CARD.height * zoom, height);
    if (dx || dy) flow.setViewport({ x: x + dx, y: y + dy, zoom }, { duration: 150 });
  }, [path, flow, store]);
}

function shift(start: number, length: number, room: number): number {
  if (start < 0) return MARGIN - start;
  return start + length > room ? room - MARGIN - start - length : 0;
}
