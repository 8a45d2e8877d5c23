import { queryOptions, useQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { api, call, problemsOf } from "../api/client";
import { useProject } from "../api/queries";
import type { Editing } from "../author/useEditing";
import { reference } from "../author/useSuggestions";
import { rememberedParams } from "../debug/Parameters";
import { drafts } from "../documents/documents";
import { startsWith } from "../forms/schema";
import { usePreference } from "../preferences";

export const ROW_LIMITS = [100, 1000, 10_000];

const QUICK_PROFILE = { rows: 50_000, columns: 60 };

export type StepPreview = ReturnType<typeof usePreview>;

/** The key and the request for something about a step. Only an edit upstream changes the key. */
export function aboutStep({ id, name, nodes, document }: Editing, step: string) {
  const links = document.outline?.graphs[0]?.links ?? [];
  const needed = new Set([step.split(".")[0]]);
  for (const each of needed)
    for (const link of links) if (link.target === each) needed.add(link.source);
  const written = nodes.filter((node) => needed.has(node.name)).map((node) => node.settings);
  const params = rememberedParams(id);
  return {
    key: ["step", id, step, written, document.outline?.settings.parameters, params],
    request: (signal: AbortSignal) => ({
      params: { path: { flow: name } },
      body: { step, params, drafts: drafts() },
      signal,
    }),
  };
}

export function columnsQuery(editing: Editing, step: string) {
  const { key, request } = aboutStep(editing, step);
  return queryOptions({
    queryKey: [...key, "columns"],
    queryFn: ({ signal }) => call(api.POST("/api/flows/{flow}/columns", request(signal))),
    staleTime: 5000,
  });
}

/** The rows of the selected step. */
export function usePreview(editing: Editing) {
  const { node, kind, id, document } = editing;
  const [chosenBranch, setBranch] = useState("");
  const [rows, setRows] = useState(ROW_LIMITS[0]);
  usePreference(`params/${id}`, null); // They are part of the key.
  const branch = node?.outputs.includes(chosenBranch) ? chosenBranch : node?.outputs[0];
  const step = kind === "flows" && node ? reference(node.name, branch) : "";
  const isUnfinished = !!node && document.problems.some(({ keys }) => startsWith(keys, node.path));
  const { key, request } = aboutStep(editing, step);
  const query = useQuery({
    queryKey: [...key, "rows", rows],
    queryFn: ({ signal }) => {
      const { body, ...rest } = request(signal);
      return call(api.POST("/api/flows/{flow}/preview", { ...rest, body: { ...body, rows } }));
    },
    enabled: !!step && !isUnfinished && document.isYaml,
    placeholderData: (data, earlier) => (earlier?.queryKey[2] === step ? data : undefined),
    gcTime: 60_000,
  });
  const problems = useMemo(
    () => problemsOf(query.error).filter(({ place }) => place.startsWith(`${id}.`)),
    [query.error, id],
  );
  return { step, branch, setBranch, rows, setRows, query, problems, isUnfinished };
}

/** Unasked, only what is quick: not all rows of a large step, nor what a warehouse charges for. */
export function useStatistics(editing: Editing, { step, query }: StepPreview) {
  const [wholeFor, setWholeFor] = useState<string>();
  const isLocal = !useProject().data?.target;
  const isWhole = wholeFor === step;
  const isQuick = isLocal && (query.data?.grid.columns.length ?? 0) <= QUICK_PROFILE.columns;
  const applies = !!query.data && !query.data.changes;
  const isShown = applies && (isQuick || isWhole);
  const rows = isWhole ? null : QUICK_PROFILE.rows;
  const { key, request } = aboutStep(editing, step);
  const { data, isFetching } = useQuery({
    queryKey: [...key, "profile", rows],
    queryFn: ({ signal }) => {
      const { body, ...rest } = request(signal);
      return call(api.POST("/api/flows/{flow}/profile", { ...rest, body: { ...body, rows } }));
    },
    enabled: isShown && query.isSuccess && !query.isFetching,
  });
  const cutAt = data?.[0]?.rows === rows ? rows : null;
  return {
    isShown,
    found: isShown ? data : undefined,
    isFetching,
    isWhole,
    /** The number of rows, if there may be more. */
    cutAt,
    canGrow: applies && (isWhole || !isQuick || !!cutAt),
    toggleWhole: () => setWholeFor(isWhole ? undefined : step),
  };
}

export type StepStatistics = ReturnType<typeof useStatistics>;
