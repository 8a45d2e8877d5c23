import type { ReactNode } from "react";
import type { GraphNode } from "../api/types";
import type { Editing } from "../author/useEditing";
import { rememberedParams } from "../debug/Parameters";
import { asMap } from "../forms/schema";
import { usePreference } from "../preferences";
import { AskingContext } from "./lookups";

type Props = { editing: Editing; node: GraphNode; children: ReactNode };

/** The lookups inside it fill in templates as this node's run would. */
export function AskingAbout({ editing: { id, name, document }, node, children }: Props) {
  usePreference(`params/${id}`, null); // A change to them asks again.
  const asking = {
    parameters: asMap(document.outline?.settings.parameters),
    params: rememberedParams(id),
    activity: `${name}.${node.name}`,
  };
  return <AskingContext value={asking}>{children}</AskingContext>;
}
