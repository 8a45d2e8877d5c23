import { queryOptions, useQuery } from "@tanstack/react-query";
import { Eye, FolderOpen, Table2 } from "lucide-react";
import { useHashLocation } from "wouter/use-hash-location";
import { api, call } from "../api/client";
import { refresh } from "../api/queries";
import type { Schemas } from "../api/types";
import { quoted } from "../code/completion";

export type Entry = Schemas["CatalogEntry"];

export const ICONS = { table: Table2, view: Eye, volume: FolderOpen };

// A workspace is slow to list, and a warehouse costs money to ask.
const staleTime = 10_000;

export const refreshCatalog = () => Promise.all([refresh("data"), refresh("tables")]);

export const dotted = (...parts: string[]) => parts.map(quoted).join(".");

export const addressOf = ({ kind, catalog, schema, name }: Entry) =>
  `/${[kind, catalog, schema, name].map(encodeURIComponent).join("/")}`;

/** From the address as it is, since the router decodes only some of a name's signs. */
export function useOpenedEntry(): Entry | undefined {
  const [place] = useHashLocation();
  const [kind = "", catalog, schema, name] = place.split("/").slice(2).map(decoded);
  if (Object.hasOwn(ICONS, kind) && catalog && schema && name)
    return { kind: kind as Entry["kind"], catalog, schema, name };
}

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part; // It was typed, with a bare percent sign.
  }
}

export const partsOf = ({ catalog, schema, name }: Entry) => ({ catalog, schema, name });

/** Its request is given up once nothing shows it. */
export const dataQuery = <T>(key: unknown[], ask: (signal: AbortSignal) => Promise<T>) =>
  queryOptions({ queryKey: ["data", ...key], queryFn: ({ signal }) => ask(signal), staleTime });

export const useCatalogs = () =>
  useQuery(dataQuery(["catalogs"], (signal) => call(api.GET("/api/data/catalogs", { signal }))));

/** Of one catalog, or of all. */
export const allEntriesQuery = (catalog?: string) =>
  dataQuery(["all", catalog], (signal) =>
    call(api.GET("/api/data/all-entries", { params: { query: { catalog } }, signal })),
  );

export const columnsQuery = (entry: Entry) =>
  dataQuery(["columns", partsOf(entry)], (signal) =>
    call(api.GET("/api/data/columns", { params: { query: partsOf(entry) }, signal })),
  );
