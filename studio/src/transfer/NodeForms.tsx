// The forms of a load, a copy, a source and a sink, over the open file.
import type { ComponentType, ReactNode } from "react";
import type { Edit } from "../api/types";
import { allNodes, idOf } from "../canvas/elements";
import { edit, useDocuments } from "../documents/documents";
import { FormContext, useForm } from "../forms/context";
import { Property } from "../forms/Fields";
import { asMap, startsWith } from "../forms/schema";
import type { Choice } from "../ui/ComboBox";
import { Loading } from "../ui/Empty";
import { Problems } from "../ui/Problems";
import { AskingAbout } from "./AskingAbout";
import { DestinationFields } from "./DestinationFields";
import { FileFields } from "./FileFields";
import { columnChoices, useSample, useSourceColumns } from "./lookups";
import type { SpecialProps } from "./registry";
import { type Group, Others, OwnMistakes, Section } from "./Section";
import { SourceFields } from "./SourceFields";
import { SqlView } from "./SqlView";
import { type Applicable, destinationOf, type Owner, useApplicable } from "./useApplicable";

type Props = { group: Group; applicable: Applicable };

export const destinationIn = ({ schema, path, value }: Group): Group => ({
  schema: schema.properties?.to ?? {},
  path: [...path, "to"],
  value: destinationOf(value),
});

/** These are offered wherever the form asks for a column. */
export function WithColumns({ columns, children }: { columns: Choice[]; children: ReactNode }) {
  const form = useForm();
  const choices: typeof form.choices = (editor, path) =>
    editor === "column" ? columns : form.choices?.(editor, path);
  const names = form.names && { ...form.names, columns };
  return <FormContext value={{ ...form, choices, names }}>{children}</FormContext>;
}

function Load({ group, applicable }: Props) {
  const to = destinationIn(group);
  const sample = useSample(group.value, to.value.merge_schema);
  const merges = applicable.found?.to?.keys.includes("merge_schema") ?? true;
  return (
    <WithColumns columns={columnChoices(sample.data?.grid?.columns)}>
      <Section title="Input">
        <FileFields {...group} name="source" sample={sample} />
        <Property {...group} name="force" />
        {merges && <Property {...to} name="merge_schema" />}
        <Others
          {...group}
          omit={["source", "format", "options", "force", "to"]}
          more="More about the input"
        />
      </Section>
      <Section title="Output">
        <DestinationFields {...to} applicable={applicable} omit={merges ? ["merge_schema"] : []} />
      </Section>
    </WithColumns>
  );
}

function Copy({ group, applicable }: Props) {
  const { problems } = useForm();
  const from: Group = {
    schema: group.schema.properties?.from ?? {},
    path: [...group.path, "from"],
    value: asMap(group.value.from),
  };
  const way = applicable.found?.source?.way;
  const { data, error } = useSourceColumns(from.value);
  const hasMistake = (path = group.path) => problems.some(({ keys }) => startsWith(keys, path));
  // A sample of files tells its own failures, and many tables have no one list.
  const tellsOfColumns =
    applicable.found?.source?.kind !== "files" && way !== "tables" && !!from.value[way ?? ""];
  return (
    <WithColumns columns={columnChoices(data?.found?.columns)}>
      <Section title="Source">
        <OwnMistakes {...from} way={way}>
          <SourceFields {...from} applicable={applicable}>
            {tellsOfColumns && !hasMistake(from.path) && <Problems error={error} />}
            {tellsOfColumns && data?.why_not && (
              <p className="field-help">No columns to offer. {data.why_not}</p>
            )}
          </SourceFields>
        </OwnMistakes>
      </Section>
      <Section title="Destination">
        <DestinationFields
          {...destinationIn(group)}
          applicable={applicable}
          primaryKey={data?.found?.primary_key}
          usual={["batch_size"]}
        />
        <Others {...group} omit={["from", "to"]} more="Column types and bad rows" />
      </Section>
      <SqlView settings={group.value} isUnfinished={hasMistake()} />
    </WithColumns>
  );
}

const Source = ({ group, applicable }: Props) => (
  <SourceFields {...group} applicable={applicable} />
);

const Sink = ({ group, applicable }: Props) => (
  <DestinationFields {...destinationIn(group)} applicable={applicable} />
);

function nodeForm(owner: Owner, Form: ComponentType<Props>) {
  function Narrowed({ editing: { id }, node: { path, settings }, schema }: SpecialProps) {
    const form = useForm();
    const applicable = useApplicable(owner, {
      path,
      settings,
      latest: () =>
        allNodes(useDocuments.getState()[id]?.outline?.graphs ?? []).find(
          (each) => idOf(each.path) === idOf(path),
        )?.settings ?? settings,
      apply: (changes) =>
        edit(
          id,
          ...changes.map(([own, value]): Edit => {
            const at = [...path, ...own];
            return value === undefined ? { op: "unset", path: at } : { op: "set", path: at, value };
          }),
        ),
    });
    if (applicable.isPending) return <Loading />;
    return (
      <FormContext value={{ ...form, change: applicable.change }}>
        <Form group={{ schema, path, value: settings }} applicable={applicable} />
      </FormContext>
    );
  }

  return (props: SpecialProps) => (
    <AskingAbout {...props}>
      <Narrowed {...props} />
    </AskingAbout>
  );
}

export const LoadForm = nodeForm("load", Load);
export const CopyForm = nodeForm("copy", Copy);
export const SourceForm = nodeForm("source", Source);
export const SinkForm = nodeForm("sink", Sink);
