import { CodeEditor } from "../code/CodeEditor";
import { ComboBox } from "../ui/ComboBox";
import { useTyped } from "../ui/useTyped";
import { ListControl, MapControl } from "./Collections";
import { type FieldProps, useForm } from "./context";
import { isMap, type Schema, textOfValue, valueOfText } from "./schema";

const LANGUAGES: Record<string, "sql" | "template"> = {
  sql: "sql",
  expression: "sql",
  template: "template",
};

export const isGroup = (schema: Schema, value: unknown) =>
  !!schema.properties && (value == null || isMap(value));

/** The input that suits a schema. A value of another shape, such as a template, is shown as YAML. */
export function Control(field: FieldProps) {
  const { schema, value } = field;
  const isScalar = value == null || typeof value !== "object";
  if (schema.type === "array" && !isMap(value) && !`${isScalar && value}`.includes("{{"))
    return <ListControl {...field} />;
  if (schema.type === "object" && !schema.properties && (value == null || isMap(value)))
    return <MapControl {...field} />;
  if (schema.type === "boolean" && typeof (value ?? false) === "boolean")
    return <Switch {...field} />;
  if (schema.enum && isScalar) return <Select {...field} />;
  if (schema.type === "string" && isScalar) return <Text {...field} />;
  return <AnyValue {...field} />;
}

function Switch({ schema, path, value, label }: FieldProps) {
  const { change } = useForm();
  const usual = schema.default ?? false;
  const typed = useTyped(String(value ?? usual), (text) =>
    change(path, text === String(usual) ? undefined : text === "true"),
  );
  return (
    <label className="row field-label">
      <input
        type="checkbox"
        checked={typed.text === "true"}
        onChange={({ target }) => {
          typed.type(String(target.checked));
          typed.flush();
        }}
      />
      {label}
    </label>
  );
}

function Select({ schema, path, value, label }: FieldProps) {
  const { change } = useForm();
  const options = (schema.enum ?? []).map(String);
  const written = String(value ?? schema.default ?? "");
  const chosen = options.find((each) => each.toLowerCase() === written.toLowerCase()) ?? written;
  return (
    <select
      className="input"
      aria-label={label}
      value={chosen}
      onChange={({ target }) => change(path, target.value || undefined)}
    >
      {schema.default === undefined && <option value="">Not set</option>}
      {[...new Set([...options, chosen])].filter(Boolean).map((option) => (
        <option key={option}>{option}</option>
      ))}
    </select>
  );
}

function Text({ schema, path, value, label, placeholder: hint }: FieldProps) {
  const form = useForm();
  const editor = schema["x-editor"] ?? "";
  const typed = useTyped(String(value ?? ""), (text) => form.change(path, text || undefined));
  const placeholder = schema.default ? String(schema.default) : hint;
  const choices = form.choices?.(editor, path);
  if (choices || editor === "secret" || !form.names)
    return (
      <ComboBox
        aria-label={label}
        type={editor === "secret" && !typed.text.startsWith("${") ? "password" : "text"}
        value={typed.text}
        choices={choices ?? []}
        placeholder={placeholder}
        onBlur={typed.flush}
        onKeyDown={({ key }) => key === "Enter" && typed.flush()}
        onChange={(text, isChosen) => {
          typed.type(text);
          if (isChosen) typed.flush();
        }}
      />
    );
  return (
    <CodeEditor
      label={label}
      language={LANGUAGES[editor] ?? "text"}
      size={editor === "sql" ? "box" : "line"}
      value={typed.text}
      names={form.names}
      placeholder={placeholder}
      onChange={typed.type}
      onBlur={typed.flush}
    />
  );
}

function AnyValue({ schema, path, value, label, placeholder }: FieldProps) {
  const form = useForm();
  const typed = useTyped(
    textOfValue(value),
    (text) => form.change(path, valueOfText(text)),
    (text) => textOfValue(valueOfText(text)),
  );
  return (
    <CodeEditor
      label={label}
      language={schema["x-editor"] === "template" ? "template" : "text"}
      value={typed.text}
      names={form.names}
      placeholder={textOfValue(schema.default) || placeholder}
      onChange={typed.type}
      onBlur={typed.flush}
    />
  );
}
