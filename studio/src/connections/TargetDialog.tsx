import { useState } from "react";
import { api, call } from "../api/client";
import { useProject } from "../api/queries";
import { Labelled } from "../forms/Fields";
import { Dialog } from "../ui/Dialog";
import { Notice } from "../ui/Problems";
import { type Listed, useConnectionForms, written } from "./requests";

/** What is chosen at first. With no environment, it is a new one. */
export type Targeting = { environment?: string; target?: string | null };

type Props = Targeting & { listed: Listed; onClose: () => void };

export function TargetDialog({ listed, onClose, ...first }: Props) {
  const { environments, connections, version } = listed;
  const current = useProject().data?.environment;
  const types = useConnectionForms().data?.target_types ?? [];
  const find = (name?: string) => environments.find((each) => each.name === name);
  const [chosen, setChosen] = useState(first.environment ?? "");
  const [name, setName] = useState(find("prod") ? "" : "prod");
  const [target, setTarget] = useState(first.target ?? "");
  const [catalog, setCatalog] = useState(find(chosen)?.catalog ?? "");
  const known = connections.filter(({ type }) => types.includes(type)).map(({ name }) => name);
  const targets = new Set([...known, find(chosen)?.target, target].filter((each) => !!each));
  const isTaken = !chosen && !!find(name.trim());
  const save = () => {
    const body = { environment: chosen || name.trim(), target, catalog: catalog.trim(), version };
    return written(call(api.PUT("/api/connections/target", { body })));
  };

  return (
    <Dialog title="Where an environment runs" action="Save" onAction={save} onClose={onClose}>
      <Labelled label="Environment">
        <select
          className="input"
          aria-label="Environment"
          value={chosen}
          onChange={({ target: { value } }) => {
            setChosen(value);
            setCatalog(find(value)?.catalog ?? "");
          }}
        >
          <option value="">A new environment</option>
          {environments.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </Labelled>
      {!chosen && (
        <Labelled label="Name" help={`It starts with the variables of ${current}.`}>
          <input
            className="input"
            aria-label="Name"
            required
            value={name}
            ref={(input) =>
              input?.setCustomValidity(isTaken ? "It exists already. Choose it above." : "")
            }
            onChange={(event) => setName(event.target.value)}
          />
        </Labelled>
      )}
      <Labelled label="Target" help="Where its tables are, and where its SQL and flows run.">
        <select
          className="input"
          aria-label="Target"
          value={target}
          onChange={(event) => setTarget(event.target.value)}
        >
          <option value="">This machine</option>
          {[...targets].map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </Labelled>
      <Labelled
        label="Catalog"
        help="For names that give none. By default the connection's, or main."
      >
        <input
          className="input"
          aria-label="Catalog"
          value={catalog}
          onChange={(event) => setCatalog(event.target.value)}
        />
      </Labelled>
      {target && chosen === environments[0]?.name && !find(chosen)?.target && (
        <Notice tone="warning">
          {chosen} is the default environment, so every run that names no other will write to{" "}
          {target}. Its tables in the folder lakehouse stay there, but are no longer used.
        </Notice>
      )}
    </Dialog>
  );
}
