import { queryOptions, useQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { api, call, problemsOf } from "../api/client";
import type { Editing } from "../author/useEditing";
import { reference } from "../author/useSuggestions";
import { rememberedParams } from "../debug/Parameters";
import { drafts } from "../documents/documents";
import { startsWith } from "../forms/schema";
import { usePreference } from "../preferences";

export const ROW_LIMITS = [100, 1000, 10_000];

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
