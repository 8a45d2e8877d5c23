import { useState } from "react";
import { useLocation } from "wouter";
import { api, call } from "../api/client";
import type { Run } from "../api/types";
import { nodeNameOf } from "../debug/progress";
import { drafts } from "../documents/documents";
import { useUnsaved } from "../documents/useUnsaved";
import { Labelled } from "../forms/Fields";
import { Dialog } from "../ui/Dialog";
import { Notice } from "../ui/Problems";
import { refreshRuns, writesForReal } from "./runs";

const MASK = "***";

const AS_IT_STANDS = "with the pipeline as it stands, unsaved edits included";

const effectOf = ({ mode, environment }: Run) =>
  ({
    real: `This writes the real tables of ${environment}, with the files as they are saved.`,
    live: `This writes the real tables of ${environment}, ${AS_IT_STANDS}.`,
    debug: `It goes on in its sandbox, ${AS_IT_STANDS}.`,
    dry: "It stays a dry run, and writes nothing.",
  })[mode];

type Props = { run: Run; onClose: () => void };

export function ResumeDialog({ run, onClose }: Props) {
  const [start, setStart] = useState("");
  const { params, fields } = useMaskedParams(run);
  const names = new Set(run.activities.map((each) => nodeNameOf(each.name)));
  const isDone = run.status === "succeeded";
  const unsaved = useUnsaved();
  const resume = async () => {
    if (run.mode === "real") await unsaved.saveIfWanted();
    const body = { start: start || null, params, drafts: drafts() };
    await call(api.POST("/api/runs/{run}/resume", { params: { path: { run: run.id } }, body }));
    await refreshRuns();
  };
  return (
    <Dialog
      title={`Resume ${run.pipeline}`}
      action={writesForReal(run) ? "Resume for real" : "Resume"}
      isDangerous={writesForReal(run)}
      onAction={resume}
      onClose={onClose}
    >
      <Notice tone={writesForReal(run) ? "warning" : "sandbox"}>{effectOf(run)}</Notice>
      <Labelled
        label="From"
        help={
          start || isDone
            ? "It and all after it run again. What they wrote before is not taken back."
            : "What has succeeded is not done again."
        }
      >
        <select
          className="input"
          aria-label="From"
          required={isDone}
          value={start}
          onChange={({ target }) => setStart(target.value)}
        >
          <option value="">{isDone ? "Choose an activity" : "Where it stopped"}</option>
          {[...names].map((name) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </select>
      </Labelled>
      {fields}
      {run.mode === "real" && unsaved.field}
    </Dialog>
  );
}

export function ReplayDialog({ run, onClose }: Props) {
  const [, navigate] = useLocation();
  const { params, fields } = useMaskedParams(run);
  const replay = async () => {
    const body = { pipeline: run.pipeline, replay: run.id, params, drafts: drafts() };
    navigate(`/runs/${await call(api.POST("/api/runs", { body: { ...body, mode: "debug" } }))}`);
  };
  return (
    <Dialog title={`Replay ${run.pipeline}`} action="Replay" onAction={replay} onClose={onClose}>
      <p>
        A new debug run starts from the tables, state and parameters that this run had. It takes the
        pipeline as it stands, unsaved edits included, and pauses at a failure.
      </p>
      <Notice tone="sandbox">Writes go to clones. Real tables and state stay untouched.</Notice>
      {fields}
    </Dialog>
  );
}

/** The history keeps no secret, so these must be given again. */
function useMaskedParams(run: Run) {
  const [params, setParams] = useState<Record<string, string>>({});
  const names = Object.keys(run.params).filter((e) => JSON.stringify(run.params[e]).includes(MASK));
  const fields = names.map((name) => (
    <Labelled key={name} label={name} help="The history has masked it, so give it again.">
      <input
        className="input"
        type="password"
        autoComplete="off"
        aria-label={name}
        value={params[name] ?? ""}
        onChange={({ target }) => setParams({ ...params, [name]: target.value })}
      />
    </Labelled>
  ));
  // One that only looks masked is left empty, and keeps its value.
  return { params: Object.fromEntries(Object.entries(params).filter(([, text]) => text)), fields };
}
