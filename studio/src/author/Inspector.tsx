import { ArrowUpRight, Copy, Trash2, X } from "lucide-react";
import { useRef, useState } from "react";
import { Link } from "wouter";
import { useForms, useProject } from "../api/queries";
import type { GraphNode, Path, Problem } from "../api/types";
import { idOf } from "../canvas/elements";
import { TypeIcon } from "../canvas/icons";
import { BreakpointCondition } from "../debug/DebugControls";
import { forgetParam } from "../debug/Parameters";
import type { Debugging } from "../debug/useDebugging";
import { addressOf } from "../documents/documents";
import { FormContext } from "../forms/context";
import { Field, Fields, Labelled } from "../forms/Fields";
import { type Schema, startsWith } from "../forms/schema";
import { SPECIAL_FORMS } from "../transfer/registry";
import { Button } from "../ui/Button";
import { Notice, sentence } from "../ui/Problems";
import { useShortcuts } from "../ui/useShortcuts";
import { capital, counted } from "../ui/wording";
import { nounOf } from "./FileDialogs";
import type { Editing } from "./useEditing";
import { useSuggestions } from "./useSuggestions";

const DESCRIPTION: Schema = { type: "string", title: "Description" };

type Props = { editing: Editing; debugging: Debugging; problems: Problem[] };

export function Inspector({ editing, debugging, problems, isBusy }: Props & { isBusy: boolean }) {
  const { node, chosen, document, kind } = editing;
  const suggestions = useSuggestions(editing, !isBusy); // A preview comes first.
  const actions = (
    <>
      <Button icon={Copy} label="Duplicate" onClick={editing.duplicate} />
      <Button icon={Trash2} label="Delete" onClick={() => editing.remove()} />
    </>
  );
  const change = (path: Path, value: unknown) => {
    if (path[0] === "parameters" && path[2] === "default") forgetParam(editing.id, String(path[1]));
    return editing.change(path, value);
  };
  return (
    <FormContext value={{ change, problems, ...suggestions }}>
      <div className="fill" key={node && idOf(node.path)} inert={!document.isYaml}>
        <header className="inspector-head row">
          {node ? (
            <Name editing={editing} node={node} />
          ) : (
            <h2 className="spacer">
              {chosen.length ? `${counted(chosen.length, "node")} selected` : capital(nounOf(kind))}
            </h2>
          )}
          {chosen.length > 0 && actions}
        </header>
        <div className="scroll padded stack inspector">
          {node && <NodeSettings {...{ editing, debugging, problems }} node={node} />}
          {!chosen.length && <FileSettings editing={editing} />}
        </div>
      </div>
    </FormContext>
  );
}

function Name({ editing, node }: { editing: Editing; node: GraphNode }) {
  const [name, setName] = useState(node.name);
  const input = useRef<HTMLInputElement>(null);
  useShortcuts({ f2: () => input.current?.select() });
  const rename = async () => {
    if (name.trim() && name.trim() !== node.name)
      await editing.rename(node.path, name.trim()).finally(() => setName(node.name));
    else setName(node.name);
  };
  return (
    <>
      <TypeIcon type={node.type} />
      <input
        ref={input}
        className="input"
        aria-label="Name"
        spellCheck={false}
        value={name}
        onChange={(event) => setName(event.target.value)}
        onBlur={rename}
        onKeyDown={(event) => event.key === "Enter" && event.currentTarget.blur()}
      />
    </>
  );
}

function NodeSettings({ editing, debugging, problems, node }: Props & { node: GraphNode }) {
  const isStep = editing.kind === "flows";
  const forms = useForms();
  const form = forms?.[isStep ? "steps" : "activities"].find(({ type }) => type === node.type);
  const schema: Schema = form?.schema ?? {};
  const policy: Schema = isStep ? {} : (forms?.policy ?? {});
  const rare = Object.entries(policy.properties ?? {}).map(([key, own]) => [
    key,
    { ...own, "x-main": false },
  ]);
  const common: Schema = { properties: { ...Object.fromEntries(rare), description: DESCRIPTION } };
  const Special = SPECIAL_FORMS[`${editing.kind}/${node.type}`];
  const { path, settings } = node;
  const isEmptyLane = ({ keys }: Problem) =>
    node.branches?.some((lane) => !lane.nodes.length && idOf(lane.path) === idOf(keys));
  const withNoField = problems.filter(
    ({ keys }) =>
      editing.nodes.findLast((each) => startsWith(keys, each.path)) === node &&
      !(String(keys[path.length]) in { ...schema.properties, ...common.properties }),
  );
  return (
    <>
      {form && (
        <p className="muted">
          <strong>{form.title}.</strong> {form.summary}
        </p>
      )}
      {withNoField.map((problem, at) => (
        <Notice key={at} tone="failed">
          {isEmptyLane(problem)
            ? "Drag an activity into it on the canvas."
            : [...problem.keys.slice(path.length), sentence(problem)].join(": ")}
        </Notice>
      ))}
      {!isStep && <BreakpointCondition debugging={debugging} name={node.name} />}
      {Special ? (
        <Special editing={editing} node={node} schema={schema} />
      ) : (
        <Fields schema={schema} path={path} value={settings} />
      )}
      {node.type === "switch" && <Cases editing={editing} node={node} />}
      <CalledFile node={node} />
      <Fields
        schema={common}
        path={path}
        value={settings}
        more={isStep ? "Description" : "Retries, timeout and notes"}
      />
    </>
  );
}

function Cases({ editing, node }: { editing: Editing; node: GraphNode }) {
  const cases = (node.branches ?? []).filter(({ path }) => path[node.path.length] === "cases");
  const add = async (input: HTMLInputElement) => {
    const value = input.value.trim();
    input.value = "";
    if (value && !cases.some(({ path }) => path.at(-1) === value))
      await editing.change([...node.path, "cases", value], {});
  };
  return (
    <Labelled
      label="Cases"
      help="Each gets a lane on the canvas. Any other value takes the default."
    >
      {cases.map(({ path }) => (
        <div key={idOf(path)} className="row">
          <code className="spacer cut">{path.at(-1)}</code>
          <Button
            icon={X}
            label={`Remove the case ${path.at(-1)}`}
            onClick={() => editing.change(path, undefined)}
          />
        </div>
      ))}
      <input
        className="input"
        aria-label="New case"
        placeholder="Add a value"
        onBlur={(event) => add(event.currentTarget)}
        onKeyDown={(event) => event.key === "Enter" && add(event.currentTarget)}
      />
    </Labelled>
  );
}

function CalledFile({ node: { type, settings } }: { node: GraphNode }) {
  const project = useProject().data;
  const [kind, name] = [type === "flow" ? "flows" : "pipelines", String(settings[type])] as const;
  if (nounOf(kind) !== type || !project?.[kind][name]) return null;
  return (
    <Link className="row" href={addressOf(`${kind}/${name}`)}>
      Open {name} <ArrowUpRight />
    </Link>
  );
}

function FileSettings({ editing: { kind, document } }: { editing: Editing }) {
  const forms = useForms();
  const settings = document.outline?.settings ?? {};
  const parameters: Schema = {
    type: "object",
    description: "Values that a run is given. A setting reads one as {{ params.NAME }}.",
    additionalProperties: forms?.parameter,
    "x-keys": { title: "Name" },
  };
  const own = kind === "flows" ? { properties: { description: DESCRIPTION } } : forms?.pipeline;
  return (
    <>
      <Field
        schema={parameters}
        path={["parameters"]}
        value={settings.parameters}
        label="Parameters"
      />
      <Fields schema={own ?? {}} path={[]} value={settings} />
    </>
  );
}
