import { useQuery } from "@tanstack/react-query";
import { Cpu, SlidersHorizontal } from "lucide-react";
import { useState } from "react";
import { api, call } from "../api/client";
import { refresh, useForms, useSessions } from "../api/queries";
import type { Editing } from "../author/useEditing";
import { Parameters } from "../debug/Parameters";
import { drafts } from "../documents/documents";
import { Fields } from "../forms/Fields";
import { LocalForm } from "../forms/LocalForm";
import { asMap, type Schema, type Values } from "../forms/schema";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Problems } from "../ui/Problems";
import { counted, duration, number } from "../ui/wording";

const SESSION = { params: { path: { name: "default" } } };
const SAMPLING: Schema = {
  properties: {
    rows: { type: "integer", title: "At most so many rows", "x-main": true },
    sample: {
      type: "string",
      title: "A sample in its place",
      description: "A file, a folder or a table.",
      "x-main": true,
    },
  },
};

export function FlowControls({ editing }: { editing: Editing }) {
  const [dialog, setDialog] = useState<"settings" | "session">();
  const session = useSessions().data?.find((each) => each.name === "default");
  const close = () => setDialog(undefined);
  return (
    <>
      <Button icon={Cpu} look="quiet" onClick={() => setDialog("session")}>
        {session ? `Session on · ${counted(session.cores, "core")}` : "No session"}
      </Button>
      <Button icon={SlidersHorizontal} onClick={() => setDialog("settings")}>
        Debug settings
      </Button>
      {dialog === "settings" && <DebugSettings editing={editing} onClose={close} />}
      {dialog === "session" && !session && <StartSession onClose={close} />}
      {dialog === "session" && session && (
        <Dialog
          title="Debug session"
          action="Stop it"
          onAction={() =>
            call(api.DELETE("/api/sessions/{name}", SESSION)).then(() => refresh("sessions"))
          }
          onClose={close}
        >
          <p>
            It has {counted(session.cores, "core")} and {number(session.memory_mb)} MB. It has been
            idle for {duration(session.idle_seconds)}, and ends after{" "}
            {duration(session.ttl_seconds)}.
          </p>
        </Dialog>
      )}
    </>
  );
}

function StartSession({ onClose }: { onClose: () => void }) {
  const [compute, setCompute] = useState<Values>({});
  const start = () => call(api.PUT("/api/sessions/{name}", { ...SESSION, body: compute }));
  return (
    <Dialog
      title="Debug session"
      action="Start it"
      onAction={() => start().then(() => refresh("sessions"))}
      onClose={onClose}
    >
      <p className="muted">
        Previews work without one. A session keeps the results of joins and aggregates, so that the
        steps behind them show at once.
      </p>
      <LocalForm setValues={setCompute}>
        <Fields schema={useForms()?.compute ?? {}} path={[]} value={compute} />
      </LocalForm>
    </Dialog>
  );
}

function DebugSettings({ editing, onClose }: { editing: Editing; onClose: () => void }) {
  const sources = editing.nodes.filter((node) => node.type === "source");
  const send = (changed: Record<string, Values>) =>
    call(
      api.POST("/api/flows/{flow}/sampling", {
        params: { path: { flow: editing.name } },
        body: { sources: changed, drafts: drafts() },
      }),
    );
  const stored = useQuery({
    queryKey: ["sampling", editing.id],
    queryFn: () => send({}),
    gcTime: 0,
  });
  const [edited, setEdited] = useState<Values>();
  const values: Values = edited ?? stored.data ?? {};
  const apply = async () => {
    await send(Object.fromEntries(sources.map(({ name }) => [name, asMap(values[name])])));
    refresh("step");
  };
  return (
    <Dialog
      title="Debug settings"
      action="Apply"
      onAction={() => edited && apply()}
      onClose={onClose}
    >
      <p className="muted">
        Parameters are for previews. Samples are for debug runs too, and never for a real run.
      </p>
      <Parameters id={editing.id} />
      <Problems error={stored.error} />
      <LocalForm
        setValues={(next) =>
          setEdited((own) => (typeof next === "function" ? next(own ?? values) : next))
        }
      >
        {stored.data &&
          sources.map(({ name }) => (
            <fieldset key={name} className="field-group">
              <legend>Source {name}</legend>
              <Fields schema={SAMPLING} path={[name]} value={withoutNulls(values[name])} />
            </fieldset>
          ))}
      </LocalForm>
    </Dialog>
  );
}

const withoutNulls = (values: unknown) =>
  Object.fromEntries(Object.entries(asMap(values)).filter(([, value]) => value !== null));
