import { useMutation } from "@tanstack/react-query";
import { X } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { Button } from "./Button";
import { Problems } from "./Problems";
import { flushTyping } from "./useTyped";

/** What an action gives that has failed, and shows why by itself. */
export const STAY_OPEN = Symbol();

type Props = {
  title: string;
  onClose: () => void;
  /** The main button. The dialog closes once `onAction` is done, and otherwise shows why not. */
  action?: string;
  onAction?: () => unknown;
  isDangerous?: boolean;
  /** Further buttons. */
  footer?: ReactNode;
  width?: number;
  children: ReactNode;
};

export function Dialog({ title, onClose, action, width = 440, children, ...props }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const latest = useRef(props.onAction);
  latest.current = props.onAction;
  const acting = useMutation({
    mutationFn: () => flushTyping().then(() => latest.current?.()),
    onSuccess: (result) => result !== STAY_OPEN && onClose(),
  });
  useEffect(() => {
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>(".dialog-body input, [type=submit]")?.focus();
  }, []);

  return (
    <dialog
      ref={dialog}
      className="dialog"
      style={{ width }}
      aria-label={title}
      onClose={(event) => event.target === dialog.current && onClose()}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          event.stopPropagation();
          if (!acting.isPending) acting.mutate();
        }}
      >
        <header className="row">
          <h2 className="spacer cut">{title}</h2>
          <Button icon={X} label="Close" onClick={onClose} />
        </header>
        <div className="dialog-body stack">
          {children}
          <Problems error={acting.error} />
        </div>
        {action && (
          <footer className="row">
            {props.footer}
            <Button onClick={onClose}>Cancel</Button>
            <Button
              type="submit"
              look={props.isDangerous ? "danger" : "primary"}
              disabled={acting.isPending}
            >
              {action}
            </Button>
          </footer>
        )}
      </form>
    </dialog>
  );
}
