import { History, Play, Square, Workflow } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { isActive, useProject } from "../api/queries";
import type { Run } from "../api/types";
import { addressOf } from "../documents/documents";
import { prefer } from "../preferences";
import { Button } from "../ui/Button";
import { ReplayDialog, ResumeDialog } from "./RunAgain";
import { cancel, writesForReal } from "./runs";

export function RunActions({ run }: { run: Run }) {
  const [Asking, setAsking] = useState<typeof ResumeDialog>();
  const [, navigate] = useLocation();
  const hasFile = Object.hasOwn(useProject().data?.pipelines ?? {}, run.pipeline);
  const mayRunAgain = hasFile && !isActive(run.status);
  const openOnCanvas = () => {
    prefer(`run/pipelines/${run.pipeline}`, run.id);
    navigate(`~${addressOf(`pipelines/${run.pipeline}`)}`);
  };
  return (
    <>
      {hasFile ? (
        <Button icon={Workflow} onClick={openOnCanvas}>
          Open on the canvas
        </Button>
      ) : (
        <span className="muted">Its pipeline has been renamed or deleted</span>
      )}
      {mayRunAgain && writesForReal(run) && (
        <Button icon={History} onClick={() => setAsking(() => ReplayDialog)}>
          Replay in a sandbox
        </Button>
      )}
      {mayRunAgain && (
        <Button
          icon={Play}
          look={run.status === "succeeded" ? undefined : "primary"}
          onClick={() => setAsking(() => ResumeDialog)}
        >
          {run.status === "succeeded" ? "Run again from…" : "Resume"}
        </Button>
      )}
      {isActive(run.status) && (
        <Button icon={Square} onClick={() => cancel(run.id)}>
          Cancel
        </Button>
      )}
      {Asking && <Asking run={run} onClose={() => setAsking(undefined)} />}
    </>
  );
}
