import { QueryClient, useQuery } from "@tanstack/react-query";
import { api, call } from "./client";
import type { Status } from "./types";

export const queries = new QueryClient({
  defaultOptions: {
    // A refusal is final, and loopback needs no network.
    queries: { retry: false, refetchOnWindowFocus: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

export const refresh = (...queryKey: unknown[]) => queries.invalidateQueries({ queryKey });

export const isActive = (status?: Status) => status === "running" || status === "paused";

export function useProject({ isWatching = false } = {}) {
  return useQuery({
    queryKey: ["project"],
    queryFn: () => call(api.GET("/api/project")),
    refetchInterval: isWatching && 400,
    staleTime: Infinity,
  });
}

export function useForms() {
  const queryFn = () => call(api.GET("/api/forms"));
  return useQuery({ queryKey: ["forms"], queryFn, staleTime: Infinity }).data;
}

export function useRun(run: string | undefined) {
  return useQuery({
    queryKey: ["run", run],
    queryFn: () => call(api.GET("/api/runs/{run}", { params: { path: { run: run as string } } })),
    enabled: !!run,
    refetchInterval: ({ state }) =>
      isActive(state.data?.status) && (state.data?.status === "running" ? 150 : 600),
  });
}

export function useSessions() {
  const queryFn = () => call(api.GET("/api/sessions"));
  return useQuery({ queryKey: ["sessions"], queryFn, refetchInterval: 3000 });
}
