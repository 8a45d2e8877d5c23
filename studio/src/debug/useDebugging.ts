import { useEffect, useEffectEvent, useMemo, useState } from "react";
import { api, call } from "../api/client";
import { isActive, refresh, useRun } from "../api/queries";
import type { Schemas } from "../api/types";
import type { Editing } from "../author/useEditing";
import { drafts, save, settled } from "../documents/documents";
import { preference, usePreference } from "../preferences";
import { rememberedParams } from "./Parameters";
import { nodeNameOf, pauseOf } from "./progress";

export type Debugging = ReturnType<typeof useDebugging>;
export type Starting = Partial<Pick<Schemas["Starting"], "mode" | "until">>;
export type DebugOptions = Partial<Pick<Schemas["Starting"], "rows" | "compute">>;

/** By an activity's name: the condition, or nothing for always. */
const NO_BREAKPOINTS: Record<string, string> = {};

/** A pipeline's latest run from its canvas, and the verbs for it. */
export function useDebugging(editing: Editing) {
  const { id, name, nodes } = editing;
  const [runId, setRunId] = usePreference<string | undefined>(`run/${id}`, undefined);
  const [conditions, setConditions] = usePreference(`breakpoints/${id}`, NO_BREAKPOINTS);
  const [refusal, setRefusal] = useState<unknown>();
  const run = useRun(runId).data;
  const pause = pauseOf(run);
  const params = { path: { run: runId ?? "" } };
  const canSteer = isActive(run?.status) && !!run?.is_steerable;

  const breakpoints = useMemo(() => {
    const names = nodes.map((node) => node.name).filter((each) => Object.hasOwn(conditions, each));
    const toggle = (own: string) => {
      const { [own]: removed, ...others } = conditions;
      setConditions(removed === undefined ? { ...others, [own]: "" } : others);
    };
    return { names, toggle };
  }, [nodes, conditions, setConditions]);

  const texts = () => {
    const all = Object.entries(preference<typeof conditions>(`breakpoints/${id}`) ?? {});
    const own = all.filter(([each]) => nodes.some((node) => node.name === each));
    return own.map(([each, condition]) => (condition ? `${each} if ${condition}` : each));
  };
  const sendBreakpoints = () =>
    call(api.PUT("/api/runs/{run}/breakpoints", { params, body: texts() }));
  const whileRunning = useEffectEvent(() => {
    // One that the run refuses is told of at the next move.
    if (canSteer && run?.status === "running" && run.mode !== "real")
      sendBreakpoints().catch(() => {});
  });

  useEffect(() => whileRunning(), [conditions]);

  const showPause = useEffectEvent((activity?: string) => {
    const node = nodes.find((each) => activity && each.name === nodeNameOf(activity));
    if (node) editing.select(node.path);
  });
  useEffect(() => showPause(pause?.name), [pause?.name]);

  const attempt = async (action: () => Promise<unknown>) => {
    setRefusal(undefined);
    await settled().then(action).catch(setRefusal);
    await refresh("run");
  };

  return {
    editing,
    run,
    pause,
    canSteer,
    /** Why the last verb did nothing. */
    refusal,
    breakpoints,
    conditions,
    setConditions,

    attempt,

    async start({ mode = "debug", until }: Starting = {}) {
      await settled();
      if (mode === "real") await save(id);
      const { rows, compute } = preference<DebugOptions>(`options/${id}`) ?? {};
      const body = {
        ...{ pipeline: name, mode, until, compute, rows: mode === "debug" ? rows : undefined },
        ...{ params: rememberedParams(id), drafts: drafts(), breakpoints: texts() },
      };
      setRunId(await call(api.POST("/api/runs", { body })));
      setRefusal(undefined);
    },

    move: (move: Schemas["Moving"]["move"]) =>
      attempt(async () => {
        await call(
          api.POST("/api/runs/{run}/move", {
            params,
            body: { move, drafts: drafts(), breakpoints: texts() },
          }),
        );
      }),

    cancel: () => attempt(() => call(api.POST("/api/runs/{run}/cancel", { params }))),
    clear: () => setRunId(undefined),
  };
}
