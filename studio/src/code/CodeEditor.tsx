import {
  acceptCompletion,
  autocompletion,
  type CompletionContext,
  closeBrackets,
  ifNotIn,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { keywordCompletionSource, SQLDialect, sql } from "@codemirror/lang-sql";
import { yaml } from "@codemirror/lang-yaml";
import { bracketMatching, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { Annotation, EditorState, type Extension, Transaction } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder, tooltips } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { useEffect, useRef } from "react";
import "./code.css";
import { completeSql, completeTemplate, type Names } from "./completion";

const DATABRICKS = SQLDialect.define({
  identifierQuotes: "`",
  doubleQuotedStrings: true,
  backslashEscapes: true,
  keywords:
    "all alter and anti as asc between by case cast create cross delete desc describe distinct " +
    "drop else end except exists false from full group having if in inner insert intersect " +
    "interval into is join lateral left like limit matched merge not null on or order outer over " +
    "overwrite partition qualify replace right rlike schema select semi set show table then true " +
    "truncate union update using values view when where with",
  types:
    "array bigint binary boolean decimal double float int map smallint string struct timestamp",
});

const fromOutside = Annotation.define<boolean>();

type Props = {
  value: string;
  /** A `template` needs no braces, and `text` may hold templates. */
  language: "sql" | "yaml" | "template" | "text";
  label: string;
  /** Without this, it is only shown. */
  onChange?: (text: string) => void;
  onBlur?: () => void;
  onSelect?: (text: string) => void;
  /** On Ctrl+Enter. */
  onRun?: () => void;
  names?: Names;
  placeholder?: string;
  /** A `page` fills its parent, and numbers its lines. */
  size?: "line" | "box" | "page";
  mistakes?: { line: number; message: string }[];
};

export function CodeEditor(props: Props) {
  const { value, language, size = "line", mistakes, onChange } = props;
  const parent = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  const latest = useRef(props);
  latest.current = props;

  useEffect(() => {
    const view = new EditorView({
      doc: latest.current.value,
      extensions: extensionsFor(latest),
      parent: parent.current as HTMLElement,
    });
    editor.current = view;
    return () => view.destroy();
  }, [language, size]);

  useEffect(() => {
    const view = editor.current as EditorView;
    const changes = difference(view.state.doc.toString(), value.replaceAll("\r\n", "\n"));
    const annotations = [fromOutside.of(true), Transaction.addToHistory.of(false)];
    if (changes) view.dispatch({ changes, annotations });
  }, [value]);

  useEffect(() => {
    if (!mistakes || !editor.current) return;
    const { state } = editor.current;
    const marks = mistakes.map(({ line, message }) => {
      const { from, to, text } = state.doc.line(Math.min(line, state.doc.lines));
      return {
        from: from + Math.max(text.search(/\S/), 0),
        to,
        message,
        severity: "error" as const,
      };
    });
    editor.current.dispatch(setDiagnostics(state, marks));
  }, [mistakes]);

  const isField = onChange && size !== "page";
  return <div ref={parent} className={`code ${size} ${isField ? "input" : ""}`} />;
}

function extensionsFor(latest: { current: Props }): Extension {
  const { language, label, size, onChange } = latest.current;
  const keywords = keywordCompletionSource(DATABRICKS, true);
  const names = () => latest.current.names ?? {};
  const inSql = (source: (context: CompletionContext) => ReturnType<typeof keywords>) =>
    ifNotIn(["String", "LineComment", "BlockComment"], (context) =>
      context.matchBefore(/\{\{[^}]*/) ? null : source(context),
    );
  const sources = [
    (context: CompletionContext) => completeTemplate(context, names(), language === "template"),
    ...(language === "sql" ? [inSql((at) => completeSql(at, names())), inSql(keywords)] : []),
  ];
  const run = () => {
    latest.current.onRun?.();
    return true;
  };
  return [
    language === "sql" ? sql({ dialect: DATABRICKS }) : language === "yaml" ? yaml() : [],
    syntaxHighlighting(classHighlighter),
    size === "page" ? lineNumbers() : EditorView.lineWrapping,
    EditorView.contentAttributes.of({ "aria-label": label }),
    EditorState.readOnly.of(!onChange),
    placeholder(latest.current.placeholder ?? ""),
    tooltips({ position: "fixed" }),
    history(),
    bracketMatching(),
    language === "text" ? [] : closeBrackets(),
    autocompletion({ override: sources, icons: false }),
    keymap.of([
      ...(latest.current.onRun ? [{ key: "Mod-Enter", run }] : []),
      { key: "Tab", run: acceptCompletion },
      ...(size === "page" ? [indentWithTab] : []),
      ...(size === "box" || size === "page" ? [] : [{ key: "Enter", run }]),
      ...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"),
      ...historyKeymap,
    ]),
    EditorView.domEventHandlers({ blur: () => void latest.current.onBlur?.() }),
    EditorView.updateListener.of(({ docChanged, transactions, state }) => {
      const { from, to } = state.selection.main;
      latest.current.onSelect?.(state.sliceDoc(from, to));
      if (!docChanged || transactions.some((each) => each.annotation(fromOutside))) return;
      const lineEnd = latest.current.value.includes("\r\n") ? "\r\n" : "\n";
      latest.current.onChange?.(state.doc.sliceString(0, undefined, lineEnd));
    }),
  ];
}

/** The least that must be replaced, so that the cursor stays where it is. */
function difference(old: string, next: string) {
  if (old === next) return null;
  const shorter = Math.min(old.length, next.length);
  let [from, tail] = [0, 0];
  while (from < shorter && old[from] === next[from]) from++;
  while (from + tail < shorter && old.at(-1 - tail) === next.at(-1 - tail)) tail++;
  return { from, to: old.length - tail, insert: next.slice(from, next.length - tail) };
}
