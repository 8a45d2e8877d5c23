import { useQuery } from "@tanstack/react-query";
import { api, call } from "../api/client";
import { queries, refresh } from "../api/queries";
import type { Schemas } from "../api/types";
import type { Values } from "../forms/schema";

export type Head = Schemas["ConnectionHead"];
export type Listed = Schemas["ConnectionList"];
export type Scope = "project" | "environment";

export function useConnections() {
  const queryFn = () => call(api.GET("/api/connections"));
  return useQuery({ queryKey: ["connections"], queryFn, refetchInterval: 2000 });
}

export function useConnectionForms() {
  const queryFn = () => call(api.GET("/api/connections/forms"));
  return useQuery({ queryKey: ["connection forms"], queryFn, staleTime: Infinity });
}

/** Waits for a change to lakeway.yml, and then until all that shows the file has read it again. */
export const written = (change: Promise<unknown>) =>
  change.finally(() => {
    queries.resetQueries({ queryKey: ["trial"] });
    return Promise.all([refresh("connections"), refresh("project")]);
  });

/** Of the saved connection, or else of these values. It is given up when `state` changes. */
export function useTrial(name: string, state: unknown, values?: Values) {
  const { data, error, isFetching, refetch } = useQuery({
    queryKey: ["trial", name, state],
    queryFn: ({ signal }) =>
      call(api.POST("/api/connections/test", { body: { name, values }, signal })),
    enabled: false,
    gcTime: 0,
  });
  return {
    start: () => void refetch(),
    isBusy: isFetching,
    verdict: isFetching || error ? undefined : data,
    error: isFetching ? null : error,
  };
}

export type Trial = ReturnType<typeof useTrial>;
