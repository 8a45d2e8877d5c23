import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Path, Problem } from "../api/types";
import { marked, sentence } from "../ui/Problems";
import { Control, isGroup } from "./Control";
import { type FieldProps, useForm } from "./context";
import "./forms.css";
import { asMap, type Schema, startsWith } from "./schema";

type Props = {
  schema: Schema;
  path: Path;
  value: unknown;
  /** Keys that the form shows in another way, or that do not apply. */
  omit?: string[];
  /** The heading over the rare settings. */
  more?: string;
};

/** The settings of an object. Rare ones are folded away, unless they are set or wrong. */
export function Fields({ schema, path, value, omit = [], more = "More settings" }: Props) {
  const [isOpen, setOpen] = useState(false);
  const { problems } = useForm();
  const values = asMap(value);
  const keys = Object.keys(schema.properties ?? {}).filter((key) => !omit.includes(key));
  const rare = keys.filter((key) => !schema.properties?.[key]?.["x-main"]);
  const isWrong = (key: string) => problems.some((each) => startsWith(each.keys, [...path, key]));
  // One that is emptied stays, since its user may be typing on.
  const [inUse] = useState(() => new Set<string>());
  for (const key of rare) if (key in values || isWrong(key)) inUse.add(key);

  const field = (key: string) => (
    <Property key={key} schema={schema} path={path} value={value} name={key} />
  );
  const hasFolded = rare.some((key) => !inUse.has(key));
  return (
    <>
      {keys.filter((key) => !rare.includes(key)).map(field)}
      {hasFolded && (
        <button
          type="button"
          className="fold"
          aria-expanded={isOpen}
          onClick={() => setOpen(!isOpen)}
        >
          <ChevronRight /> {more}
        </button>
      )}
      {rare.filter((key) => isOpen || inUse.has(key)).map(field)}
    </>
  );
}

/** One setting of an object. */
export function Property({ schema, path, value, name }: Props & { name: string }) {
  const own = schema.properties?.[name] ?? {};
  return (
    <Field
      schema={own}
      path={[...path, name]}
      value={asMap(value)[name]}
      label={own.title ?? name}
    />
  );
}

export function Field(field: FieldProps) {
  const { schema, path, value, label } = field;
  const form = useForm();
  const own = form.control?.(field);
  const isNested = !own && isGroup(schema, value);
  const isAtInnerField = ({ keys }: Problem) =>
    isNested && String(keys[path.length]) in (schema.properties ?? {});
  const problems = form.problems.filter((e) => startsWith(e.keys, path) && !isAtInnerField(e));
  const isSwitch = !own && schema.type === "boolean" && typeof (value ?? false) === "boolean";
  const told = problems.map((each) => {
    const inner = each.keys.slice(path.length).filter((key) => typeof key === "string");
    return [...inner, sentence(each)].join(": ");
  });

  if (isNested)
    return (
      <fieldset className="field-group">
        <legend title={schema.description}>{label}</legend>
        <Mistakes texts={told} />
        <Fields schema={schema} path={path} value={value} />
      </fieldset>
    );
  return (
    <Labelled label={isSwitch ? "" : label} help={schema.description} mistakes={told}>
      {own ?? <Control {...field} />}
    </Labelled>
  );
}

type LabelledProps = { label: string; help?: string; mistakes?: string[]; children: ReactNode };

export function Labelled({ label, help, mistakes = [], children }: LabelledProps) {
  return (
    <div className="field" data-invalid={mistakes.length > 0}>
      {label && <div className="field-label">{label}</div>}
      {children}
      <Mistakes texts={mistakes} />
      {help && <p className="field-help">{marked(help)}</p>}
    </div>
  );
}

function Mistakes({ texts }: { texts: string[] }) {
  return texts.map((text) => (
    <p key={text} className="field-mistake" role="alert">
      {marked(text.replace("This key is required", "This is required"))}
    </p>
  ));
}
