import { type ReactNode, useLayoutEffect, useRef, useState } from "react";

const MARGIN = 4;

type Props = {
  anchor: HTMLElement;
  /** With this, a click elsewhere or Escape closes it. */
  onClose?: () => void;
  className?: string;
  children: ReactNode;
};

/** Below its anchor, or above if there is no room, and over everything else. */
export function Popup({ anchor, onClose, className = "", children }: Props) {
  const popup = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const [element, box] = [popup.current as HTMLElement, anchor.getBoundingClientRect()];
    element.style.minWidth = `${box.width}px`;
    element.togglePopover(true);
    const { offsetWidth: width, offsetHeight: height } = element;
    const fitsBelow = box.bottom + height + 2 * MARGIN < innerHeight;
    const top = fitsBelow ? box.bottom + MARGIN : box.top - height - MARGIN;
    element.style.top = `${Math.max(top, MARGIN)}px`;
    element.style.left = `${Math.min(box.left, innerWidth - width - MARGIN)}px`;
  });
  return (
    <div
      ref={popup}
      className={`popup ${className}`}
      popover={onClose ? "auto" : "manual"}
      onToggle={(event) =>
        event.target === popup.current && event.newState === "closed" && onClose?.()
      }
    >
      {children}
    </div>
  );
}

/** For the button that opens a popup. */
export function useAnchor() {
  const [anchor, setAnchor] = useState<HTMLElement | null>(null);
  return {
    anchor,
    toggle: ({ currentTarget }: { currentTarget: HTMLElement }) =>
      setAnchor(anchor ? null : currentTarget),
    close: () => setAnchor(null),
  };
}
