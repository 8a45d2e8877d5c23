import { LoaderCircle, type LucideIcon } from "lucide-react";
import { type ComponentProps, type MouseEvent, useState } from "react";

type Props = Omit<ComponentProps<"button">, "onClick"> & {
  icon?: LucideIcon;
  /** For a button with no text. */
  label?: string;
  look?: "primary" | "danger" | "quiet";
  /** The button is busy until a promise that this gives is settled. */
  onClick?: (event: MouseEvent<HTMLButtonElement>) => unknown;
  isBusy?: boolean;
};

export function Button({ icon: Icon, label, look, onClick, isBusy, children, ...rest }: Props) {
  const [isWaiting, setWaiting] = useState(false);
  const click = async (event: MouseEvent<HTMLButtonElement>) => {
    const result = isWaiting ? null : onClick?.(event);
    if (!(result instanceof Promise)) return;
    setWaiting(true);
    await result.finally(() => setWaiting(false));
  };
  return (
    <button
      type="button"
      className={`button ${look ?? (children ? "" : "quiet")}`}
      aria-label={label}
      aria-busy={isWaiting || isBusy}
      title={label}
      onClick={click}
      {...rest}
    >
      {Icon && (isWaiting || isBusy ? <LoaderCircle className="spin" /> : <Icon />)}
      {children}
    </button>
  );
}
