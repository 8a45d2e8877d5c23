import { CircleCheck, TriangleAlert } from "lucide-react";
import type { Problem } from "../api/types";
import { startsWith } from "../forms/schema";
import { Empty } from "../ui/Empty";
import { marked, sentence } from "../ui/Problems";
import { Badge } from "../ui/Status";
import type { Editing } from "./useEditing";

/** A new file's lack of nodes is no news. */
export const worthTelling = (editing: Editing, problems: Problem[]) =>
  editing.nodes.length || !editing.document.isYaml ? problems : [];

export const ProblemCount = ({ problems }: { problems: Problem[] }) =>
  problems.length > 0 && <Badge tone="warning">{problems.length}</Badge>;

export function ProblemList({ editing, problems }: { editing: Editing; problems: Problem[] }) {
  if (!problems.length) return <Empty icon={CircleCheck} title="No problems" />;
  return (
    <div className="scroll problem-list">
      {problems.map((problem, at) => {
        const isHere = problem.place.startsWith(`${editing.id}.`);
        const node = editing.nodes.findLast(({ path }) => isHere && startsWith(problem.keys, path));
        const keys = problem.keys.slice(node ? node.path.length - 1 : 0);
        return (
          <button
            key={at}
            type="button"
            className="item"
            onClick={() => node && editing.select(node.path)}
          >
            <TriangleAlert />
            <span className="spacer">
              <strong>{keys.join(" › ")}</strong> {marked(sentence(problem))}
            </span>
            <code className="muted">{problem.place}</code>
          </button>
        );
      })}
    </div>
  );
}
