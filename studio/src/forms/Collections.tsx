import { Plus, X } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { failure } from "../api/client";
import type { Path } from "../api/types";
import { Button } from "../ui/Button";
import { ComboBox } from "../ui/ComboBox";
import { Control, isGroup } from "./Control";
import { type FieldProps, FormContext, useForm } from "./context";
import { Fields } from "./Fields";
import { asMap, type Schema, withValue } from "./schema";

export function ListControl({ schema, path, value, label }: FieldProps) {
  const form = useForm();
  const items: unknown[] = [value ?? []].flat();
  const store = (next: unknown[]) => {
    const kept = next.filter((each) => each !== undefined);
    return form.change(path, kept.length ? kept : undefined);
  };
  const change = (at: Path, item: unknown) => {
    const [index, ...inner] = at.slice(path.length) as [number, ...Path];
    // An emptied item keeps its row, unless it is the last.
    const next =
      withValue(items[index], inner, item) ?? (index < items.length - 1 ? "" : undefined);
    return store(items.toSpliced(index, 1, next));
  };
  return (
    <FormContext value={{ ...form, change }}>
      <Rows label={label} count={items.length} onRemove={(at) => store(items.toSpliced(at, 1))}>
        {(at) => (
          <Control
            schema={schema.items ?? {}}
            path={[...path, at]}
            value={items[at]}
            label={`${label} ${at + 1}`}
          />
        )}
      </Rows>
    </FormContext>
  );
}

export function MapControl(field: FieldProps) {
  const { path, value, label } = field;
  const { change } = useForm();
  const keys = Object.keys(asMap(value));
  const remove = (at: number) =>
    change(keys.length > 1 ? [...path, keys[at] as string] : path, undefined);
  return (
    <Rows label={label} count={keys.length} onRemove={remove}>
      {(at) => <Entry {...field} label={`${label} ${at + 1}`} name={keys[at]} />}
    </Rows>
  );
}

function Entry({ schema, path, value: map, label, name }: FieldProps & { name?: string }) {
  const form = useForm();
  const [typed, setTyped] = useState<string | null>(null);
  const [keys, values] = [schema["x-keys"] ?? {}, asMap(map)];
  const own: Schema = asMap(schema.additionalProperties);
  const [key, value] = [(typed ?? name ?? "").trim(), name === undefined ? name : values[name]];
  const nothing = own.properties ? {} : "";

  const rename = async (next: string) => {
    try {
      if (!next || next === name) return;
      if (Object.hasOwn(values, next)) throw failure(`${next} is given already`);
      const entries = Object.entries(values).map(([old, v]) => [old === name ? next : old, v]);
      await (name === undefined
        ? form.change([...path, next], nothing)
        : form.change(path, Object.fromEntries(entries)));
    } finally {
      setTyped(null);
    }
  };
  // An emptied value keeps its key.
  const change = (at: Path, next: unknown) =>
    form.change(at, at.length === path.length + 1 ? (next ?? nothing) : next);

  const inner = { schema: own, path: [...path, key], value: value === "" ? undefined : value };
  return (
    <div className={`entry ${own.properties ? "tall" : ""}`}>
      <ComboBox
        aria-label={`${label} name`}
        placeholder={keys.title}
        value={typed ?? name ?? ""}
        choices={form.choices?.(keys["x-editor"] ?? schema["x-editor"] ?? "", path) ?? []}
        onChange={(text, isChosen) => {
          setTyped(text);
          if (isChosen) rename(text);
        }}
        onBlur={() => rename(key)}
        onKeyDown={(event) => event.key === "Enter" && rename(key)}
      />
      <FormContext value={{ ...form, change }}>
        <div className="stack" inert={!key}>
          {isGroup(own, value) ? (
            key && <Fields {...inner} />
          ) : (
            <Control {...inner} label={`${label} value`} placeholder={own.title} />
          )}
        </div>
      </FormContext>
    </div>
  );
}

type RowsProps = {
  label: string;
  count: number;
  onRemove: (at: number) => unknown;
  children: (at: number) => ReactNode;
};

/** Those that are stored, and a blank one if there are none or one was asked for. */
function Rows({ label, count, onRemove, children }: RowsProps) {
  const [blankAt, setBlankAt] = useState(-1);
  const list = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const row = list.current?.children[blankAt];
    row?.querySelector<HTMLElement>("input, select, .cm-content")?.focus();
  }, [blankAt]);
  const hasBlank = blankAt === count || !count;
  const remove = async (at: number) => {
    setBlankAt(-1);
    if (at < count) await onRemove(at);
  };
  return (
    <div ref={list} className="rows">
      {Array.from({ length: count + Number(hasBlank) }, (_, at) => (
        <div key={at} className="rows-row">
          {children(at)}
          {count > 0 && (
            <Button icon={X} label={`Remove ${label} ${at + 1}`} onClick={() => remove(at)} />
          )}
        </div>
      ))}
      {!hasBlank && (
        <Button
          icon={Plus}
          look="quiet"
          label={`Add to ${label}`}
          onClick={() => setBlankAt(count)}
        >
          Add
        </Button>
      )}
    </div>
  );
}
