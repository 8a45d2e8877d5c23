import { keepPreviousData, useQueries, useQuery } from "@tanstack/react-query";
import { api, call } from "../api/client";
import { useProject } from "../api/queries";
import type { Kind, Path } from "../api/types";
import { drafts } from "../documents/documents";
import { columnsQuery } from "../flows/usePreview";
import type { Form } from "../forms/context";
import type { Choice } from "../ui/ComboBox";
import type { Editing } from "./useEditing";

export const SQL_TYPES = [
  "STRING",
  "INT",
  "BIGINT",
  "DOUBLE",
  "DECIMAL(18,2)",
  "BOOLEAN",
  "DATE",
  "TIMESTAMP",
];

const asChoices = (values: string[]): Choice[] => values.map((value) => ({ value }));

/** What the selected node's fields offer, and what its editors complete. */
export function useSuggestions(
  editing: Editing,
  enabled: boolean,
): Pick<Form, "names" | "choices"> {
  const { id, kind, name, node, nodes, document } = editing;
  const project = useProject().data;
  const { data: readable } = useQuery({
    queryKey: ["readable", id, node?.path, document.text],
    queryFn: () =>
      call(
        api.POST("/api/documents/{kind}/{name}/readable", {
          params: { path: { kind, name } },
          body: { path: node?.path ?? ["parameters"], drafts: drafts() },
        }),
      ),
    placeholderData: keepPreviousData,
    gcTime: 0,
    staleTime: 5000,
    enabled,
  });
  const links = kind === "flows" ? (document.outline?.graphs[0]?.links ?? []) : [];
  const inputs = links.filter((link) => link.target === node?.name);
  const found = useQueries({
    queries: inputs.map((link) => ({
      ...columnsQuery(editing, reference(link.source, link.output)),
      enabled,
    })),
  });
  const columnsOf = (side?: string): Choice[] => {
    const own = found.flatMap(({ data }, at) =>
      side && inputs[at]?.input !== side ? [] : (data ?? []),
    );
    const types = new Map(own.map((each) => [each.column, each.type.toLowerCase()]));
    return [...types].map(([value, note]) => ({ value, note }));
  };
  const calledKind: Kind = node?.type === "flow" ? "flows" : "pipelines";
  const parameters = useParameterNames(calledKind, node?.settings[node.type]);
  const tables = useTableNames(enabled && !!node);

  const choices = (editor: string, path: Path): Choice[] | undefined => {
    switch (editor) {
      case "connection":
        return Object.entries(project?.connections ?? {}).map(([value, note]) => ({ value, note }));
      case "flow":
      case "pipeline":
        return asChoices(Object.keys(project?.[`${editor}s`] ?? {}));
      case "params":
        return asChoices(parameters ?? []);
      case "table":
        return tables;
      case "type":
        return asChoices(SQL_TYPES);
      case "column":
        return columnsOf(node?.inputs.includes("right") ? sideOf(path) : undefined);
      case "step":
        return asChoices(
          nodes.flatMap((e) =>
            e === node ? [] : e.outputs.map((port) => reference(e.name, port)),
          ),
        );
    }
  };
  return { names: { readable, columns: columnsOf(), tables }, choices };
}

export const reference = (step: string, branch = "") => (branch ? `${step}.${branch}` : step);

/** The keys of `on` are the left's columns, and all else is the right's. */
const sideOf = (path: Path) => (path.length === 3 && path[2] === "on" ? "left" : "right");

function useParameterNames(kind: Kind, name: unknown) {
  const version = useProject().data?.[kind][String(name)];
  const params = { path: { kind, name: String(name) } };
  return useQuery({
    queryKey: ["parameters", kind, name, version],
    queryFn: () =>
      call(
        api.POST("/api/documents/{kind}/{name}/readable", {
          params,
          body: { path: ["parameters"], drafts: drafts() },
        }),
      ),
    select: (names) => names.flatMap((each) => each.match(/^params\.(.*)/)?.[1] ?? []),
    enabled: !!version,
  }).data;
}

/** Of the default catalog. */
export function useTableNames(enabled = true): Choice[] {
  const queryFn = () => call(api.GET("/api/project/tables"));
  return asChoices(
    useQuery({ queryKey: ["tables"], queryFn, enabled, staleTime: 5000 }).data ?? [],
  );
}
