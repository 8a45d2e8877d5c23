import { useReactFlow, useReactFlowStoreApi } from "@xyflow/react";
import { useEffect } from "react";
import type { Path } from "../api/types";
import { idOf } from "./elements";

const MARGIN = 28;

export const GLIDING = { duration: matchMedia("(prefers-reduced-motion)").matches ? 0 : 150 };

/** Pans to a node that is new, or that the run has paused at, unless it can be seen. */
export function useInSight(path: Path | undefined) {
  const [flow, store] = [useReactFlow(), useReactFlowStoreApi()];
  useEffect(() => {
    const node = path && flow.getInternalNode(idOf(path));
    if (!node) return;
    const corner = node.internals.positionAbsolute;
    const [{ x, y, zoom }, { width, height }] = [
      flow.getViewport(),
      store.viewportStore.getState(),
    ];
    const dx = shift(x + corner.x * zoom, (node.width ?? 0) * zoom, width);
    const dy = shift(y + corner.y * zoom, (node.height ?? 0) * zoom, height);
    if (dx || dy) flow.setViewport({ x: x + dx, y: y + dy, zoom }, GLIDING);
  }, [path, flow, store]);
}

/** Of one that is too large, the start is shown. */
function shift(start: number, length: number, room: number): number {
  if (start >= 0 && start + length <= room) return 0;
  return Math.max(MARGIN, Math.min(start, room - MARGIN - length)) - start;
}
