import { MousePointerClick } from "lucide-react";
import { useMemo, useState } from "react";
import { useForms } from "../api/queries";
import type { Problem } from "../api/types";
import { Canvas } from "../canvas/Canvas";
import { CodeEditor } from "../code/CodeEditor";
import { DebugControls } from "../debug/DebugControls";
import { DebugPanel } from "../debug/DebugPanel";
import { progressOf } from "../debug/progress";
import { useDebugging } from "../debug/useDebugging";
import { type Document, type DocumentId, replaceText, resolve } from "../documents/documents";
import { FlowControls } from "../flows/FlowControls";
import { StepPanel } from "../flows/StepPanel";
import { usePreview } from "../flows/usePreview";
import { startsWith } from "../forms/schema";
import { Button } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { Pane } from "../ui/Pane";
import { Notice, sentence } from "../ui/Problems";
import { useTyped } from "../ui/useTyped";
import { Inspector } from "./Inspector";
import { Palette } from "./Palette";
import { Toolbar, type View } from "./Toolbar";
import { Tree } from "./Tree";
import { useEditing } from "./useEditing";

export function Editor({ id, document }: { id: DocumentId; document: Document }) {
  const editing = useEditing(id, document);
  const isFlow = editing.kind === "flows";
  const debugging = useDebugging(editing);
  const preview = usePreview(editing);
  const forms = useForms()?.[isFlow ? "steps" : "activities"];
  const [chosenView, setView] = useState<View>(document.isYaml ? "Canvas" : "YAML");
  const [showsHandlers, setShowsHandlers] = useState(false);
  const view = document.isYaml ? chosenView : "YAML";

  const graphs = useMemo(
    () =>
      (document.outline?.graphs ?? []).filter(
        (each, at) => !at || showsHandlers || each.nodes.length,
      ),
    [document.outline, showsHandlers],
  );
  const problems = useMemo(
    () => [
      ...new Map(
        [...document.problems, ...preview.problems].map((p) => [JSON.stringify(p), p]),
      ).values(),
    ],
    [document.problems, preview.problems],
  );
  const marks = useMemo(() => {
    const mistakes = problems.flatMap((problem) => {
      const node = editing.nodes.findLast(({ path }) => startsWith(problem.keys, path));
      return node ? [[node.name, sentence(problem)] as const] : [];
    });
    return {
      titles: new Map(forms?.map((form) => [form.type, form.title])),
      mistakes: new Map(mistakes),
      progress: debugging.run && progressOf(debugging.run),
      breakpoints: isFlow ? undefined : debugging.breakpoints,
    };
  }, [problems, editing.nodes, forms, debugging.run, debugging.breakpoints, isFlow]);

  return (
    <div className="beside">
      <Pane name="Project" side="left" size={208}>
        <Tree current={id} />
        <Palette
          forms={forms ?? []}
          noun={isFlow ? "steps" : "activities"}
          onAdd={editing.append}
        />
      </Pane>
      <main className="fill">
        <Toolbar
          editing={editing}
          view={view}
          onView={setView}
          onHandlers={() => setShowsHandlers(true)}
        >
          {isFlow ? <FlowControls editing={editing} /> : <DebugControls debugging={debugging} />}
        </Toolbar>
        {document.conflict && <Conflict id={id} />}
        {view !== chosenView && (
          <Notice tone="warning" isBanner>
            The canvas shows again once the text is valid YAML.
          </Notice>
        )}
        <div className="beside">
          <div className="fill">
            {view === "YAML" ? (
              <YamlView id={id} text={document.text} problems={problems} />
            ) : (
              <div className="canvas">
                <Canvas editing={editing} graphs={graphs} marks={marks} />
                {!editing.nodes.length && (
                  <Empty
                    icon={MousePointerClick}
                    title={isFlow ? "Start with a source" : "Add an activity"}
                  >
                    Drag one here from the list at the left, or click it.
                  </Empty>
                )}
              </div>
            )}
            <Pane name="Results" side="bottom" size="38vh">
              {isFlow ? (
                <StepPanel editing={editing} preview={preview} problems={problems} />
              ) : (
                <DebugPanel editing={editing} debugging={debugging} />
              )}
            </Pane>
          </div>
          <Pane name="Settings" side="right" size="clamp(348px, 23vw, 460px)">
            <Inspector
              editing={editing}
              debugging={debugging}
              problems={problems}
              isBusy={preview.query.isLoading}
            />
          </Pane>
        </div>
      </main>
    </div>
  );
}

function YamlView({ id, text, problems }: { id: DocumentId; text: string; problems: Problem[] }) {
  const typed = useTyped(text, (next) => replaceText(id, next));
  const mistakes = useMemo(
    () =>
      problems.flatMap((problem) => {
        const [, file, line] = problem.place.match(/^(.*)\.ya?ml:(\d+)$/i) ?? [];
        return file === id ? [{ line: Number(line), message: sentence(problem) }] : [];
      }),
    [problems, id],
  );
  return (
    <CodeEditor
      label="YAML"
      language="yaml"
      size="page"
      value={typed.text}
      onChange={typed.type}
      onBlur={typed.flush}
      mistakes={mistakes}
    />
  );
}

function Conflict({ id }: { id: DocumentId }) {
  return (
    <Notice tone="warning" isBanner>
      <div className="row">
        <span className="spacer">The file has changed on disk, and you have unsaved edits.</span>
        <Button onClick={() => resolve(id, "the file's")}>Load the file</Button>
        <Button title="The next save then replaces the file" onClick={() => resolve(id, "mine")}>
          Keep my version
        </Button>
      </div>
    </Notice>
  );
}
