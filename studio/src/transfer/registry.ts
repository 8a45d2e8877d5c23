import type { ComponentType } from "react";
import type { GraphNode } from "../api/types";
import type { Editing } from "../author/useEditing";
import type { Schema } from "../forms/schema";
import { CopyForm, LoadForm, SinkForm, SourceForm } from "./NodeForms";

export type SpecialProps = { editing: Editing; node: GraphNode; schema: Schema };

/** Forms that do more than their schema says, by KIND/TYPE. */
export const SPECIAL_FORMS: Record<string, ComponentType<SpecialProps>> = {
  "pipelines/load": LoadForm,
  "pipelines/copy": CopyForm,
  "flows/source": SourceForm,
  "flows/sink": SinkForm,
};
