import { Pencil, Plus } from "lucide-react";
import { switchEnvironment } from "../api/client";
import { useProject } from "../api/queries";
import { Button } from "../ui/Button";
import { Badge } from "../ui/Status";
import type { Listed } from "./requests";
import type { Targeting } from "./TargetDialog";

type Props = { listed: Listed; onEdit: (targeting: Targeting) => void };

export function Environments({ listed, onEdit }: Props) {
  const current = useProject().data?.environment;
  return (
    <section aria-label="Environments">
      <div className="bar">
        <h2 className="spacer">Environments</h2>
        <Button icon={Plus} onClick={() => onEdit({})}>
          New environment
        </Button>
      </div>
      <table className="table">
        <thead>
          <tr>
            <th>Name</th>
            <th>Runs on</th>
            <th className="rest">Catalog</th>
            <th aria-label="Actions" />
          </tr>
        </thead>
        <tbody>
          {listed.environments.map(({ name, target, catalog }, at) => (
            <tr key={name}>
              <td>
                <div className="row">
                  <strong className="cut">{name}</strong>
                  {at === 0 && <Badge tone="plain">Default</Badge>}
                </div>
              </td>
              <td>{target ?? "This machine"}</td>
              <td className="rest muted">{catalog ?? (target ? "The connection's" : "main")}</td>
              <td>
                <div className="row actions">
                  {name !== current && (
                    <Button
                      look="quiet"
                      label={`Switch to ${name}`}
                      onClick={() => switchEnvironment(name)}
                    >
                      Switch to
                    </Button>
                  )}
                  <Button
                    icon={Pencil}
                    label={`Edit the environment ${name}`}
                    onClick={() => onEdit({ environment: name, target })}
                  />
                </div>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
