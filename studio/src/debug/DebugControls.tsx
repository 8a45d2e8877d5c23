import {
  ArrowRightToLine,
  Bug,
  Play,
  RedoDot,
  RotateCcw,
  SlidersHorizontal,
  Square,
  StepForward,
} from "lucide-react";
import { useState } from "react";
import { isActive } from "../api/queries";
import { CodeEditor } from "../code/CodeEditor";
import { settled } from "../documents/documents";
import { useUnsaved } from "../documents/useUnsaved";
import { useForm } from "../forms/context";
import { Labelled } from "../forms/Fields";
import { usePreference } from "../preferences";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Notice } from "../ui/Problems";
import { ModeBadge } from "../ui/Status";
import { MOD, useShortcuts } from "../ui/useShortcuts";
import { lacksParams, Parameters } from "./Parameters";
import { nodeNameOf } from "./progress";
import type { Debugging, DebugOptions, Starting } from "./useDebugging";

const MODES = {
  debug: ["Debug in a sandbox", "Writes go to clones. Real tables and state stay untouched."],
  live: ["Debug live", "Pauses as usual, but writes the real tables and sends every request."],
  real: ["Run for real", "Saves this pipeline, and runs the saved files with no pause."],
} as const;

export function DebugControls({ debugging }: { debugging: Debugging }) {
  const { editing, run, pause, canSteer, move } = debugging;
  const [asking, setAsking] = useState<Starting>();
  const { node } = editing;
  const start = async (starting: Starting = {}) => {
    await settled();
    if (lacksParams(editing.id)) setAsking(starting);
    else await debugging.attempt(() => debugging.start(starting));
  };
  const isPaused = canSteer && !!pause;
  const goOn = () => isPaused && move(pause.error ? "retry" : "continue");
  useShortcuts(
    {
      "mod+enter": () => (isActive(run?.status) ? goOn() : start()),
      f9: () => node && debugging.breakpoints.toggle(node.name),
      f10: () => isPaused && move("step"),
    },
    ["mod+enter", "f10"],
  );

  if (run && isActive(run.status)) {
    const pausedAt = editing.nodes.find((each) => each.name === nodeNameOf(pause?.name ?? ""));
    const hasInner = !!pausedAt?.branches?.length || pausedAt?.type === "pipeline";
    return (
      <>
        <ModeBadge mode={run.mode} />
        {pause?.error && (
          <Button
            look="primary"
            icon={RotateCcw}
            title="Try it again, with your edits"
            disabled={!isPaused}
            onClick={() => move("retry")}
          >
            Retry
          </Button>
        )}
        <Button
          look={pause?.error ? undefined : "primary"}
          icon={Play}
          disabled={!isPaused}
          onClick={() => move("continue")}
        >
          Continue
        </Button>
        <Button
          icon={StepForward}
          title="To the next activity (F10)"
          disabled={!isPaused}
          onClick={() => move("step")}
        >
          Step
        </Button>
        {hasInner && (
          <Button
            icon={RedoDot}
            label="Step over"
            disabled={!isPaused}
            onClick={() => move("next")}
          />
        )}
        {/* It stands where Debug stood, so a double click must not reach it. */}
        <Button icon={Square} onClick={({ detail }) => detail < 2 && debugging.cancel()}>
          Cancel
        </Button>
      </>
    );
  }
  return (
    <>
      <Button icon={SlidersHorizontal} label="Parameters and mode" onClick={() => setAsking({})} />
      <Button
        icon={Play}
        title="On the real tables"
        disabled={!editing.nodes.length}
        onClick={() => setAsking({ mode: "real" })}
      >
        Run…
      </Button>
      <Button
        icon={ArrowRightToLine}
        title="Run only the selected activity and what it depends on"
        disabled={!node}
        onClick={() => start({ until: node?.name })}
      >
        Debug until
      </Button>
      <Button
        look="primary"
        icon={Bug}
        title={`In a sandbox, unsaved edits included (${MOD}Enter)`}
        disabled={!editing.nodes.length}
        onClick={() => start()}
      >
        Debug
      </Button>
      {asking && (
        <StartDialog debugging={debugging} starting={asking} onClose={() => setAsking(undefined)} />
      )}
    </>
  );
}

type StartProps = { debugging: Debugging; starting: Starting; onClose: () => void };

/** The mode is never remembered, so that Debug always means a sandbox. */
function StartDialog({ debugging, starting, onClose }: StartProps) {
  const { id, name } = debugging.editing;
  const [mode, setMode] = useState(starting.mode ?? "debug");
  const [options, setOptions] = usePreference<DebugOptions>(`options/${id}`, {});
  const unsaved = useUnsaved(id);
  const start = async () => {
    if (mode === "real") await unsaved.saveIfWanted();
    await debugging.start({ ...starting, mode });
  };
  return (
    <Dialog
      title={`Start ${name}`}
      action={MODES[mode][0]}
      isDangerous={mode !== "debug"}
      onAction={start}
      onClose={onClose}
    >
      <Parameters id={id} />
      <Labelled label="Mode">
        <select
          className="input"
          aria-label="Mode"
          value={mode}
          onChange={(event) => setMode(event.target.value as typeof mode)}
        >
          {Object.entries(MODES).map(([value, [title]]) => (
            <option key={value} value={value} disabled={value === "real" && !!starting.until}>
              {title}
            </option>
          ))}
        </select>
        <Notice tone={mode === "debug" ? "sandbox" : "warning"}>{MODES[mode][1]}</Notice>
      </Labelled>
      {mode === "real" && unsaved.field}
      {mode === "debug" && (
        <Labelled label="Rows from each source" help="A cap makes a debug run quick.">
          <input
            className="input"
            type="number"
            min={1}
            aria-label="Rows from each source"
            placeholder="All"
            value={options.rows ?? ""}
            onChange={({ target }) =>
              setOptions({ ...options, rows: target.valueAsNumber || null })
            }
          />
        </Labelled>
      )}
      {mode !== "real" && (
        <label className="row field-label">
          <input
            type="checkbox"
            checked={options.compute === "isolated"}
            onChange={({ target }) =>
              setOptions({ ...options, compute: target.checked ? "isolated" : "shared" })
            }
          />
          Give each flow compute of its own
        </label>
      )}
    </Dialog>
  );
}

export function BreakpointCondition({ debugging, name }: { debugging: Debugging; name: string }) {
  const { conditions, setConditions, breakpoints } = debugging;
  const { names } = useForm();
  if (!breakpoints.names.includes(name)) return null;
  return (
    <Labelled label="Pause here only if">
      <CodeEditor
        label="Pause here only if"
        language="template"
        placeholder="Always, or such as item == 'EU'"
        names={names}
        value={conditions[name] ?? ""}
        onChange={(text) => setConditions({ ...conditions, [name]: text })}
      />
    </Labelled>
  );
}
