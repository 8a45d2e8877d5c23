import { KeyRound } from "lucide-react";
import { useProject } from "../api/queries";
import { Control } from "../forms/Control";
import { type FieldProps, useForm } from "../forms/context";
import { Button } from "../ui/Button";
import {
  ConnectionField,
  type Group,
  Others,
  OwnField,
  OwnMistakes,
  Properties,
  textOf,
  useShown,
  Ways,
} from "./Section";
import { TableField } from "./TablePicker";
import type { Applicable } from "./useApplicable";

const WAYS = { table: "Table", path: "Files", sql: "SQL statement" };

const MODES: Record<string, [title: string, help: string]> = {
  append: ["Append", "Adds the rows."],
  overwrite: ["Overwrite", "Replaces all rows of the table."],
  merge: ["Merge", "Updates the rows that have the same key, and adds the others."],
  delete: ["Delete", "Deletes the rows that have the same key."],
  scd2: ["History (scd2)", "Keeps each version of a row, with the time for which it held."],
};

/** Those that show without unfolding, where they apply. */
const USUAL: Record<string, string[]> = {
  folder: ["format"],
  request: ["method", "body", "batch_size"],
  statement: ["batch_size"],
};
const OF_A_MODE = ["order_by", "track"];

type Props = Group & {
  applicable: Applicable;
  /** The source's. */
  primaryKey?: string[];
  /** Further settings that show without unfolding. */
  usual?: string[];
  /** Those that the form shows elsewhere. */
  omit?: string[];
};

export function DestinationFields({
  applicable,
  primaryKey,
  usual = [],
  omit = [],
  ...group
}: Props) {
  const { to: side, default_mode: defaultMode } = applicable.found ?? {};
  const target = useProject().data?.target;
  const { isShown, hidden } = useShown(group, side);
  const mode = (textOf(group.value.mode) ?? defaultMode ?? "").toLowerCase();
  const own = [...new Set([...OF_A_MODE, ...(USUAL[side?.kind ?? ""] ?? []), ...usual])];
  const placed = ["connection", "table", "path", "sql", "mode", "key", ...own];

  return (
    <OwnMistakes {...group} way={side?.way}>
      <ConnectionField {...group} none={target ? `The target (${target})` : "This lakehouse"} />
      <Ways
        label="Write to"
        side={side}
        titles={WAYS}
        onChoose={(way) => applicable.choose("to", way)}
      />
      {isShown("table") && (
        <TableField {...group} isDatabase={side?.kind === "database table"} isWritten />
      )}
      <Properties {...group} names={["path", "sql"].filter(isShown)} />
      <OwnField {...group} name="mode" help={MODES[mode]?.[1] ?? ""}>
        {(field) => <Mode {...field} mode={mode} modes={side?.modes ?? Object.keys(MODES)} />}
      </OwnField>
      {isShown("key") && (
        <OwnField {...group} name="key" help="The columns that identify a row.">
          {(field) => <Key {...field} primaryKey={primaryKey} />}
        </OwnField>
      )}
      <Properties {...group} names={own.filter(isShown)} />
      <Others {...group} omit={[...placed, ...hidden, ...omit]} more="More about the destination" />
    </OwnMistakes>
  );
}

function Mode({ path, value, label, mode, modes }: FieldProps & { mode: string; modes: string[] }) {
  const { change } = useForm();
  const chosen = mode in MODES ? mode : (textOf(value) ?? "");
  return (
    <select
      className="input"
      aria-label={label}
      value={chosen}
      onChange={({ target }) => change(path, target.value || undefined)}
    >
      {!chosen && <option value="">Choose a mode</option>}
      {[...new Set([...modes, chosen])].filter(Boolean).map((each) => (
        <option key={each} value={each}>
          {MODES[each]?.[0] ?? each}
        </option>
      ))}
    </select>
  );
}

function Key({ primaryKey = [], ...field }: FieldProps & { primaryKey?: string[] }) {
  const { change } = useForm();
  const isOffered = primaryKey.length > 0 && String(field.value) !== String(primaryKey);
  return (
    <>
      <Control {...field} />
      {isOffered && (
        <Button icon={KeyRound} look="quiet" onClick={() => change(field.path, primaryKey)}>
          <span className="cut">Use the primary key: {primaryKey.join(", ")}</span>
        </Button>
      )}
    </>
  );
}
