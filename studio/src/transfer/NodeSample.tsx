import { useProject } from "../api/queries";
import type { GraphNode } from "../api/types";
import type { Editing } from "../author/useEditing";
import { asMap } from "../forms/schema";
import { AskingAbout } from "./AskingAbout";
import { useSample } from "./lookups";
import { SampleView } from "./SampleView";

export function useReadsFiles(node?: GraphNode): boolean {
  const { path, connection } = asMap(node?.settings.from);
  const kind = useProject().data?.connections[String(connection)];
  return node?.type === "load" || (node?.type === "copy" && !!path && kind !== "http");
}

/** The first rows of the files that an activity reads. */
export const NodeSample = ({ editing, node }: { editing: Editing; node: GraphNode }) => (
  <AskingAbout editing={editing} node={node}>
    <Rows key={node.name} node={node} />
  </AskingAbout>
);

function Rows({ node: { type, settings } }: { node: GraphNode }) {
  const isLoad = type === "load";
  const mergesSchema = isLoad ? asMap(settings.to).merge_schema : true;
  return <SampleView sample={useSample(isLoad ? settings : asMap(settings.from), mergesSchema)} />;
}
