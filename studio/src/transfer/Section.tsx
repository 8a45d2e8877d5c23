import type { ReactNode } from "react";
import type { Path, Schemas } from "../api/types";
import { ConnectionPicker } from "../connections/ConnectionPicker";
import { type FieldProps, FormContext, useForm } from "../forms/context";
import { Field, Fields, Property } from "../forms/Fields";
import { type Schema, startsWith, type Values } from "../forms/schema";
import { Notice, sentence } from "../ui/Problems";
import "./transfer.css";

/** An object of settings, and its place in the form. */
export type Group = { schema: Schema; path: Path; value: Values };

type Side = Schemas["Side"] | null | undefined;

export function Section({ title, children }: { title: string; children: ReactNode }) {
  return (
    <fieldset className="field-group">
      <legend>{title}</legend>
      {children}
    </fieldset>
  );
}

/** A mistake in the whole group shows at the field that says what is read or written. */
export function OwnMistakes(props: Group & { way?: string; children: ReactNode }) {
  const { schema, path, way, children } = props;
  const form = useForm();
  const problems = form.problems.map((each) =>
    way && String(each.keys) === String(path) ? { ...each, keys: [...path, way] } : each,
  );
  const withNoField = problems.filter(
    ({ keys }) =>
      startsWith(keys, path) && !(String(keys[path.length]) in (schema.properties ?? {})),
  );
  return (
    <FormContext value={{ ...form, problems }}>
      {withNoField.map((problem, at) => (
        <Notice key={at} tone="failed">
          {[...problem.keys.slice(path.length), sentence(problem)].join(": ")}
        </Notice>
      ))}
      {children}
    </FormContext>
  );
}

/** One that does not apply is shown only while it is set or wrong, so that it can be put right. */
export function useShown({ schema, path, value }: Group, side: Side) {
  const { problems } = useForm();
  const isShown = (key: string) =>
    key in (schema.properties ?? {}) &&
    (!side ||
      side.keys.includes(key) ||
      key in value ||
      problems.some(({ keys }) => startsWith(keys, [...path, key])));
  const hidden = Object.keys(schema.properties ?? {}).filter((key) => !isShown(key));
  return { isShown, hidden };
}

export function Properties({ names, ...group }: Group & { names: string[] }) {
  return names.map((name) => <Property key={name} {...group} name={name} />);
}

/** The settings that the form has not placed, folded away. */
export function Others({ schema, ...rest }: Group & { omit: string[]; more: string }) {
  const rare = Object.entries(schema.properties ?? {}).map(([key, own]) => [
    key,
    { ...own, "x-main": false },
  ]);
  return <Fields {...rest} schema={{ properties: Object.fromEntries(rare) }} />;
}

type OwnProps = Group & {
  name: string;
  title?: string;
  /** In place of the schema's help, which speaks of every kind. */
  help?: string;
  children: (field: FieldProps) => ReactNode;
};

/** A setting with a control of our own, and its label, help and mistakes as usual. */
export function OwnField({ schema, path, value, name, title, help, children }: OwnProps) {
  const form = useForm();
  const own = schema.properties?.[name] ?? {};
  const control = (field: FieldProps) => <FormContext value={form}>{children(field)}</FormContext>;
  return (
    <FormContext value={{ ...form, control }}>
      <Field
        schema={{ ...own, description: help ?? own.description }}
        path={[...path, name]}
        value={value[name]}
        label={title ?? own.title ?? name}
      />
    </FormContext>
  );
}

const KINDS = ["database", "databricks", "spark", "storage", "http"];

export const textOf = (value: unknown) => (value == null ? undefined : String(value));

export function ConnectionField({ none, ...group }: Group & { none: string }) {
  const { change } = useForm();
  return (
    <OwnField {...group} name="connection" help="">
      {({ path, value, label }) => (
        <ConnectionPicker
          label={label}
          value={textOf(value)}
          onChange={(name) => change(path, name)}
          kinds={KINDS}
          none={none}
        />
      )}
    </OwnField>
  );
}

type WaysProps = {
  label: string;
  side: Side;
  titles: Record<string, string>;
  onChoose: (way: string) => unknown;
};

export function Ways({ label, side, titles, onChoose }: WaysProps) {
  if (!side || side.ways.length < 2) return null;
  return (
    <fieldset className="ways" aria-label={label}>
      {side.ways.map((way) => (
        <button
          key={way}
          type="button"
          aria-pressed={way === side.way}
          onClick={() => way !== side.way && onChoose(way)}
        >
          {titles[way]}
        </button>
      ))}
    </fieldset>
  );
}
