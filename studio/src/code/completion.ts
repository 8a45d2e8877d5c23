import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import type { Choice } from "../ui/ComboBox";

export type Names = {
  /** What a template may read, such as params.region. */
  readable?: string[];
  columns?: Choice[];
  tables?: Choice[];
};

/** A name as SQL needs it. */
export const quoted = (name: string) =>
  /^[A-Za-z_]\w*$/.test(name) ? name : `\`${name.replaceAll("`", "``")}\``;

export function completeTemplate(
  context: CompletionContext,
  { readable = [] }: Names,
  isBare: boolean,
): CompletionResult | null {
  const word = context.matchBefore(/[\w.[\]']*/);
  const opening = context.matchBefore(/\{\{[^}]*/);
  if (!word || !(opening || (isBare && (word.text || context.explicit)))) return null;
  return { from: word.from, options: readable.map((label) => ({ label, type: "variable" })) };
}

export function completeSql(context: CompletionContext, names: Names): CompletionResult | null {
  const word = context.matchBefore(/\w*/);
  const dotted = context.matchBefore(/[\w.]*/);
  if (!word || !dotted || !(dotted.text || context.explicit)) return null;
  const tables = (names.tables ?? []).map(({ value, note }) => ({ label: value, detail: note }));
  if (dotted.text.includes(".") && tables.some(({ label }) => label.startsWith(dotted.text)))
    return { from: dotted.from, options: tables };
  const columns = (names.columns ?? []).map<Completion>(({ value, note }) => ({
    label: value,
    apply: quoted(value),
    detail: note,
    boost: 50,
  }));
  return { from: word.from, options: [...columns, ...tables] };
}
