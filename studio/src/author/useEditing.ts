import { useMemo, useState } from "react";
import type { Edit, Path, Schemas } from "../api/types";
import { allNodes, idOf, pathOf } from "../canvas/elements";
import { type Document, type DocumentId, edit, partsOf } from "../documents/documents";
import type { Values } from "../forms/schema";
import { prefer, preference } from "../preferences";
import { flushTyping } from "../ui/useTyped";

type Adding = { under?: Path; after?: string; splice?: boolean; settings?: Values; name?: string };
type Linked = { link: Schemas["OutlineLink"]; target: Path };

export type Editing = ReturnType<typeof useEditing>;

/** What is selected in a document, and all that can be done to it. */
export function useEditing(id: DocumentId, document: Document) {
  const { kind, name } = partsOf(id);
  const [selection, setSelection] = useState<string[]>([]);
  const [spotlight, setSpotlight] = useState<Path>();
  const nodes = useMemo(() => allNodes(document.outline?.graphs ?? []), [document.outline]);
  const chosen = nodes.filter((node) => selection.includes(idOf(node.path)));
  const node = chosen.length === 1 ? chosen[0] : undefined;

  const select = (...paths: Path[]) => {
    setSelection(paths.map(idOf));
    setSpotlight(paths[0] && [...paths[0]]);
  };
  const apply = async (...edits: Edit[]) => {
    await flushTyping();
    const created = await edit(id, ...edits);
    if (created.length) select(...created);
  };
  /** For nodes that are put down with the mouse, and so are in sight. */
  const put = async (own: Edit, place: (created: Path[]) => void) => {
    await flushTyping();
    const created = await edit(id, own);
    place(created);
    setSelection(created.map(idOf));
  };
  const main = [kind === "flows" ? "steps" : "activities"];
  const add = (type: string, { under, ...rest }: Adding = {}) =>
    apply({ op: "add", type, under: under ?? main, ...rest });
  const ends = (source: string, output: string, input: string) =>
    kind === "flows"
      ? { source: output ? `${source}.${output}` : source, port: input }
      : { source, port: output };

  return {
    id,
    kind,
    name,
    document,
    nodes,
    /** Ids of nodes and lanes. */
    selection,
    setSelection,
    /** The node to bring into sight. */
    spotlight,
    chosen,
    node,
    select,
    add,
    put,
    /** The path of the outermost graph. */
    main,

    /** Behind the selected node, or into the selected lane. */
    append(type: string) {
      if (!node)
        return add(type, {
          under: !chosen.length && selection[0] ? pathOf(selection[0]) : undefined,
        });
      const [output] = node.outputs;
      const isLinked = output !== undefined && type !== "source";
      const after = isLinked ? ends(node.name, output, "").source : undefined;
      return add(type, { under: node.path.slice(0, -1), after });
    },

    change: (path: Path, value: unknown) =>
      edit(id, value === undefined ? { op: "unset", path } : { op: "set", path, value }),

    link: (source: Path, output: string, path: Path, input: string) =>
      apply({ op: "link", path, ...ends(String(source.at(-1)), output, input) }),

    /** These links, and the selected nodes. */
    remove(links: Linked[] = []) {
      const edits = links.map<Edit>(({ link: { source, output, input }, target }) => ({
        op: "unlink",
        path: target,
        ...ends(source, output, input),
      }));
      if (chosen.length) edits.push({ op: "remove", paths: chosen.map((each) => each.path) });
      return edits.length ? apply(...edits) : undefined;
    },

    /** A copy takes its original's place, if that was put by hand, and then makes way for it. */
    async duplicate() {
      if (!chosen.length) return;
      await flushTyping();
      const copies = await edit(id, { op: "duplicate", paths: chosen.map((each) => each.path) });
      if (chosen.length === 1)
        copyEntry(`places/${id}`, chosen[0]?.name ?? "", String(copies[0]?.at(-1)));
      select(...copies);
    },

    async rename(path: Path, next: string) {
      await apply({ op: "rename", path, name: next });
      // The old name keeps its own too, for an undo.
      for (const key of [`places/${id}`, `breakpoints/${id}`])
        copyEntry(key, String(path.at(-1)), next);
    },
  };
}

/** In a preference that has an entry for each node. */
function copyEntry(key: string, from: string, to: string) {
  const known = preference<Values>(key) ?? {};
  if (known[from] !== undefined) prefer(key, { ...known, [to]: known[from] });
}
