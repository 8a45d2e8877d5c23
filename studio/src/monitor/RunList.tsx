import { Activity, ListFilter, Square } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import { isActive, useProject } from "../api/queries";
import { Button } from "../ui/Button";
import { Empty, Loading } from "../ui/Empty";
import { Problems } from "../ui/Problems";
import { ModeBadge, StatusBadge } from "../ui/Status";
import { duration, moment } from "../ui/wording";
import { cancel, isFiltered, type RunHead, secondsOf, useFilters, useRuns } from "./runs";

const PAGE = 100;

export function RunList() {
  const [filters] = useFilters();
  const [limit, setLimit] = useState(PAGE);
  const { data, error, dataUpdatedAt, isPlaceholderData } = useRuns(filters, limit);
  const hasEnvironments = (useProject().data?.environments.length ?? 0) > 1;
  if (!data) return error ? <Problems error={error} isBanner /> : <Loading />;
  if (!data.runs.length)
    return isFiltered(filters) ? (
      <Empty icon={ListFilter} title="No run matches these filters" />
    ) : (
      <Empty icon={Activity} title="No runs yet">
        Debug or run a pipeline, here or with <code>lakeway run</code>, and it shows as it goes.
      </Empty>
    );
  const now = dataUpdatedAt || Date.now();
  return (
    <>
      <Problems error={error} isBanner />
      <div className="scroll">
        <table className="table runs" aria-label="Runs">
          <thead>
            <tr>
              <th>Pipeline</th>
              <th>Status</th>
              <th>Mode</th>
              {hasEnvironments && <th>Environment</th>}
              <th>Started</th>
              <th className="number">Duration</th>
              <th>Run</th>
              <th className="rest">Error</th>
              <th aria-label="Actions" />
            </tr>
          </thead>
          <tbody>
            {data.runs.map((run) => (
              <Row key={run.id} run={run} now={now} hasEnvironments={hasEnvironments} />
            ))}
          </tbody>
        </table>
        {data.hasOlder && (
          <div className="padded">
            <Button disabled={isPlaceholderData} onClick={() => setLimit(limit + PAGE)}>
              Show older runs
            </Button>
          </div>
        )}
      </div>
    </>
  );
}

type RowProps = { run: RunHead; now: number; hasEnvironments: boolean };

function Row({ run, now, hasEnvironments }: RowProps) {
  const [, navigate] = useLocation();
  const address = `/runs/${run.id}`;
  return (
    <tr
      className="choice"
      onClick={({ target }) => (target as Element).closest("a, button") || navigate(address)}
    >
      <td>
        <Link className="cut" href={address}>
          {run.pipeline}
        </Link>
      </td>
      <td>
        <StatusBadge status={run.status} />
      </td>
      <td>
        <ModeBadge mode={run.mode} />
      </td>
      {hasEnvironments && <td>{run.environment}</td>}
      <td>{moment(run.started)}</td>
      <td className="number">{duration(secondsOf(run, now))}</td>
      <td className="mono muted">{run.id}</td>
      <td className="rest muted" title={run.error ?? undefined}>
        {run.error}
      </td>
      <td>
        {isActive(run.status) && (
          <Button icon={Square} onClick={() => cancel(run.id)}>
            Cancel
          </Button>
        )}
      </td>
    </tr>
  );
}
