import { Plus, Waypoints, Workflow } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import { useProject } from "../api/queries";
import type { Kind } from "../api/types";
import { addressOf, createFile, type DocumentId } from "../documents/documents";
import { Labelled } from "../forms/Fields";
import { usePreference } from "../preferences";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";

export const nounOf = (kind: Kind) => kind.slice(0, -1);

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

type NewProps = { kind: Kind; text?: string; onClose: () => void };

export function NewFileDialog({ kind, text, onClose }: NewProps) {
  const [name, setName] = useState("");
  const [, navigate] = useLocation();
  const create = async () => {
    const id: DocumentId = `${kind}/${name.trim().replaceAll("/", "_")}`;
    await createFile(id, text);
    navigate(addressOf(id));
  };
  return (
    <Dialog title={`New ${nounOf(kind)}`} action="Create" onAction={create} onClose={onClose}>
      <Labelled label="Name" help={`It becomes a file in the project's folder ${kind}.`}>
        <input
          className="input"
          aria-label="Name"
          required
          value={name}
          onChange={(e) => setName(e.target.value)}
        />
      </Labelled>
    </Dialog>
  );
}
