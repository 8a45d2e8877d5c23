import { X } from "lucide-react";
import { useProject } from "../api/queries";
import { Button } from "../ui/Button";
import { capital } from "../ui/wording";
import { type Filters, isFiltered, useFilters } from "./runs";

const STATUSES = ["running", "paused", "succeeded", "failed", "cancelled"];
const MODES = { real: "Real", debug: "Sandbox", live: "Live", dry: "Dry run" };

export function RunFilters() {
  const [filters, setFilters] = useFilters();
  // The chosen one stays, even if its file is gone.
  const pipelines = new Set([...Object.keys(useProject().data?.pipelines ?? {}), filters.pipeline]);
  const filter = (key: keyof Filters, all: string, options: string[][]) => (
    <select
      className="input"
      aria-label={capital(key)}
      value={filters[key] ?? ""}
      onChange={({ target }) => setFilters({ ...filters, [key]: target.value || undefined })}
    >
      <option value="">{all}</option>
      {options.map(([value, title]) => (
        <option key={value} value={value}>
          {title}
        </option>
      ))}
    </select>
  );
  const names = [...pipelines].flatMap((name) => (name ? [[name, name]] : []));
  const statuses = STATUSES.map((status) => [status, capital(status)]);
  return (
    <div className="row run-filters">
      {isFiltered(filters) && (
        <Button icon={X} look="quiet" onClick={() => setFilters(undefined)}>
          Clear filters
        </Button>
      )}
      {filter("pipeline", "All pipelines", names)}
      {filter("status", "Any status", statuses)}
      {filter("mode", "Any mode", Object.entries(MODES))}
    </div>
  );
}
