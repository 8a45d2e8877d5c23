import { useProject } from "../api/queries";

type Props = {
  label: string;
  value: string | undefined;
  onChange: (name: string | undefined) => unknown;
  kinds: readonly string[];
  /** The title of the choice for no connection. */
  none?: string;
};

/** One of the project's connections. Any other value, such as a template, is kept. */
export function ConnectionPicker({ label, value, onChange, kinds, none }: Props) {
  const known = Object.entries(useProject().data?.connections ?? {});
  const names = known.filter(([, kind]) => kinds.includes(kind)).map(([name]) => name);
  return (
    <select
      className="input"
      aria-label={label}
      value={value ?? ""}
      onChange={({ target }) => onChange(target.value || undefined)}
    >
      {(none || !value) && <option value="">{none ?? "Choose a connection"}</option>}
      {[...new Set([...names, value])].filter(Boolean).map((name) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
}
