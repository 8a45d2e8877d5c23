import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, call } from "../api/client";
import { isActive, refresh } from "../api/queries";
import type { Schemas, Status } from "../api/types";
import { usePreference } from "../preferences";

export type RunHead = Schemas["RunHead"];
export type Filters = Partial<Pick<RunHead, "pipeline" | "status" | "mode">>;

const NO_FILTERS: Filters = {};

export const useFilters = () => usePreference("monitor/filters", NO_FILTERS);

export const isFiltered = (filters: Filters) => Object.values(filters).some(Boolean);

export const writesForReal = ({ mode }: RunHead) => mode === "real" || mode === "live";

/** An active run has lasted until `now`. */
export const secondsOf = ({ started, ended }: RunHead, now: number) =>
  Math.max((ended ? Date.parse(ended) : now) - Date.parse(started), 0) / 1000;

export const refreshRuns = () => Promise.all([refresh("runs"), refresh("run")]);

export const cancel = (run: string) =>
  call(api.POST("/api/runs/{run}/cancel", { params: { path: { run } } })).finally(refreshRuns);

/** The active ones come first, however long ago they began. */
export function useRuns(filters: Filters, limit: number) {
  const list = (status: Status | undefined, most: number) =>
    call(api.GET("/api/runs", { params: { query: { ...filters, status, limit: most } } }));
  const queryFn = async () => {
    const latest = await list(filters.status, limit + 1);
    const hasOlder = latest.length > limit;
    const lookedFor: Status[] = hasOlder && !filters.status ? ["running", "paused"] : [];
    const active = await Promise.all(lookedFor.map((status) => list(status, limit)));
    const byId = new Map([...latest.slice(0, limit), ...active.flat()].map((e) => [e.id, e]));
    const rank = (run: RunHead) => Number(!isActive(run.status));
    return { runs: [...byId.values()].sort((a, b) => rank(a) - rank(b)), hasOlder };
  };
  return useQuery({
    queryKey: ["runs", filters, limit],
    queryFn,
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => !!state.data && 1000,
  });
}

/** One that has ended is watched too, since the command line may resume it. */
export function useWatchedRun(run: string) {
  return useQuery({
    queryKey: ["run", run],
    queryFn: () => call(api.GET("/api/runs/{run}", { params: { path: { run } } })),
    // Reading a large run often would slow the run itself.
    refetchInterval: ({ state: { data } }) =>
      !!data && (isActive(data.status) ? 300 : 3000) * (1 + data.activities.length / 1000),
  });
}
