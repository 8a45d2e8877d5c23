import { Ban, CircleCheck, Play, Square, SquareTerminal, Zap } from "lucide-react";
import { useRef, useState } from "react";
import { useProject } from "../api/queries";
import { CodeEditor } from "../code/CodeEditor";
import { DataGrid, rowCount } from "../grid/DataGrid";
import { preference, usePreference } from "../preferences";
import { Button } from "../ui/Button";
import { Empty, Loading } from "../ui/Empty";
import { Pane } from "../ui/Pane";
import { Notice, Problems } from "../ui/Problems";
import { Badge } from "../ui/Status";
import { MOD, useShortcuts } from "../ui/useShortcuts";
import { counted, duration } from "../ui/wording";
import { runScript, useScript } from "./script";
import { useSqlNames } from "./useSqlNames";

const TEXT = "data/sql";

export function SqlConsole() {
  const [text, setText] = usePreference(TEXT, "");
  const script = useScript();
  const project = useProject().data;
  const names = useSqlNames(text);
  const [hasSelection, setHasSelection] = useState(false);
  const selected = useRef(""); // A key may come before the next render.
  const select = (part: string) => {
    selected.current = part;
    setHasSelection(!!part);
  };
  const run = () => void runScript(selected.current || (preference<string>(TEXT) ?? ""));
  useShortcuts({ "mod+enter": run });
  return (
    <>
      <div className="bar entry-head">
        <h1>SQL console</h1>
        <Badge tone="live">
          <Zap /> Writes real tables
        </Badge>
        <span className="spacer cut muted">
          No sandbox: statements run in {project?.environment}, on{" "}
          {project?.target ?? "this machine"}.
        </span>
        {script.status === "running" && (
          <Button icon={Square} onClick={script.cancel}>
            Cancel
          </Button>
        )}
        <Button
          look="primary"
          icon={Play}
          title={`${MOD}Enter`}
          disabled={!text.trim() || script.status === "running"}
          onClick={run}
        >
          {hasSelection ? "Run selection" : "Run"}
        </Button>
      </div>
      <CodeEditor
        label="SQL"
        language="sql"
        size="page"
        placeholder="SELECT * FROM raw.orders"
        names={names}
        value={text}
        onChange={setText}
        onSelect={select}
        onRun={run}
      />
      <Pane name="Result" side="bottom" size="58vh">
        <Result />
      </Pane>
    </>
  );
}

function Result() {
  const script = useScript();
  switch (script.status) {
    case "none":
      return (
        <Empty icon={SquareTerminal} title="Query or change your tables">
          {MOD}Enter runs what is selected, or else all of the text, and shows the result of its
          last statement.
        </Empty>
      );
    case "running":
      return <Loading />;
    case "cancelled":
      return (
        <Empty icon={Ban} title="Cancelled">
          Any statement that had finished stays done.
        </Empty>
      );
    case "failed":
      return (
        <div className="scroll">
          <Problems error={script.error} isBanner />
        </div>
      );
  }
  const { grid, seconds } = script;
  if (!grid.columns.length)
    return <Empty icon={CircleCheck} title={`Done in ${duration(seconds)}`} />;
  const count = counted(rowCount(grid), "row");
  return (
    <>
      {grid.is_cut && (
        <Notice tone="warning" isBanner>
          Only the first {count} are shown. Narrow the query, or get all with{" "}
          <code>lakeway sql</code>.
        </Notice>
      )}
      <DataGrid label="Result" grid={grid} />
      <p className="data-foot">
        {count} in {duration(seconds)}
      </p>
    </>
  );
}
