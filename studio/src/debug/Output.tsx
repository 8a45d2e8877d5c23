import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { memo, useState } from "react";
import { stringify } from "yaml";
import { api, call } from "../api/client";
import type { Activity, Run } from "../api/types";
import { CodeEditor } from "../code/CodeEditor";
import { Loading } from "../ui/Empty";
import { Notice, Problems } from "../ui/Problems";
import { StatusIcon } from "../ui/Status";
import { Tabs } from "../ui/Tabs";
import { useSteady } from "../ui/useSteady";
import { duration, number } from "../ui/wording";
import "./debug.css";
import { culpritAmong, nodeNameOf, pauseOf } from "./progress";

const MAX_LISTED = 500;
const PARTS = ["Input", "Output", "SQL", "Log"] as const;

type Props = { run: Run; node?: string; onChoose?: (activity: string) => void };

/** A run's activities, and all about one: the one that was clicked, or else that of `node`. */
export function Output({ run, node, onChoose }: Props) {
  const [clicked, setClicked] = useState<{ name: string; during?: string }>();
  const all = run.activities;
  const pause = pauseOf(run);
  const choose = useSteady(({ name }: Activity) => {
    setClicked({ name, during: pause?.name });
    onChoose?.(name);
  });
  const own = all.filter((each) => nodeNameOf(each.name) === node);
  const among = own.length ? own : all;
  const chosen =
    among.find((each) => each.name === clicked?.name && clicked.during === pause?.name) ??
    among.find((each) => each === pause) ??
    culpritAmong(among, run) ??
    among[0];
  if (!chosen)
    return run.error ? (
      <Notice tone="failed" isBanner>
        {run.error}
      </Notice>
    ) : (
      <Loading />
    );

  const listed = all.filter((each, at) => at < MAX_LISTED || each === chosen || each.error);
  return (
    <div className="beside">
      <div className="activities">
        <table className="table" aria-label="Activities">
          <tbody>
            {listed.slice(0, 2 * MAX_LISTED).map((each) => (
              <Row key={each.name} activity={each} isChosen={each === chosen} onChoose={choose} />
            ))}
          </tbody>
        </table>
        {all.length > listed.length && (
          <p className="muted padded">
            And {number(all.length - listed.length)} more, none failed.
          </p>
        )}
      </div>
      <Details run={run} activity={chosen} />
    </div>
  );
}

type RowProps = { activity: Activity; isChosen: boolean; onChoose: (own: Activity) => void };

const Row = memo(({ activity, isChosen, onChoose }: RowProps) => (
  <tr
    className="choice"
    aria-selected={isChosen}
    ref={isChosen ? bringIntoSight : undefined}
    onClick={() => onChoose(activity)}
  >
    <td className="rest">
      <button type="button" className="row">
        <StatusIcon status={activity.error ? "failed" : activity.status} />
        <span className="cut">
          {activity.name} <span className="muted">{activity.item}</span>
        </span>
      </button>
    </td>
    <td className="number">{activity.rows !== null && number(activity.rows)}</td>
    <td className="number muted">{activity.started && duration(activity.seconds)}</td>
  </tr>
));

export function Details({ run, activity }: { run: Run; activity: Activity }) {
  const [chosen, choose] = useState<(typeof PARTS)[number]>();
  const { name, status, attempts, seconds } = activity;
  const { data, error } = useQuery({
    queryKey: ["activity", run.id, name, status, attempts, activity.error, Math.floor(seconds)],
    queryFn: () =>
      call(
        api.GET("/api/runs/{run}/activity", { params: { path: { run: run.id }, query: { name } } }),
      ),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const part = chosen ?? (status === "succeeded" ? "Output" : "Input");
  const texts = {
    Input: () => asYaml(data?.inputs),
    Output: () => asYaml(data?.output),
    SQL: () => data?.sql?.join(";\n\n"),
    Log: () => data?.log?.join("\n"),
  };
  const text = texts[part]();
  return (
    <section className="fill" aria-label={`Details of ${name}`}>
      <div className="bar compact">
        <Tabs tabs={PARTS} chosen={part} onChoose={choose} />
        <span className="spacer" />
        {attempts > 1 && <span className="muted">{attempts} attempts</span>}
      </div>
      <div className="scroll">
        <Problems error={error} isBanner />
        {activity.error && (
          <Notice tone="failed" isBanner>
            {activity.error}
          </Notice>
        )}
        {data?.withheld?.map((each, at) => (
          <Notice key={at} tone="sandbox" isBanner>
            Not done in the sandbox: <code>{each}</code>
          </Notice>
        ))}
        {text ? (
          <CodeEditor
            label={part}
            size="box"
            language={part === "SQL" ? "sql" : part === "Log" ? "text" : "yaml"}
            value={text}
          />
        ) : (
          data && <p className="muted padded">Nothing here.</p>
        )}
      </div>
    </section>
  );
}

const asYaml = (values: object = {}) =>
  Object.keys(values).length ? stringify(values, { lineWidth: 0 }).trimEnd() : "";

const bringIntoSight = (row: HTMLElement | null) => void row?.scrollIntoView({ block: "nearest" });
