import { useState } from "react";
import { useLocation } from "wouter";
import type { Kind } from "../api/types";
import {
  addressOf,
  createFile,
  type DocumentId,
  partsOf,
  renameFile,
} from "../documents/documents";
import { Labelled } from "../forms/Fields";
import { Dialog } from "../ui/Dialog";

export const nounOf = (kind: Kind) => kind.slice(0, -1);

type NewProps = { kind: Kind; text?: string; onClose: () => void };

export function NewFileDialog({ kind, text, onClose }: NewProps) {
  return (
    <NameDialog
      title={`New ${nounOf(kind)}`}
      action="Create"
      help={`It becomes a file in the project's folder ${kind}.`}
      onName={(name) => createFile(`${kind}/${name}`, text).then(() => `${kind}/${name}` as const)}
      onClose={onClose}
    />
  );
}

export function RenameDialog({ id, onClose }: { id: DocumentId; onClose: () => void }) {
  const { name } = partsOf(id);
  return (
    <NameDialog
      title={`Rename ${name}`}
      action="Save and rename"
      help="The pipelines and flows that call it follow. Past runs keep the old name."
      first={name}
      onName={async (next) => (next === name ? id : renameFile(id, next))}
      onClose={onClose}
    />
  );
}

type NameProps = {
  title: string;
  action: string;
  help: string;
  first?: string;
  /** Gives the file to open. */
  onName: (name: string) => Promise<DocumentId>;
  onClose: () => void;
};

function NameDialog({ help, first = "", onName, ...dialog }: NameProps) {
  const [name, setName] = useState(first);
  const [, navigate] = useLocation();
  const act = async () => navigate(addressOf(await onName(name.trim().replaceAll("/", "_"))));
  return (
    <Dialog {...dialog} onAction={act}>
      <Labelled label="Name" help={help}>
        <input
          className="input"
          aria-label="Name"
          required
          value={name}
          onFocus={(event) => event.target.select()}
          onChange={(event) => setName(event.target.value)}
        />
      </Labelled>
    </Dialog>
  );
}
