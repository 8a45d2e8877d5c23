import { type PointerEvent, type ReactNode, useState } from "react";
import { usePreference } from "../preferences";

const MIN_SIZE = 120;

type Props = {
  name: string;
  side: "left" | "right" | "bottom";
  size: number | string;
  children: ReactNode;
};

/** At one side of its parent. Its inner edge can be dragged, and its size is remembered. */
export function Pane({ name, side, size: usual, children }: Props) {
  const [kept, keep] = usePreference<number | string>(`pane/${name}`, usual);
  const [dragged, setDragged] = useState<number | null>(null);
  const drag = ({ currentTarget: grip, pointerId, clientX, clientY }: PointerEvent) => {
    if (!grip.hasPointerCapture(pointerId)) return;
    const box = (grip.parentElement as HTMLElement).getBoundingClientRect();
    const sizes = { left: clientX - box.left, right: box.right - clientX };
    setDragged(Math.max(side === "bottom" ? box.bottom - clientY : sizes[side], MIN_SIZE));
  };
  return (
    <section
      className={`pane ${side}`}
      aria-label={name}
      style={{ [side === "bottom" ? "height" : "width"]: dragged ?? kept }}
    >
      {children}
      <div
        className="pane-grip"
        onPointerDown={(event) => {
          event.preventDefault();
          event.currentTarget.setPointerCapture(event.pointerId);
        }}
        onPointerMove={drag}
        onPointerUp={() => {
          keep(dragged ?? kept);
          setDragged(null);
        }}
      />
    </section>
  );
}
