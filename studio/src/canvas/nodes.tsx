import { Handle, type NodeProps, Position, useUpdateNodeInternals } from "@xyflow/react";
import { ChevronDown, ChevronRight, TriangleAlert } from "lucide-react";
import { createContext, memo, use, useEffect, useRef } from "react";
import type { GraphNode, Status } from "../api/types";
import { asMap } from "../forms/schema";
import { Button } from "../ui/Button";
import { StatusIcon } from "../ui/Status";
import { type CardNode, handleOf, type LaneNode } from "./elements";
import { TypeIcon } from "./icons";
import { CARD, PORT_SPACING } from "./layout";

export type Progress = { status: Status; note: string };

/** What cards show beside their settings. */
export type Marks = {
  titles: Map<string, string>;
  mistakes: Map<string, string>;
  progress?: Map<string, Progress>;
  breakpoints?: { names: string[]; toggle: (name: string) => unknown };
  toggleOpen?: (name: string) => void;
};

export const MarksContext = createContext<Marks>({ titles: new Map(), mistakes: new Map() });

const CONDITION_PLACES: Record<string, number> = { completed: 14, succeeded: 30, failed: 46 };
const LANE_TITLES: Record<string, string> = { activities: "Repeat", on_failure: "On failure" };

function Card({ id, data: { node, isOpen, used } }: NodeProps<CardNode>) {
  const marks = use(MarksContext);
  const { name, type, inputs, outputs } = node;
  const progress = marks.progress?.get(name);
  const hasBreakpoint = !!marks.breakpoints?.names.includes(name);
  useMeasuredAgain(id, JSON.stringify([inputs, outputs, isOpen]));
  return (
    <div className="card" data-tone={progress?.status} data-disabled={!!node.settings.disabled}>
      <div className="card-head">
        <Caption
          name={name}
          type={type}
          note={progress?.note || gistOf(node) || marks.titles.get(type) || type}
          status={progress?.status}
          mistake={marks.mistakes.get(name)}
        />
        {!!node.branches?.length && (
          <Button
            icon={isOpen ? ChevronDown : ChevronRight}
            label={`${isOpen ? "Close" : "Open"} ${name}`}
            onClick={() => marks.toggleOpen?.(name)}
          />
        )}
      </div>
      <Ports inputs={inputs} outputs={outputs} used={used} isStep={node.path[0] === "steps"} />
      {marks.breakpoints && (
        <button
          type="button"
          className="breakpoint nodrag"
          title={hasBreakpoint ? "Remove the breakpoint" : "Pause before this activity"}
          aria-label={`Breakpoint at ${name}`}
          aria-pressed={hasBreakpoint}
          onClick={() => marks.breakpoints?.toggle(name)}
        />
      )}
    </div>
  );
}

type CaptionProps = { name: string; type: string; note: string; status?: Status; mistake?: string };

// A card's parts are drawn again only if they change, since each report of a run reaches all cards.
const Caption = memo(({ name, type, note, status, mistake }: CaptionProps) => (
  <>
    <TypeIcon type={type} />
    <div className="fill">
      <strong className="cut">{name}</strong>
      <span className="cut muted">{note}</span>
    </div>
    {mistake ? (
      <span className="card-mistake" title={mistake}>
        <TriangleAlert role="img" aria-label="Has a mistake" />
      </span>
    ) : (
      status && <StatusIcon status={status} />
    )}
  </>
));

const Ports = memo(Handles, (a, b) => JSON.stringify(a) === JSON.stringify(b));

type PortsProps = { inputs: string[]; outputs: string[]; used: string[]; isStep: boolean };

function Handles({ inputs, outputs, used, isStep }: PortsProps) {
  const spread = (at: number, count: number) => {
    const height = Math.max(CARD.height, (count + 1) * PORT_SPACING);
    return height / 2 + (at - (count - 1) / 2) * PORT_SPACING;
  };
  return (
    <>
      {inputs.map((port, at) => (
        <Handle
          key={port}
          id={handleOf(port)}
          type="target"
          position={Position.Left}
          title={port}
          style={{ top: spread(at, inputs.length) }}
        />
      ))}
      {outputs.map((port, at) =>
        isStep ? (
          <Handle
            key={port}
            id={handleOf(port)}
            type="source"
            position={Position.Right}
            style={{ top: spread(at, outputs.length) }}
          >
            {port && <span className="port-name">{port}</span>}
          </Handle>
        ) : (
          <Handle
            key={port}
            id={handleOf(port)}
            type="source"
            position={port in CONDITION_PLACES ? Position.Right : Position.Bottom}
            className={port === "succeeded" || used.includes(port) ? "" : "spare"}
            title={`When it has ${port === "skipped" ? "been " : ""}${port}`}
            data-tone={port}
            style={{ top: CONDITION_PLACES[port] }}
          />
        ),
      )}
    </>
  );
}

function Lane({ data: { graph } }: NodeProps<LaneNode>) {
  const [parent, key] = [graph.path.at(-2), String(graph.path.at(-1))];
  const isCase = parent === "cases" && graph.path.length > 3;
  return (
    <div className="lane">
      <h3 className="cut">{isCase ? `Case ${key}` : (LANE_TITLES[key] ?? key)}</h3>
      {!graph.nodes.length && <p className="muted">Drop an activity here</p>}
    </div>
  );
}

/** React Flow measures a node's handles only when it is told that they have changed. */
function useMeasuredAgain(id: string, shape: string) {
  const measure = useUpdateNodeInternals();
  const measured = useRef(shape);
  useEffect(() => {
    if (measured.current !== shape) measure(id);
    measured.current = shape;
  }, [id, shape, measure]);
}

/** The setting that says most about it. */
function gistOf({ name, settings }: GraphNode): string | undefined {
  const table = asMap(settings.to).table;
  const keys = ["description", "table", "flow", "pipeline", "where", "function"];
  const texts = [table && `→ ${table}`, ...keys.map((key) => settings[key])];
  return texts.find((each) => typeof each === "string" && each !== name) as string | undefined;
}

export const NODE_TYPES = { card: memo(Card), lane: memo(Lane) };
