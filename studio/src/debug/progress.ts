import type { Activity, Run, Status } from "../api/types";
import type { Progress } from "../canvas/nodes";
import { brief, capital, counted, duration } from "../ui/wording";

const BY_URGENCY: Status[] = ["paused", "running", "failed", "cancelled", "succeeded", "skipped"];

/** The node that an iteration, or an activity of a called pipeline, belongs to. */
export const nodeNameOf = (activity: string) => activity.replace(/[[/].*/, "");

/** For each node, with its iterations together. */
export function progressOf(run: Run): Map<string, Progress> {
  const own = run.activities.filter((each) => !each.name.includes("/") || each.status === "paused");
  const byNode = Map.groupBy(own, (each) => nodeNameOf(each.name));
  return new Map([...byNode].map(([name, all]) => [name, together(all)]));
}

function together(all: Activity[]): Progress {
  const status = BY_URGENCY.find((each) => all.some((one) => one.status === each)) as Status;
  if (status === "paused" && all.some((each) => each.status === status && each.error))
    return { status: "failed", note: "Failed, and paused" };
  if (status === "paused" || status === "skipped") return { status, note: capital(status) };
  if (all.some((each) => each.is_withheld)) return { status, note: "Held back" };
  const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);
  const rows = all.flatMap((each) => each.rows ?? []);
  const parts = [
    all.length > 1 && `${all.length}×`,
    rows.length > 0 &&
      (sum(rows) < 10_000 ? counted(sum(rows), "row") : `${brief(sum(rows))} rows`),
    duration(sum(all.map((each) => each.seconds))),
  ];
  return { status, note: parts.filter(Boolean).join(" · ") };
}

export const pauseOf = (run?: Run) =>
  run?.status === "paused"
    ? run.activities.findLast((each) => each.status === "paused")
    : undefined;

/** The one that the run's error names, and not one that failed because of it. */
export const culpritAmong = (activities: Activity[], run: Run) =>
  activities.findLast(
    (each) => each.error && run.error?.includes(each.error) && run.error.includes(each.name),
  ) ?? activities.findLast((each) => each.error);
