import { Pencil, PlugZap, Target, Trash2 } from "lucide-react";
import { useForms, useProject } from "../api/queries";
import { Button } from "../ui/Button";
import { Badge } from "../ui/Status";
import { type Head, useConnectionForms, useTrial } from "./requests";
import { TrialResult } from "./TrialResult";

type Props = { head: Head; onEdit: () => void; onDelete: () => void; onTarget: () => void };

export function ConnectionRow({ head, onEdit, onDelete, onTarget }: Props) {
  const { name, type, summary, unset } = head;
  const { environment = "", target } = useProject().data ?? {};
  const title = useForms()?.connections.find((each) => each.type === type)?.title;
  const canBeTarget = useConnectionForms().data?.target_types.includes(type);
  const trial = useTrial(name, "saved");
  return (
    <tbody aria-label={name}>
      <tr>
        <td>
          <div className="row">
            <strong className="cut" title={name}>
              {name}
            </strong>
            {name === target && <Badge tone="running">Target</Badge>}
          </div>
        </td>
        <td>{title}</td>
        <td className="rest muted" title={summary}>
          {summary}
        </td>
        <td>
          <div className="row actions">
            {unset.length > 0 && <Badge tone="warning">Not set: {unset.join(", ")}</Badge>}
            {head.own_in.includes(environment) && (
              <Badge tone="plain">
                {head.is_shared ? "Overridden" : "Only"} in {environment}
              </Badge>
            )}
            {canBeTarget && name !== target && (
              <Button
                icon={Target}
                look="quiet"
                label={`Use ${name} as a target`}
                onClick={onTarget}
              >
                Use as target
              </Button>
            )}
            <Button
              icon={PlugZap}
              look="quiet"
              label={`Test ${name}`}
              isBusy={trial.isBusy}
              onClick={trial.start}
            >
              Test
            </Button>
            <Button icon={Pencil} label={`Edit ${name}`} onClick={onEdit} />
            <Button icon={Trash2} label={`Delete ${name}`} onClick={onDelete} />
          </div>
        </td>
      </tr>
      {(trial.verdict || trial.error) && (
        <tr className="verdict">
          <td colSpan={4}>
            <TrialResult trial={trial} />
          </td>
        </tr>
      )}
    </tbody>
  );
}
