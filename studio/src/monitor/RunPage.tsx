import { ChevronRight, Hourglass, ListX } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { isActive } from "../api/queries";
import type { Run } from "../api/types";
import { Changes } from "../debug/Changes";
import { Console } from "../debug/Console";
import { Details } from "../debug/Output";
import { paramTexts } from "../debug/Parameters";
import { culpritAmong, pauseOf } from "../debug/progress";
import { Empty, Loading } from "../ui/Empty";
import { Pane } from "../ui/Pane";
import { Notice, Problems } from "../ui/Problems";
import { ModeBadge, StatusBadge, StatusIcon } from "../ui/Status";
import { Tabs } from "../ui/Tabs";
import { duration, moment } from "../ui/wording";
import { RunActions } from "./RunActions";
import { secondsOf, useWatchedRun, writesForReal } from "./runs";
import { Timeline } from "./Timeline";

const TABS = ["Timeline", "Changes", "Console"] as const;

export function RunPage({ id }: { id: string }) {
  const { data: run, error, dataUpdatedAt } = useWatchedRun(id);
  return (
    <>
      <div className="bar run-head">
        <Link href="/">Runs</Link>
        <ChevronRight className="muted" />
        <h1 className="cut">{run?.pipeline ?? id}</h1>
        {run && (
          <>
            <div className="row spacer" role="status" aria-label="Run">
              <StatusBadge status={run.status} />
              <ModeBadge mode={run.mode} />
            </div>
            <RunActions run={run} />
          </>
        )}
      </div>
      <Problems error={error} isBanner />
      {run && <Facts run={run} now={dataUpdatedAt} />}
      {run ? <Work run={run} /> : !error && <Loading />}
    </>
  );
}

function Facts({ run, now }: { run: Run; now: number }) {
  const pause = pauseOf(run);
  const params = paramTexts(run.params);
  const facts = {
    Started: moment(run.started),
    Duration: duration(secondsOf(run, now)),
    Environment: run.environment,
    Run: <code>{run.id}</code>,
    Parameters: params.length ? params.map((text) => <code key={text}>{text}</code>) : "None",
  };
  return (
    <div className="run-facts">
      <dl>
        {Object.entries(facts).map(([title, value]) => (
          <div key={title}>
            <dt>{title}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      {run.error && (
        <Notice tone="failed" isBanner>
          {run.error}
        </Notice>
      )}
      {pause && (
        <Notice tone="warning" isBanner>
          Paused {pause.error ? "at the failure of" : "before"} {pause.name}.{" "}
          {run.is_steerable ? "Open it on the canvas to go on." : "Go on where it was started."}
        </Notice>
      )}
    </div>
  );
}

function Work({ run }: { run: Run }) {
  const [tab, setTab] = useState<(typeof TABS)[number]>("Timeline");
  if (run.mode !== "debug") return <Activities run={run} />;
  return (
    <>
      <div className="bar compact">
        <Tabs tabs={TABS} chosen={tab} onChoose={setTab} />
      </div>
      {tab === "Timeline" && <Activities run={run} />}
      {tab === "Changes" && <Changes run={run} />}
      {tab === "Console" && <Console run={run} />}
    </>
  );
}

function Activities({ run }: { run: Run }) {
  const [clicked, setClicked] = useState<string>();
  const all = run.activities;
  const chosen =
    all.find((each) => each.name === clicked) ?? pauseOf(run) ?? culpritAmong(all, run) ?? all[0];
  if (!chosen && !isActive(run.status)) return <Empty icon={ListX} title="No activity ran" />;
  if (!chosen)
    return (
      <Empty icon={Hourglass} title="No activity has started yet">
        {writesForReal(run) && "A run waits for the earlier ones of its pipeline to end."}
      </Empty>
    );
  return (
    <div className="fill">
      <Timeline run={run} chosen={chosen.name} onChoose={setClicked} />
      <Pane name="Activity" side="bottom" size="36vh">
        <div className="row activity-head">
          <StatusIcon status={chosen.status} />
          <h2 className="cut">{chosen.name}</h2>
          <span className="cut muted">
            {[chosen.type, chosen.item, chosen.started && moment(chosen.started)]
              .filter(Boolean)
              .join(" · ")}
          </span>
        </div>
        <Details run={run} activity={chosen} />
      </Pane>
    </div>
  );
}
