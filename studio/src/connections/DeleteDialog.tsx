import { useState } from "react";
import { api, call } from "../api/client";
import { useProject } from "../api/queries";
import { Dialog } from "../ui/Dialog";
import { type Head, written } from "./requests";

type Props = { head: Head; version: string; onClose: () => void };

export function DeleteDialog({ head, version, onClose }: Props) {
  const environment = useProject().data?.environment ?? "";
  const [isOverrideOnly, setOverrideOnly] = useState(false);
  const remove = () => {
    const scope = isOverrideOnly ? "environment" : "project";
    const query = { name: head.name, version, scope } as const;
    return written(call(api.DELETE("/api/connections", { params: { query } })));
  };
  const overrides = head.own_in.length
    ? `, with its overrides in ${head.own_in.join(" and ")}`
    : "";
  const from = head.is_shared ? `all environments${overrides}` : environment;
  return (
    <Dialog
      title={`Delete ${head.name}?`}
      action="Delete"
      isDangerous
      onAction={remove}
      onClose={onClose}
    >
      <p>
        {isOverrideOnly
          ? `From then on, ${environment} uses the settings that the environments share.`
          : `It is removed from ${from}. Pipelines and flows that use it will fail.`}{" "}
        Its secrets stay in .env.
      </p>
      {head.is_shared && head.own_in.includes(environment) && (
        <label className="row field-label">
          <input
            type="checkbox"
            checked={isOverrideOnly}
            onChange={({ target }) => setOverrideOnly(target.checked)}
          />
          Delete only what {environment} overrides
        </label>
      )}
    </Dialog>
  );
}
