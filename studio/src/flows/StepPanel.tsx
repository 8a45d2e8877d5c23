import { useQuery } from "@tanstack/react-query";
import { ChartColumn, Equal, MousePointerClick, PencilLine, RefreshCw } from "lucide-react";
import { useState } from "react";
import { api, call, problemsOf } from "../api/client";
import { refresh } from "../api/queries";
import type { Problem } from "../api/types";
import { ProblemCount, ProblemList, worthTelling } from "../author/ProblemList";
import type { Editing } from "../author/useEditing";
import { CodeEditor } from "../code/CodeEditor";
import { DataGrid, rowCount } from "../grid/DataGrid";
import { Button } from "../ui/Button";
import { Empty, Loading } from "../ui/Empty";
import { Problems } from "../ui/Problems";
import { Badge } from "../ui/Status";
import { Tabs } from "../ui/Tabs";
import { brief, counted, number } from "../ui/wording";
import { ColumnHead } from "./ColumnHead";
import "./flows.css";
import {
  aboutStep,
  columnsQuery,
  ROW_LIMITS,
  type StepPreview,
  type StepStatistics,
  useStatistics,
} from "./usePreview";

const TABS = ["Preview", "Columns", "SQL", "Problems"] as const;
const TONES: Record<string, string> = { insert: "inserted", update: "updated", delete: "deleted" };

type Props = { editing: Editing; preview: StepPreview };

export function StepPanel({ editing, preview, ...props }: Props & { problems: Problem[] }) {
  const [tab, setTab] = useState<(typeof TABS)[number]>("Preview");
  const { step, query } = preview;
  const problems = worthTelling(editing, props.problems);
  const statistics = useStatistics(editing, preview);

  const content = () => {
    if (tab === "Problems") return <ProblemList editing={editing} problems={problems} />;
    if (!step) return <Empty icon={MousePointerClick} title="Select a step to see its rows" />;
    if (preview.isUnfinished)
      return <Empty icon={PencilLine} title="Finish this step's settings to see its rows" />;
    if (tab === "Columns") return <Columns editing={editing} preview={preview} />;
    if (tab === "SQL") return <Sql editing={editing} preview={preview} />;
    return <Rows key={step} editing={editing} preview={preview} statistics={statistics} />;
  };
  return (
    <>
      <div className="bar compact">
        <Tabs
          tabs={TABS}
          chosen={tab}
          onChoose={setTab}
          notes={{ Problems: <ProblemCount problems={problems} /> }}
        />
        <span className="spacer" />
        {step && <Summary editing={editing} preview={preview} />}
        {statistics.canGrow && (
          <Button
            icon={ChartColumn}
            look="quiet"
            title="Work out the statistics of all rows"
            aria-pressed={statistics.isWhole}
            isBusy={statistics.isFetching}
            onClick={statistics.toggleWhole}
          >
            {statistics.cutAt ? `Of ${brief(statistics.cutAt)} rows` : "Of all rows"}
          </Button>
        )}
        {step && (
          <Button
            icon={RefreshCw}
            label="Refresh"
            isBusy={query.isFetching}
            onClick={() => void refresh("step")}
          />
        )}
      </div>
      {content()}
    </>
  );
}

function Summary({ editing: { node }, preview }: Props) {
  const data = preview.isUnfinished ? undefined : preview.query.data;
  const hasMore = data && (data.grid.is_cut || rowCount(data.grid) > (ROW_LIMITS[0] as number));
  return (
    <div className="row step-summary">
      {data?.is_sampled && <Badge tone="warning">Sampled</Badge>}
      {Object.entries(data?.changes ?? {}).map(([verb, count]) => (
        <Badge
          key={verb}
          tone={count ? (TONES[verb] as string) : "plain"}
        >{`${number(count)} to ${verb}`}</Badge>
      ))}
      {node && node.outputs.length > 1 && (
        <select
          className="input"
          aria-label="Branch"
          value={preview.branch}
          onChange={({ target }) => preview.setBranch(target.value)}
        >
          {node.outputs.map((branch) => (
            <option key={branch} value={branch}>
              {branch || "passed"}
            </option>
          ))}
        </select>
      )}
      {hasMore ? (
        <select
          className="input"
          aria-label="Rows"
          value={preview.rows}
          onChange={({ target }) => preview.setRows(Number(target.value))}
        >
          {ROW_LIMITS.map((limit) => (
            <option key={limit} value={limit}>
              First {number(limit)} rows
            </option>
          ))}
        </select>
      ) : (
        data &&
        !data.changes && <span className="muted">{counted(rowCount(data.grid), "row")}</span>
      )}
    </div>
  );
}

function Rows({
  editing,
  preview: { step, query },
  statistics,
}: Props & { statistics: StepStatistics }) {
  if (query.error)
    return (
      <>
        <Problems error={query.error} isBanner />
        {problemsOf(query.error).some(({ cause }) => cause.includes("there is no table")) && (
          <p className="muted padded">
            If a debug run made it, it is only in that sandbox. Run its pipeline for real first.
          </p>
        )}
      </>
    );
  if (!query.data) return <Loading />;
  const { grid, changes } = query.data;
  const label = `Rows of ${step}`;
  if (changes && !rowCount(grid)) return <Empty icon={Equal} title="A run would change no row" />;
  if (changes)
    return (
      <DataGrid
        label={label}
        grid={grid}
        toneOfRow={(row) => TONES[grid.columns[0]?.cells[row] ?? ""]}
      />
    );
  return (
    <DataGrid
      label={label}
      grid={grid}
      head={{
        height: statistics.isShown ? 84 : 42,
        minWidth: 132,
        render: (column) => (
          <ColumnHead
            editing={editing}
            step={step}
            column={column}
            statistics={statistics.found?.find((each) => each.column === column.name)}
          />
        ),
      }}
    />
  );
}

function Columns({ editing, preview: { step } }: Props) {
  const { data, error } = useQuery(columnsQuery(editing, step));
  if (!data) return error ? <Problems error={error} isBanner /> : <Loading />;
  return (
    <div className="scroll">
      <table className="table" aria-label="Columns">
        <thead>
          <tr>
            <th>Column</th>
            <th>Type</th>
            <th>Comes from</th>
          </tr>
        </thead>
        <tbody>
          {data.map(({ column, type, sources }) => (
            <tr key={column}>
              <td>{column}</td>
              <td className="mono muted">{type.toLowerCase()}</td>
              <td className="rest">{sources.join(", ")}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Sql({ editing, preview: { step } }: Props) {
  const { key, request } = aboutStep(editing, step);
  const { data, error } = useQuery({
    queryKey: [...key, "sql"],
    queryFn: ({ signal }) => call(api.POST("/api/flows/{flow}/sql", request(signal))),
  });
  if (!data) return error ? <Problems error={error} isBanner /> : <Loading />;
  return <CodeEditor label="SQL" language="sql" size="page" value={data} />;
}
