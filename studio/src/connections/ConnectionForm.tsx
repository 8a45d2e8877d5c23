import { PlugZap, RotateCw } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { api, call, Failure, failure, problemsOf } from "../api/client";
import { useProject } from "../api/queries";
import type { Problem, Schemas } from "../api/types";
import type { FieldProps } from "../forms/context";
import { Labelled } from "../forms/Fields";
import { LocalForm } from "../forms/LocalForm";
import { asMap, type Values } from "../forms/schema";
import { Button } from "../ui/Button";
import { Dialog, STAY_OPEN } from "../ui/Dialog";
import { Problems, sentence } from "../ui/Problems";
import "./connections.css";
import { PasteBox } from "./PasteBox";
import { type Listed, type Scope, written } from "./requests";
import { ScopeField } from "./ScopeField";
import { HIDDEN, SecretInput } from "./SecretInput";
import { TrialResult } from "./TrialResult";
import { TypeFields } from "./TypeFields";
import { useDraft } from "./useDraft";

type Props = {
  types: Schemas["Form"][];
  forms: Schemas["ConnectionForms"];
  listed: Listed;
  opened?: Schemas["OpenConnection"];
  onReload: () => unknown;
  onSaved?: (name: string) => unknown;
  onClose: () => void;
};

export function ConnectionForm({ types, forms, listed, opened, ...props }: Props) {
  const environment = useProject().data?.environment ?? "";
  const [kind] = Object.keys(forms.database_kinds);
  const blank = (type?: string) => (type === "database" ? { type, address: { kind } } : { type });
  const [name, setName] = useState(opened?.head.name ?? "");
  const isOwn = opened?.head.own_in.includes(environment);
  const [scope, setScope] = useState<Scope>(isOwn ? "environment" : "project");
  const draft = useDraft(name.trim(), opened?.values ?? blank(types[0]?.type));
  const { values, trial, error } = draft;
  const form = types.find(({ type }) => type === values.type);

  const problems = problemsOf(error);
  const isAtField = ({ keys: [key, inner] }: Problem) =>
    key === "auth" || key === "address"
      ? inner !== undefined
      : key === "name" || String(key) in Object(form?.schema.properties);
  const elsewhere = problems.filter((each) => !isAtField(each));
  const outcome = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const wrong = outcome.current?.parentElement?.querySelector(".field-mistake");
    const shown = (error && wrong?.parentElement) || outcome.current;
    if (error || trial.verdict) shown?.scrollIntoView({ block: "nearest" });
  }, [error, trial.verdict]);

  const fillIn = (pasted: Values) => {
    if (!types.some(({ type }) => type === pasted.type))
      throw failure(`this is the address of a ${pasted.type} connection, which does not fit here`);
    draft.replace(pasted);
  };
  const save = async () => {
    const body = { name: name.trim(), values, scope, version: (opened ?? listed).version };
    const path = "/api/connections";
    try {
      await written(opened ? call(api.PUT(path, { body })) : call(api.POST(path, { body })));
    } catch (reason) {
      draft.setRefusal(reason);
      return STAY_OPEN;
    }
    await props.onSaved?.(body.name);
  };
  const unset = opened?.head.unset ?? [];
  const secretInput = (field: FieldProps) =>
    field.schema["x-editor"] === "secret" ? <SecretInput {...field} unset={unset} /> : undefined;
  const inPlainSight = [values.url, values.headers, asMap(values.address).options];
  const isStale = opened && error instanceof Failure && error.status === 409;

  return (
    <Dialog
      title={opened ? `Edit ${name}` : "New connection"}
      width={580}
      action="Save"
      onAction={save}
      onClose={props.onClose}
      footer={
        <>
          <Button icon={PlugZap} isBusy={trial.isBusy} onClick={draft.test}>
            Test
          </Button>
          <span className="spacer" />
        </>
      }
    >
      <PasteBox values={values} onRead={fillIn} />
      <div className="connection-head">
        <Labelled
          label="Name"
          mistakes={problems.filter((e) => e.keys[0] === "name").map(sentence)}
        >
          <input
            className="input"
            aria-label="Name"
            required
            autoComplete="off"
            disabled={!!opened}
            value={name}
            onChange={({ target }) => {
              setName(target.value);
              draft.setRefusal(undefined);
            }}
          />
        </Labelled>
        <Labelled label="Type">
          <select
            className="input"
            aria-label="Type"
            value={form?.type}
            onChange={({ target }) => draft.replace(blank(target.value))}
          >
            {types.map(({ type, title }) => (
              <option key={type} value={type}>
                {title}
              </option>
            ))}
          </select>
        </Labelled>
        <ScopeField listed={listed} head={opened?.head} value={scope} onChange={setScope} />
      </div>
      <LocalForm
        key={draft.filling}
        setValues={draft.change}
        problems={problems}
        control={secretInput}
      >
        <TypeFields
          schema={form?.schema ?? {}}
          values={values}
          forms={forms}
          onRespell={draft.respell}
        />
      </LocalForm>
      <p className="field-help">
        Secrets are saved in the project's .env, which git ignores, and are not shown again.
        {JSON.stringify(inPlainSight).includes(HIDDEN) && ` Here, ${HIDDEN}…} stands for one.`}
      </p>
      <div ref={outcome} className="stack outcome">
        {!error && <TrialResult trial={trial} />}
        {elsewhere.length > 0 && <Problems error={new Failure(elsewhere)} />}
        {isStale && (
          <Button icon={RotateCw} onClick={props.onReload}>
            Load it again
          </Button>
        )}
      </div>
    </Dialog>
  );
}
