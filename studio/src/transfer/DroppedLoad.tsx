import { useMutation } from "@tanstack/react-query";
import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { useLocation, useRoute } from "wouter";
import { api, call, problemsOf } from "../api/client";
import { refresh, useForms, useProject } from "../api/queries";
import type { Schemas } from "../api/types";
import { addressOf, createFile, type DocumentId, edit, open, save } from "../documents/documents";
import { FormContext } from "../forms/context";
import { asMap, type Values, withValue } from "../forms/schema";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Notice, Problems } from "../ui/Problems";
import { flushTyping } from "../ui/useTyped";
import { DestinationFields } from "./DestinationFields";
import { FormatFields } from "./FormatFields";
import { columnChoices, useSample } from "./lookups";
import { destinationIn, WithColumns } from "./NodeForms";
import { SampleView } from "./SampleView";
import { type Group, Others, Properties, Section } from "./Section";
import { useApplicable } from "./useApplicable";

type Props = {
  title: string;
  uploaded: Schemas["Uploaded"][];
  onLoaded: (outcome: Schemas["Loaded"]) => void;
  onAdded: () => void;
  onClose: () => void;
};

/** The settings of a load of files that have just been uploaded. */
export function DroppedLoad({ title, uploaded, onLoaded, onAdded, onClose }: Props) {
  const paths = [...new Set(uploaded.map(({ path }) => path))];
  const table = uploaded[0]?.table ?? "";
  const [settings, setSettings] = useState<Values>({
    source: paths.length === 1 ? paths[0] : paths,
    to: { table },
  });
  const latest = useRef(settings);
  const applicable = useApplicable("load", {
    path: [],
    settings,
    latest: () => latest.current,
    apply(changes) {
      for (const [path, value] of changes)
        latest.current = asMap(withValue(latest.current, path, value));
      flushSync(() => setSettings(latest.current));
      loading.reset();
    },
  });
  const schema = useForms()?.activities.find(({ type }) => type === "load")?.schema ?? {};
  const group: Group = { schema, path: [], value: settings };
  const to = destinationIn(group);
  const sample = useSample(settings, to.value.merge_schema);

  const running = useRef<AbortController>(undefined);
  useEffect(() => () => running.current?.abort(), []);
  const loading = useMutation({
    async mutationFn() {
      running.current = new AbortController();
      const request = { body: { settings: latest.current }, signal: running.current.signal };
      return call(api.POST("/api/files/load", request));
    },
    onSuccess: () => void refresh("tables"),
  });
  const pipeline = usePipeline(table);
  const adding = useMutation({
    mutationFn: () => flushTyping().then(() => pipeline.add(latest.current)),
    onSuccess: onAdded,
  });
  const form = { change: applicable.change, problems: problemsOf(loading.error) };

  return (
    <Dialog
      title={title}
      width={1100}
      action={loading.isPending ? "Loading…" : "Load now"}
      onAction={async () => onLoaded(await loading.mutateAsync())}
      onClose={onClose}
      footer={
        <>
          <span className="muted spacer cut">
            Saved as {paths.join(", ")}. Load now writes for real.
          </span>
          <Button
            disabled={loading.isPending}
            isBusy={adding.isPending}
            onClick={() => adding.isPending || adding.mutate()}
          >
            {pipeline.title}
          </Button>
        </>
      }
    >
      {uploaded.some((each) => each.is_renamed) && (
        <Notice tone="plain">Another file has this name, so yours got a number.</Notice>
      )}
      <FormContext value={form}>
        <WithColumns columns={columnChoices(sample.data?.grid?.columns)}>
          <div className="workbench" onKeyDownCapture={keepFromSubmitting}>
            <div className="stack">
              <Section title="Output">
                {!applicable.isPending && <DestinationFields {...to} applicable={applicable} />}
              </Section>
              <Section title="Input">
                <FormatFields {...group} sample={sample} />
                <Properties {...group} names={["force"]} />
                <Others
                  {...group}
                  omit={["source", "format", "options", "pattern", "force", "to"]}
                  more="More about the input"
                />
              </Section>
            </div>
            <SampleView sample={sample} />
          </div>
        </WithColumns>
      </FormContext>
      <Problems error={adding.error} />
    </Dialog>
  );
}

/** Enter in a field must not write a table. */
function keepFromSubmitting(event: KeyboardEvent) {
  const { key, target, currentTarget } = event;
  if (key === "Enter" && target instanceof HTMLInputElement)
    if (target.form === currentTarget.closest("form")) event.preventDefault();
}

/** The open pipeline, or else a new one. */
function usePipeline(table: string) {
  const [, route] = useRoute("/pipelines/:name");
  const [, navigate] = useLocation();
  const names = Object.keys(useProject().data?.pipelines ?? {});
  const opened = names.find((name) => name === route?.name);

  const freeName = () => {
    const taken = new Set(names.map((name) => name.toLowerCase()));
    const wanted = `load_${table}`.slice(0, 90);
    let name = wanted;
    for (let number = 2; taken.has(name); number++) name = `${wanted}_${number}`;
    return name;
  };
  return {
    title: opened ? `Add to ${opened}` : "Add to a new pipeline",
    async add(settings: Values) {
      const id: DocumentId = `pipelines/${opened ?? freeName()}`;
      if (!opened) await createFile(id);
      await open(id);
      await edit(id, { op: "add", under: ["activities"], type: "load", name: table, settings });
      if (!opened) await save(id);
      navigate(addressOf(id));
    },
  };
}
