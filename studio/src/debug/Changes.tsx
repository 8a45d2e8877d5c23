import { useQuery } from "@tanstack/react-query";
import { Equal, Hourglass, Zap } from "lucide-react";
import { api, call } from "../api/client";
import type { Run, Schemas } from "../api/types";
import { Empty, Loading } from "../ui/Empty";
import { Notice, Problems } from "../ui/Problems";
import { Badge } from "../ui/Status";
import { number } from "../ui/wording";
import "./debug.css";
import { nodeNameOf, pauseOf } from "./progress";

type Table = Schemas["TableChanges"];

/** What a debug run has done to the tables of its sandbox. */
export function Changes({ run }: { run: Run }) {
  const pause = pauseOf(run);
  const { data, error, isPending } = useQuery({
    queryKey: ["changes", run.id, run.status, run.ended, pause?.name, pause?.attempts],
    queryFn: () => call(api.GET("/api/runs/{run}/changes", { params: { path: { run: run.id } } })),
    enabled: run.mode === "debug" && run.status !== "running",
  });
  if (run.mode !== "debug")
    return (
      <Empty icon={Zap} title="This run has no sandbox">
        It wrote the real tables. Their history is on the page Data.
      </Empty>
    );
  if (run.status === "running")
    return <Empty icon={Hourglass} title="Shown at a pause, and at the end" />;
  if (error) return <Problems error={error} isBanner />;
  if (isPending) return <Loading />;
  if (!data)
    return <Empty icon={Hourglass} title="The run did not get as far as comparing its tables" />;
  const others = [
    ...data.views.map((view) => `View ${view}`),
    ...data.files.map((file) => `File ${file}`),
  ];
  const held = new Set(run.activities.flatMap((e) => (e.is_withheld ? [nodeNameOf(e.name)] : [])));
  if (!data.tables.length && !others.length && !held.size)
    return <Empty icon={Equal} title="Nothing has changed" />;
  return (
    <div className="scroll padded stack changes">
      {held.size > 0 && (
        <Notice tone="sandbox">
          Not done in the sandbox: {[...held].join(", ")}. The output says what a real run would do.
        </Notice>
      )}
      {data.tables.map((table) => (
        <TableChanges key={`${table.connection}/${table.table}`} table={table} />
      ))}
      {others.map((text) => (
        <code key={text}>{text}</code>
      ))}
    </div>
  );
}

function TableChanges({ table }: { table: Table }) {
  const samples = table.samples ?? [];
  const columns = [
    ...new Set(samples.flatMap((each) => Object.keys({ ...each.after, ...each.before }))),
  ];
  const added = table.status === "created" ? [] : (table.new_columns ?? []);
  const total = (table.inserted ?? 0) + (table.updated ?? 0) + (table.deleted ?? 0);
  const notes = Object.entries({
    New: added,
    Dropped: table.dropped_columns,
    Retyped: table.retyped_columns,
  });
  return (
    <section className="stack" aria-label={table.table}>
      <div className="row">
        <h2 className="cut">{table.table}</h2>
        {table.status !== "changed" && <Badge tone="plain">{table.status}</Badge>}
        {(["inserted", "updated", "deleted"] as const).map(
          (verb) =>
            !!table[verb] && (
              <Badge key={verb} tone={verb}>{`${number(table[verb])} ${verb}`}</Badge>
            ),
        )}
        {0 < samples.length && samples.length < total && (
          <span className="muted">{samples.length} of them shown</span>
        )}
        {notes.map(
          ([title, names]) =>
            !!names?.length && (
              <span
                key={title}
                className="cut muted"
              >{`${title} columns: ${names.join(", ")}`}</span>
            ),
        )}
      </div>
      {table.error && <Notice tone="warning">{table.error}</Notice>}
      {samples.length > 0 && (
        <div className="samples">
          <table className="table">
            <thead>
              <tr>
                <td />
                {columns.map((name) => (
                  <th key={name}>{name}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {samples.map(({ change, before, after }, at) => (
                <tr key={at} data-tone={change}>
                  <td className="toned">{change}</td>
                  {columns.map((name) => {
                    const [old, now] = [before?.[name] ?? null, after?.[name] ?? null];
                    return before && after && old !== now ? (
                      <td key={name} className="changed">
                        <del>{shown(old)}</del> <ins>{shown(now)}</ins>
                      </td>
                    ) : (
                      <td key={name}>{shown(after ? now : old)}</td>
                    );
                  })}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
    </section>
  );
}

const shown = (cell: unknown) => (cell === null ? <i className="muted">NULL</i> : String(cell));
