import { useMutation } from "@tanstack/react-query";
import { Play, SquareTerminal } from "lucide-react";
import { useState } from "react";
import { stringify } from "yaml";
import { api, call } from "../api/client";
import { refresh } from "../api/queries";
import type { Run } from "../api/types";
import { useTableNames } from "../author/useSuggestions";
import { CodeEditor } from "../code/CodeEditor";
import { DataGrid } from "../grid/DataGrid";
import { Button } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { Problems } from "../ui/Problems";
import "./debug.css";

/** Query the tables that a debug run sees, or evaluate an expression where it has paused. */
export function Console({ run }: { run: Run }) {
  const [text, setText] = useState("");
  const [isSql, setIsSql] = useState(true);
  const tables = useTableNames();
  const request = () => ({ params: { path: { run: run.id } }, body: { text } });
  const asking = useMutation({
    mutationFn: async () =>
      isSql
        ? { grid: await call(api.POST("/api/runs/{run}/sql", request())) }
        : { value: await call(api.POST("/api/runs/{run}/evaluate", request())) },
    onSuccess: () => refresh("changes"),
  });
  const ask = () => text.trim() && asking.mutate();
  const { data, error } = asking;
  return (
    <>
      <div className="row console">
        <select
          className="input"
          aria-label="Language"
          onChange={({ target }) => setIsSql(!target.selectedIndex)}
        >
          <option>SQL</option>
          <option>Expression</option>
        </select>
        <CodeEditor
          label="Console"
          language={isSql ? "sql" : "template"}
          placeholder={isSql ? "SELECT * FROM raw.orders" : "activities.orders.output.rows"}
          names={{ tables }}
          value={text}
          onChange={setText}
          onRun={ask}
        />
        <Button icon={Play} isBusy={asking.isPending} onClick={ask}>
          Run
        </Button>
      </div>
      <Problems error={error} isBanner />
      {data?.grid && <DataGrid label="Result" grid={data.grid} />}
      {data && !data.grid && <pre className="scroll padded">{stringify(data.value ?? null)}</pre>}
      {!data && !error && (
        <Empty
          icon={SquareTerminal}
          title={run.mode === "debug" ? "Look inside the sandbox" : "This run has no sandbox"}
        >
          SQL sees the tables as this run has left them. An expression needs a pause.
        </Empty>
      )}
    </>
  );
}
