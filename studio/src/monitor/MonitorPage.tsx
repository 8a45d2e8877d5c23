import { Route, Switch, useLocation } from "wouter";
import { useSessions } from "../api/queries";
import { Badge } from "../ui/Status";
import { Tabs } from "../ui/Tabs";
import "./monitor.css";
import { RunFilters } from "./RunFilters";
import { RunList } from "./RunList";
import { RunPage } from "./RunPage";
import { Sessions } from "./Sessions";

const TABS = ["Runs", "Debug sessions"] as const;

export function MonitorPage() {
  return (
    <main className="fill monitor">
      <Switch>
        <Route path="/runs/:id">{({ id }) => <RunPage key={id} id={id} />}</Route>
        <Route>
          <Overview />
        </Route>
      </Switch>
    </main>
  );
}

function Overview() {
  const [location, navigate] = useLocation();
  const isOfRuns = location !== "/sessions";
  const count = useSessions().data?.length;
  return (
    <>
      <div className="bar">
        <Tabs
          tabs={TABS}
          chosen={isOfRuns ? "Runs" : "Debug sessions"}
          onChoose={(tab) => navigate(tab === "Runs" ? "/" : "/sessions")}
          notes={{ "Debug sessions": !!count && <Badge tone="running">{count}</Badge> }}
        />
        <span className="spacer" />
        {isOfRuns && <RunFilters />}
      </div>
      {isOfRuns ? <RunList /> : <Sessions />}
    </>
  );
}
