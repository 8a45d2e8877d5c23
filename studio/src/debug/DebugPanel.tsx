import { Bug, X } from "lucide-react";
import { useEffect, useState } from "react";
import { isActive } from "../api/queries";
import { ProblemCount, ProblemList, worthTelling } from "../author/ProblemList";
import type { Editing } from "../author/useEditing";
import { NodeSample, useReadsFiles } from "../transfer/NodeSample";
import { Button } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { Problems } from "../ui/Problems";
import { ModeBadge, StatusBadge } from "../ui/Status";
import { Tabs } from "../ui/Tabs";
import { Changes } from "./Changes";
import { Console } from "./Console";
import { Output } from "./Output";
import { paramTexts } from "./Parameters";
import { nodeNameOf } from "./progress";
import type { Debugging } from "./useDebugging";

const TABS = ["Output", "Changes", "Console", "Problems", "Sample"] as const;

export function DebugPanel({ editing, debugging }: { editing: Editing; debugging: Debugging }) {
  const { run, pause, refusal } = debugging;
  const [chosen, setTab] = useState<(typeof TABS)[number]>();
  const tabs = useReadsFiles(editing.node) ? TABS : TABS.slice(0, -1);
  const tab = tabs.find((each) => each === (chosen ?? (run ? "Output" : "Sample"))) ?? "Output";
  useEffect(() => setTab((own) => (own === "Sample" ? undefined : own)), [run?.id]);
  const problems = worthTelling(editing, editing.document.problems);
  const show = (activity: string) => {
    const node = editing.nodes.find(({ name }) => name === nodeNameOf(activity));
    if (node) editing.select(node.path);
  };
  const content = () => {
    if (tab === "Problems") return <ProblemList editing={editing} problems={problems} />;
    if (tab === "Sample" && editing.node)
      return <NodeSample editing={editing} node={editing.node} />;
    if (!run)
      return (
        <Empty icon={Bug} title="No debug run yet">
          Debug runs the canvas as it stands, on clones of your tables. To pause before an activity,
          select it and click its red circle.
        </Empty>
      );
    if (tab === "Changes") return <Changes run={run} />;
    if (tab === "Console") return <Console run={run} />;
    return <Output key={run.id} run={run} node={editing.node?.name} onChoose={show} />;
  };
  return (
    <>
      <div className="bar compact">
        <Tabs
          tabs={tabs}
          chosen={tab}
          onChoose={setTab}
          notes={{ Problems: <ProblemCount problems={problems} /> }}
        />
        <code className="spacer cut muted run-params" title="The run's parameters">
          {run && paramTexts(run.params).join(", ")}
        </code>
        {run && (
          <div className="row" role="status" aria-label="Run">
            <span className="cut muted">
              {pause && `${pause.error ? "Failed at" : "Before"} ${pause.name}`}
            </span>
            <StatusBadge status={run.status} />
            {!isActive(run.status) && <ModeBadge mode={run.mode} />}
          </div>
        )}
        {run && !isActive(run.status) && (
          <Button icon={X} label="Clear this run" onClick={debugging.clear} />
        )}
      </div>
      <div className="refusal">
        <Problems error={refusal} isBanner />
      </div>
      {content()}
    </>
  );
}
