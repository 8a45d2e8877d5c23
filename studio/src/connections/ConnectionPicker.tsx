import { Pencil, PlugZap, Plus } from "lucide-react";
import { useState } from "react";
import { createPortal } from "react-dom";
import { useProject } from "../api/queries";
import { Button } from "../ui/Button";
import { ConnectionDialog } from "./ConnectionDialog";
import "./connections.css";
import { useTrial } from "./requests";
import { TrialResult } from "./TrialResult";

type Props = {
  label: string;
  value: string | undefined;
  onChange: (name: string | undefined) => unknown;
  kinds: readonly string[];
  /** The title of the choice for no connection. */
  none?: string;
};

/** One of the project's connections. Any other value, such as a template, is kept. */
export function ConnectionPicker({ label, value = "", onChange, kinds, none }: Props) {
  const known = Object.entries(useProject().data?.connections ?? {});
  const names = known.filter(([, kind]) => kinds.includes(kind)).map(([name]) => name);
  const [editing, setEditing] = useState<{ name?: string }>();
  const trial = useTrial(value, "saved");
  const isKnown = names.includes(value);
  return (
    <>
      <div className="connection-picker">
        <select
          className="input"
          aria-label={label}
          value={value}
          onChange={({ target }) => onChange(target.value || undefined)}
        >
          {(none || !value) && <option value="">{none ?? "Choose a connection"}</option>}
          {[...new Set([...names, value])].filter(Boolean).map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <Button icon={Plus} label="New connection" onClick={() => setEditing({})} />
        <Button
          icon={Pencil}
          label="Edit the connection"
          disabled={!isKnown}
          onClick={() => setEditing({ name: value })}
        />
        <Button
          icon={PlugZap}
          label="Test the connection"
          disabled={!isKnown}
          isBusy={trial.isBusy}
          onClick={trial.start}
        />
      </div>
      <TrialResult trial={trial} />
      {editing &&
        // Outside the field, whose styles and whose form are not the dialog's.
        createPortal(
          <ConnectionDialog
            name={editing.name}
            kinds={kinds}
            onSaved={(name) => name !== value && onChange(name)}
            onClose={() => setEditing(undefined)}
          />,
          document.body,
        )}
    </>
  );
}
