import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Columns3, Files, Milestone, Rows3 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, call } from "../api/client";
import { DataGrid, rowCount } from "../grid/DataGrid";
import { Button } from "../ui/Button";
import { Empty, Loading } from "../ui/Empty";
import { Problems } from "../ui/Problems";
import { counted, moment, number } from "../ui/wording";
import { columnsQuery, dataQuery, type Entry, partsOf } from "./catalog";

const VERSIONS_A_PAGE = 100;

// What a commit did, by Delta's names for it.
const METRICS = {
  numTargetRowsInserted: "inserted",
  numTargetRowsUpdated: "updated",
  numTargetRowsDeleted: "deleted",
  numUpdatedRows: "updated",
  numDeletedRows: "deleted",
};

type Props = { entry: Entry };

export function Columns({ entry }: Props) {
  const { data, error } = useQuery(columnsQuery(entry));
  if (error || !data) return <Awaited error={error} />;
  if (!data.length)
    return (
      <Empty icon={Columns3} title="No columns yet">
        It gets those of the first files that are loaded into it.
      </Empty>
    );
  return (
    <Listing label="Columns" heads={["Column", "Type", "Comment"]}>
      {data.map(({ column, type, comment }) => (
        <tr key={column}>
          <td>{column}</td>
          <td className="mono muted">{type}</td>
          <td>{comment}</td>
        </tr>
      ))}
    </Listing>
  );
}

export function Rows({ entry }: Props) {
  const { data, error } = useQuery(
    dataQuery(["rows", entry], (signal) =>
      call(api.GET("/api/data/rows", { params: { query: partsOf(entry) }, signal })),
    ),
  );
  if (error || !data) return <Awaited error={error} />;
  if (!rowCount(data)) return <Empty icon={Rows3} title="No rows" />;
  const count = counted(rowCount(data), "row");
  return (
    <>
      <DataGrid label="Rows" grid={data} />
      <p className="data-foot">{data.is_cut ? `The first ${count}` : count}</p>
    </>
  );
}

export function History({ entry }: Props) {
  const [limit, setLimit] = useState(VERSIONS_A_PAGE);
  const query = { ...partsOf(entry), limit };
  const { data, error, isPlaceholderData } = useQuery({
    ...dataQuery(["history", query], (signal) =>
      call(api.GET("/api/data/history", { params: { query }, signal })),
    ),
    placeholderData: keepPreviousData,
  });
  if (error || !data) return <Awaited error={error} />;
  return (
    <>
      <Listing label="History" heads={["Version", "Time", "Operation", "Rows"]}>
        {data.map(({ version, time, operation, metrics }) => (
          <tr key={version}>
            <td>{version}</td>
            <td>{moment(time)}</td>
            <td>{operation}</td>
            <td className="muted">{summary(metrics)}</td>
          </tr>
        ))}
      </Listing>
      {(data.length === limit || isPlaceholderData) && (
        <div className="data-foot">
          <Button disabled={isPlaceholderData} onClick={() => setLimit(limit + VERSIONS_A_PAGE)}>
            Show older versions
          </Button>
        </div>
      )}
    </>
  );
}

function summary(metrics: Record<string, string | null>): string {
  const known = Object.entries(METRICS).filter(([key]) => metrics[key]);
  const told = known.length ? known : [["numOutputRows", "written"] as const];
  return told
    .flatMap(([key, verb]) =>
      Number(metrics[key]) ? `${number(Number(metrics[key]))} ${verb}` : [],
    )
    .join(", ");
}

const useSources = (entry: Entry) =>
  useQuery(
    dataQuery(["sources", entry], (signal) =>
      call(api.GET("/api/data/sources", { params: { query: partsOf(entry) }, signal })),
    ),
  );

export function LoadedFiles({ entry }: Props) {
  const { data, error } = useSources(entry);
  if (error || !data) return <Awaited error={error} />;
  const { files, file_count: count } = data;
  if (!count)
    return (
      <Empty icon={Files} title="No loaded files">
        A bulk load notes each file here, so that it is loaded only once.
      </Empty>
    );
  return (
    <>
      <Listing label="Loaded files" heads={["Modified", "Bytes", "File"]}>
        {files.map(({ file, size, modified }) => (
          <tr key={file}>
            <td>{moment(modified)}</td>
            <td>{number(size)}</td>
            <td className="mono">{file}</td>
          </tr>
        ))}
      </Listing>
      <p className="data-foot">
        {count > files.length && `The newest ${number(files.length)} of `}
        {counted(count, "file")}
      </p>
    </>
  );
}

export function Watermarks({ entry }: Props) {
  const { data, error } = useSources(entry);
  if (error || !data) return <Awaited error={error} />;
  if (!data.watermarks.length)
    return (
      <Empty icon={Milestone} title="No watermarks">
        A copy with a watermark notes here how far it has read its source.
      </Empty>
    );
  return (
    <Listing label="Watermarks" heads={["Source", "Column", "Read up to"]}>
      {data.watermarks.map(({ source, column, watermark }) => (
        <tr key={source}>
          <td>{source}</td>
          <td>{column}</td>
          <td className="mono">{watermark ?? <span className="muted">Nothing yet</span>}</td>
        </tr>
      ))}
    </Listing>
  );
}

const Awaited = ({ error }: { error: unknown }) =>
  error ? <Problems error={error} isBanner /> : <Loading />;

function Listing(props: { label: string; heads: string[]; children: ReactNode }) {
  return (
    <div className="scroll">
      <table className="table listing" aria-label={props.label}>
        <thead>
          <tr>
            {props.heads.map((head) => (
              <th key={head}>{head}</th>
            ))}
          </tr>
        </thead>
        <tbody>{props.children}</tbody>
      </table>
    </div>
  );
}
