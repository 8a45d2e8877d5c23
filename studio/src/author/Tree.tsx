import { Plus, Waypoints, Workflow } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { useProject } from "../api/queries";
import type { Kind } from "../api/types";
import { addressOf, type DocumentId } from "../documents/documents";
import { usePreference } from "../preferences";
import { Button } from "../ui/Button";
import { NewFileDialog, nounOf } from "./FileDialogs";

export function Tree({ current }: { current?: DocumentId }) {
  const project = useProject().data;
  const [adding, setAdding] = useState<Kind>();
  return (
    <nav className="tree" aria-label="Files">
      {(["pipelines", "flows"] as const).map((kind) => (
        <div key={kind}>
          <div className="row heading">
            <h3 className="spacer">{kind}</h3>
            <Button icon={Plus} label={`New ${nounOf(kind)}`} onClick={() => setAdding(kind)} />
          </div>
          {Object.keys(project?.[kind] ?? {}).map((name) => (
            <File key={name} kind={kind} name={name} current={current} />
          ))}
        </div>
      ))}
      {adding && <NewFileDialog kind={adding} onClose={() => setAdding(undefined)} />}
    </nav>
  );
}

function File({ kind, name, current }: { kind: Kind; name: string; current?: DocumentId }) {
  const id: DocumentId = `${kind}/${name}`;
  const [draft] = usePreference(`draft/${id}`, null);
  return (
    <Link className="item" href={addressOf(id)} aria-current={id === current}>
      {kind === "flows" ? <Waypoints /> : <Workflow />}
      <span className="spacer cut">{name}</span>
      {draft && <span className="unsaved" title="Unsaved" />}
    </Link>
  );
}
