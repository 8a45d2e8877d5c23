import type { ReactNode } from "react";
import { useProject } from "../api/queries";
import { Control } from "../forms/Control";
import { FileFields } from "./FileFields";
import { useSample } from "./lookups";
import {
  ConnectionField,
  type Group,
  Others,
  OwnField,
  Properties,
  textOf,
  useShown,
  Ways,
} from "./Section";
import { TableField } from "./TablePicker";
import type { Applicable } from "./useApplicable";

const WAYS = { table: "Table", query: "Query", tables: "Many tables", path: "Files" };

/** Those that show without unfolding, where they apply. */
const USUAL = ["query", "tables", "method", "root"];
const OF_CHANGES = ["watermark", "start", "lookback", "changes", "deletes"];

type Props = Group & {
  applicable: Applicable;
  /** Stands above the watermark. */
  children?: ReactNode;
};

export function SourceFields({ applicable, children, ...group }: Props) {
  const side = applicable.found?.source;
  const project = useProject().data;
  const { isShown, hidden } = useShown(group, side);
  const connection = textOf(group.value.connection);
  const hasFiles = side?.kind === "files";
  const placed = ["connection", "table", "path", ...USUAL, ...OF_CHANGES];

  return (
    <>
      <ConnectionField
        {...group}
        none={project?.target ? `The target (${project.target})` : "This lakehouse or project"}
      />
      <Ways
        label="Read from"
        side={side}
        titles={WAYS}
        onChoose={(way) => applicable.choose("source", way)}
      />
      {isShown("table") && (
        <TableField {...group} isDatabase={project?.connections[connection ?? ""] === "database"} />
      )}
      {hasFiles && <Files {...group} />}
      {!hasFiles && isShown("path") && (
        <OwnField
          {...group}
          name="path"
          help={side?.kind === "http" ? "Below the API's URL, such as /contacts." : undefined}
        >
          {(field) => <Control {...field} />}
        </OwnField>
      )}
      <Properties {...group} names={USUAL.filter(isShown)} />
      {children}
      <Properties {...group} names={OF_CHANGES.filter(isShown)} />
      <Others
        {...group}
        omit={[...placed, ...hidden, ...(hasFiles ? ["format", "options"] : [])]}
        more="More about the source"
      />
    </>
  );
}

function Files(group: Group) {
  const help = "A file, a folder or a glob, which each run reads in full.";
  return <FileFields {...group} name="path" help={help} sample={useSample(group.value, true)} />;
}
