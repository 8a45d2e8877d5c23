import { X } from "lucide-react";
import { create } from "zustand";
import { Button } from "./Button";
import { Problems } from "./Problems";

const useErrors = create<{ errors: unknown[] }>(() => ({ errors: [] }));

const dismiss = (error: unknown) =>
  useErrors.setState(({ errors }) => ({ errors: errors.filter((each) => each !== error) }));

export function report(error: unknown) {
  useErrors.setState(({ errors }) => ({
    errors: [...errors.filter((each) => String(each) !== String(error)).slice(-2), error],
  }));
  setTimeout(() => dismiss(error), 12_000);
}

export function Toasts() {
  const { errors } = useErrors();
  if (!errors.length) return null;
  return (
    <div className="toasts" popover="manual" ref={(element) => void element?.togglePopover(true)}>
      {errors.map((error) => (
        <div key={String(error)} className="toast">
          <div className="fill">
            <Problems error={error} />
          </div>
          <Button icon={X} label="Dismiss" onClick={() => dismiss(error)} />
        </div>
      ))}
    </div>
  );
}
