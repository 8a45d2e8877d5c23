import { useReactFlow } from "@xyflow/react";
import {
  Copy,
  Eraser,
  Keyboard,
  LifeBuoy,
  Network,
  Pencil,
  Redo2,
  Trash2,
  Undo2,
} from "lucide-react";
import { type ReactNode, useState } from "react";
import { flushSync } from "react-dom";
import { useLocation } from "wouter";
import { FITTING } from "../canvas/Canvas";
import { idOf } from "../canvas/elements";
import { GLIDING } from "../canvas/useInSight";
import { deleteFile, redo, resolve, save, undo } from "../documents/documents";
import { prefer } from "../preferences";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Menu } from "../ui/Menu";
import { Tabs } from "../ui/Tabs";
import { MOD, useShortcuts } from "../ui/useShortcuts";
import { commitFocused } from "../ui/useTyped";
import { NewFileDialog, nounOf, RenameDialog } from "./FileDialogs";
import type { Editing } from "./useEditing";

const VIEWS = ["Canvas", "YAML"] as const;
export type View = (typeof VIEWS)[number];

const SHORTCUTS = {
  Save: `${MOD}S`,
  "Undo, redo": `${MOD}Z, ${MOD}Shift+Z`,
  "Search the palette": "/",
  "Select all, select several": `${MOD}A, Shift+drag`,
  "Rename, duplicate, delete": `F2, ${MOD}D, Delete`,
  "Arrange automatically": "L",
  "Debug, continue or retry": `${MOD}Enter`,
  "Breakpoint, step": "F9, F10",
};

type Props = {
  editing: Editing;
  view: View;
  onView: (view: View) => void;
  onHandlers: () => void;
  children: ReactNode;
};

export function Toolbar({ editing, view, onView, onHandlers, children }: Props) {
  const { id, kind, name, document } = editing;
  const flow = useReactFlow();
  const [, navigate] = useLocation();
  const [dialog, setDialog] = useState<"rename" | "copy" | "delete" | "keys">();
  const close = () => setDialog(undefined);
  const isDirty = document.text !== document.saved.text;
  const arrange = () => {
    flushSync(() => prefer(`places/${id}`, undefined));
    flow.fitView({ ...FITTING, ...GLIDING });
  };
  useShortcuts(
    {
      "mod+s": () => {
        commitFocused();
        return save(id);
      },
      "mod+z": () => undo(id),
      "mod+shift+z": () => redo(id),
      "mod+y": () => redo(id),
      "mod+d": editing.duplicate,
      "mod+a": () =>
        editing.setSelection(document.outline?.graphs[0]?.nodes.map((e) => idOf(e.path)) ?? []),
      escape: () => editing.select(),
      l: arrange,
      "shift+?": () => setDialog("keys"),
    },
    ["mod+s"],
  );
  const handlers = { title: "Add activities for a failure", icon: LifeBuoy, act: onHandlers };
  const discard = {
    title: "Discard unsaved edits",
    icon: Eraser,
    act: () => resolve(id, "the file's"),
  };

  return (
    <div className="bar">
      <h1 className="cut">{name}</h1>
      <span
        className="unsaved"
        title="Unsaved"
        style={{ visibility: isDirty ? "visible" : "hidden" }}
      />
      <Tabs tabs={VIEWS} chosen={view} onChoose={onView} />
      <Button icon={Undo2} label="Undo" disabled={!document.past.length} onClick={() => undo(id)} />
      <Button
        icon={Redo2}
        label="Redo"
        disabled={!document.future.length}
        onClick={() => redo(id)}
      />
      <Button icon={Network} label="Arrange" onClick={arrange} />
      <span className="spacer" />
      {children}
      <span className="divider" />
      <Button title={`${MOD}S`} onClick={() => save(id)}>
        {isDirty ? "Save" : "Saved"}
      </Button>
      <Menu
        label={`More for this ${nounOf(kind)}`}
        items={[
          ...(kind === "pipelines" ? [handlers] : []),
          ...(isDirty ? [discard] : []),
          { title: "Rename", icon: Pencil, act: () => setDialog("rename") },
          { title: "Make a copy", icon: Copy, act: () => setDialog("copy") },
          { title: `Delete this ${nounOf(kind)}`, icon: Trash2, act: () => setDialog("delete") },
          { title: "Keyboard shortcuts", icon: Keyboard, act: () => setDialog("keys"), keys: "?" },
        ]}
      />
      {dialog === "rename" && <RenameDialog id={id} onClose={close} />}
      {dialog === "copy" && <NewFileDialog kind={kind} text={document.text} onClose={close} />}
      {dialog === "delete" && (
        <Dialog
          title={`Delete ${name}?`}
          action="Delete"
          isDangerous
          onAction={() => deleteFile(id).then(() => navigate("/"))}
          onClose={close}
        >
          <p>Its file is deleted, which cannot be undone here. Tables and past runs stay.</p>
        </Dialog>
      )}
      {dialog === "keys" && (
        <Dialog title="Keyboard shortcuts" onClose={close}>
          {Object.entries(SHORTCUTS).map(([action, keys]) => (
            <div key={action} className="row">
              <span className="spacer">{action}</span> <code>{keys}</code>
            </div>
          ))}
        </Dialog>
      )}
    </div>
  );
}
