import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { createContext, use } from "react";
import { api, call } from "../api/client";
import { useProject } from "../api/queries";
import type { Schemas } from "../api/types";
import type { Values } from "../forms/schema";

/** What the server needs to fill in a form's templates. */
export type Asking = { parameters?: Values; params?: Values; activity?: string };

export const AskingContext = createContext<Asking>({});

type Request<Body> = { body: Body & Asking; signal: AbortSignal };

/** The last answer stays until the next has come. */
export function useLookup<Body, Found>(
  topic: string,
  own: Body,
  ask: (request: Request<Body>) => Promise<Found>,
  enabled = true,
) {
  const body = { ...use(AskingContext), ...own };
  const connections = useProject().data?.connections;
  return useQuery({
    queryKey: ["lookup", topic, body, connections],
    queryFn: ({ signal }) => ask({ body, signal }),
    placeholderData: keepPreviousData,
    gcTime: 10_000,
    enabled,
  });
}

const SAMPLED = [
  ...["source", "connection", "path", "format", "options", "pattern", "columns"],
  ...["on_bad_rows", "file_name_column", "file_time_column"],
];

const only = (values: Values, keeps: (key: string) => boolean) =>
  Object.fromEntries(Object.entries(values).filter(([key]) => keeps(key)));

export function useSample(values: Values, mergesSchema?: unknown) {
  const to = { merge_schema: mergesSchema };
  const settings = { ...only(values, (key) => SAMPLED.includes(key)), to };
  return useLookup("sample", { settings }, (own) => call(api.POST("/api/lookups/sample", own)));
}

export type Sample = ReturnType<typeof useSample>;

/** So that typing one of these does not ask the source again. */
const OF_THE_CURSOR = ["watermark", "start", "lookback"];

export function useSourceColumns(source: Values) {
  const settings = only(source, (key) => !OF_THE_CURSOR.includes(key));
  return useLookup("columns", { settings }, (own) => call(api.POST("/api/lookups/columns", own)));
}

export const columnChoices = (columns: Pick<Schemas["SourceColumn"], "name" | "type">[] = []) =>
  columns.map(({ name, type }) => ({ value: name, note: type?.toLowerCase() }));
