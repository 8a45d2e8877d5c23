// The pipelines and flows that are open. Each is a text, which only the server knows how to edit.
import { create } from "zustand";
import { api, call, Failure } from "../api/client";
import { refresh } from "../api/queries";
import type { Edit, Kind, Path, Problem, Schemas } from "../api/types";
import { prefer, preference, preferenceKeys } from "../preferences";
import { flushTyping } from "../ui/useTyped";

const MAX_UNDO = 200;
/** Of the preferences that belong to one file. */
const TOPICS = ["draft", "places", "closed", "breakpoints", "params", "options", "run"];

export type DocumentId = `${Kind}/${string}`;
type Saved = Schemas["Saved"];
type Draft = { saved: Saved; text: string };

export type Document = Draft & {
  /** While the text is not YAML, that of the last one that was. */
  outline: Schemas["Outline"] | null;
  isYaml: boolean;
  problems: Problem[];
  past: string[];
  future: string[];
  /** What the file has become, under unsaved edits. */
  conflict: Saved | null;
};

export const useDocuments = create<Partial<Record<DocumentId, Document>>>(() => ({}));

const get = (id: DocumentId) => useDocuments.getState()[id] as Document;

export function partsOf(id: DocumentId) {
  const [kind, name] = id.split("/") as [Kind, string];
  return { kind, name };
}

export const addressOf = (id: DocumentId) =>
  `/${partsOf(id).kind}/${encodeURIComponent(partsOf(id).name)}`;

/** The unsaved texts. They are remembered, so they need not be open. */
export function drafts(): Record<string, string> {
  const entries = preferenceKeys().flatMap((key) => {
    const draft = key.startsWith("draft/") && preference<Draft>(key);
    return draft ? [[key.slice("draft/".length), draft.text]] : [];
  });
  return Object.fromEntries(entries);
}

let queue: Promise<unknown> = Promise.resolve();

/** Each change starts from the text that the one before it gave. */
function inTurn<T>(work: () => Promise<T>): Promise<T> {
  const result = queue.then(work);
  queue = result.catch(() => {});
  return result;
}

/** Once all that was typed or clicked is in the texts. */
export async function settled() {
  await flushTyping();
  await queue;
}

function update(id: DocumentId, changed: Partial<Document>) {
  const before = draftOf(get(id));
  show(id, changed);
  const after = draftOf(get(id));
  if (before?.text !== after?.text || before?.saved !== after?.saved) prefer(`draft/${id}`, after);
}

const show = (id: DocumentId, changed: Partial<Document>) =>
  useDocuments.setState({ [id]: { ...get(id), ...changed } });

const draftOf = ({ saved, text }: Draft) => (text === saved.text ? undefined : { saved, text });

async function viewOf(id: DocumentId, text: string, edits: Edit[] = []) {
  const { outline, created, ...view } = await call(
    api.POST("/api/documents/{kind}/{name}/view", {
      params: { path: partsOf(id) },
      body: { text, edits, drafts: drafts() },
    }),
  );
  return { created, view: { ...view, isYaml: !!outline, outline: outline ?? get(id)?.outline } };
}

const FILE = "/api/documents/{kind}/{name}";

const read = (id: DocumentId) => call(api.GET(FILE, { params: { path: partsOf(id) } }));

/** The history after a change that can be undone. */
function remembering(id: DocumentId, next: string) {
  const { text, past } = get(id);
  return next === text ? {} : { past: [...past, text].slice(-MAX_UNDO), future: [] };
}

export const open = (id: DocumentId) =>
  inTurn(async () => {
    // Its problems may have come or gone with another file.
    if (get(id)) update(id, (await viewOf(id, get(id).text)).view);
    else show(id, { ...(await asRemembered(id)), past: [], future: [] });
  });

/** The unsaved text, or else the file's. */
async function asRemembered(id: DocumentId) {
  const saved = await read(id);
  const draft = preference<Draft>(`draft/${id}`) ?? { saved, text: saved.text };
  const conflict = draft.saved.version === saved.version ? null : saved;
  return { ...(await viewOf(id, draft.text)).view, saved: draft.saved, conflict };
}

/** After another tab has changed this preference. */
export function followDraft(key: string) {
  const id = key.slice("draft/".length) as DocumentId;
  if (!key.startsWith("draft/")) return;
  inTurn(async () => {
    const next = get(id) && (await asRemembered(id));
    if (next) show(id, { ...next, ...remembering(id, next.text) });
  }).catch(() => {}); // That tab has renamed or deleted the file.
}

/** Gives the paths of the nodes that it made. */
export const edit = (id: DocumentId, ...edits: Edit[]): Promise<Path[]> =>
  inTurn(async () => {
    const { view, created } = await viewOf(id, get(id).text, edits);
    update(id, { ...view, ...remembering(id, view.text) });
    return created;
  });

export const replaceText = (id: DocumentId, text: string) =>
  inTurn(async () => update(id, { ...(await viewOf(id, text)).view, ...remembering(id, text) }));

export const undo = (id: DocumentId) => travel(id, "past", "future");
export const redo = (id: DocumentId) => travel(id, "future", "past");

async function travel(id: DocumentId, from: "past" | "future", to: "past" | "future") {
  await flushTyping();
  await inTurn(async () => {
    const now = get(id);
    const text = now[from].at(-1);
    if (text === undefined) return;
    const { view } = await viewOf(id, text);
    update(id, { ...view, [from]: now[from].slice(0, -1), [to]: [...now[to], now.text] });
  });
}

export async function save(id: DocumentId) {
  await flushTyping();
  await inTurn(async () => {
    const { text, saved } = get(id);
    if (text === saved.text) return;
    const request = { params: { path: partsOf(id) }, body: { text, version: saved.version } };
    try {
      update(id, { saved: await call(api.PUT(FILE, request)), conflict: null });
    } catch (error) {
      if (error instanceof Failure && error.status === 409) await catchUp(id);
      throw error;
    }
  });
}

/** The other version is never lost unasked: the file's stays until a save, and ours in undo. */
export const resolve = (id: DocumentId, keep: "mine" | "the file's") =>
  inTurn(async () => {
    const saved = get(id).conflict ?? get(id).saved;
    if (keep === "mine") update(id, { saved, conflict: null });
    else await adopt(id, saved);
  });

async function adopt(id: DocumentId, saved: Saved) {
  const { view } = await viewOf(id, saved.text);
  update(id, { ...view, ...remembering(id, saved.text), saved, conflict: null });
}

async function catchUp(id: DocumentId) {
  const [saved, own] = [await read(id), get(id)];
  if (saved.version === own.saved.version) update(id, { conflict: null });
  else if (own.text === own.saved.text || own.text === saved.text) await adopt(id, saved);
  else update(id, { conflict: saved });
}

export function followDisk(project: Schemas["Overview"]) {
  for (const [id, own] of Object.entries(useDocuments.getState()) as [DocumentId, Document][]) {
    const version = project[partsOf(id).kind][partsOf(id).name];
    if (own && version && version !== (own.conflict ?? own.saved).version)
      flushTyping().then(() => inTurn(() => catchUp(id)));
  }
}

export async function createFile(id: DocumentId, text?: string) {
  await call(api.POST(FILE, { params: { path: partsOf(id) }, body: { text } }));
  forget(id);
  await refresh("project");
}

export async function deleteFile(id: DocumentId) {
  const query = { version: get(id).saved.version };
  await call(api.DELETE(FILE, { params: { path: partsOf(id), query } }));
  forget(id);
  await refresh("project");
}

/** It is saved first. */
export async function renameFile(id: DocumentId, to: string): Promise<DocumentId> {
  await save(id);
  const query = { to, version: get(id).saved.version };
  await call(api.POST(`${FILE}/rename`, { params: { path: partsOf(id), query } }));
  const next: DocumentId = `${partsOf(id).kind}/${to}`;
  forget(next);
  for (const topic of TOPICS) {
    const own = topic !== "run" && preference(`${topic}/${id}`);
    if (own) prefer(`${topic}/${next}`, own);
  }
  await refresh("project");
  forget(id);
  return next;
}

function forget(id: DocumentId) {
  useDocuments.setState({ [id]: undefined });
  for (const topic of TOPICS) if (preference(`${topic}/${id}`)) prefer(`${topic}/${id}`, undefined);
}
