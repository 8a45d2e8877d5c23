import { LoaderCircle, RefreshCw } from "lucide-react";
import { Failure } from "../api/client";
import { DataGrid, rowCount } from "../grid/DataGrid";
import { Button } from "../ui/Button";
import { Loading } from "../ui/Empty";
import { Problems } from "../ui/Problems";
import { counted } from "../ui/wording";
import type { Sample } from "./lookups";

export function SampleView({ sample }: { sample: Sample }) {
  const { data, error, isFetching } = sample;
  const grid = data?.grid;
  const failed = error ?? (data?.problems.length ? new Failure(data.problems) : null);
  const files = data && `${data.has_more_files ? "the first " : ""}${counted(data.files, "file")}`;
  return (
    <section className="sample" aria-label="Sample" aria-busy={isFetching}>
      <div className="row">
        <span className="field-help spacer cut">
          {grid &&
            `${grid.is_cut ? "The first" : "All"} ${counted(rowCount(grid), "row")} of ${files}, as they are read`}
        </span>
        <Button
          icon={isFetching ? LoaderCircle : RefreshCw}
          label="Read the sample again"
          isBusy={isFetching}
          onClick={() => void sample.refetch()}
        />
      </div>
      <div className="sample-frame">
        {grid?.columns.length ? (
          <DataGrid grid={grid} label="Sample rows" />
        ) : failed ? (
          <div className="scroll">
            <Problems error={failed} />
          </div>
        ) : data ? (
          <p className="empty">{data.why_not ?? "These files have no rows."}</p>
        ) : (
          <Loading />
        )}
      </div>
      {data?.notes.map((note) => (
        <p key={note} className="field-help">
          {note}
        </p>
      ))}
    </section>
  );
}
