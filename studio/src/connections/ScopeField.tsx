import { useProject } from "../api/queries";
import { Labelled } from "../forms/Fields";
import type { Head, Listed, Scope } from "./requests";

type Props = { listed: Listed; head?: Head; value: Scope; onChange: (scope: Scope) => void };

/** Nothing, where there is no choice to make. */
export function ScopeField({ listed, head, value, onChange }: Props) {
  const environment = useProject().data?.environment ?? "";
  if (listed.environments.length < 2 || head?.is_shared === false) return null;
  const overriding = head?.own_in ?? [];
  const help =
    value === "environment"
      ? head && "What you change overrides the settings that the environments share."
      : overriding.length > 0 &&
        `A setting that is overridden in ${overriding.join(" or ")} stays so, and changes only from there.`;
  return (
    <>
      <Labelled label="Save for">
        <select
          className="input"
          aria-label="Save for"
          value={value}
          onChange={({ target }) => onChange(target.value as Scope)}
        >
          <option value="project">All environments</option>
          <option value="environment">Only {environment}</option>
        </select>
      </Labelled>
      {help && <p className="field-help">{help}</p>}
    </>
  );
}
