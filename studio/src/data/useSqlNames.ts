import { useQueries } from "@tanstack/react-query";
import { type Names, quoted } from "../code/completion";
import { allEntriesQuery, columnsQuery, dotted, type Entry, useCatalogs } from "./catalog";

const MAX_DESCRIBED = 12;

/** The tables of the default catalog and of those that a text names, and its tables' columns. */
export function useSqlNames(text: string): Names {
  const catalogs = useCatalogs().data;
  const words = new Set(text.toLowerCase().match(/`(?:[^`]|``)+`|\w+/g));
  const isNamed = (name: string) => words.has(quoted(name)) || words.has(`\`${name}\``);
  const isUsual = (catalog: string) => catalog === catalogs?.default_catalog;

  const listed = catalogs?.names.filter((name) => isUsual(name) || isNamed(name)) ?? [];
  const tables = useQueries({ queries: listed.map((name) => allEntriesQuery(name)) })
    .flatMap(({ data }) => data ?? [])
    .filter(({ kind }) => kind !== "volume");
  const isInText = ({ schema, name }: Entry) =>
    isNamed(name) && (isNamed(schema) || schema === catalogs?.default_schema);
  const columns = useQueries({
    queries: tables.filter(isInText).slice(0, MAX_DESCRIBED).map(columnsQuery),
  }).flatMap(({ data }) => data ?? []);

  const types = new Map(columns.map(({ column, type }) => [column, type]));
  return {
    columns: [...types].map(([value, note]) => ({ value, note })),
    tables: tables.map(({ catalog, schema, name, kind }) => ({
      value: isUsual(catalog) ? dotted(schema, name) : dotted(catalog, schema, name),
      note: kind,
    })),
  };
}
