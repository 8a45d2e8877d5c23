import type { components } from "./schema";

export type Schemas = components["schemas"];

export type Kind = "pipelines" | "flows";
export type Path = (string | number)[];
export type Edit = NonNullable<Schemas["Editing"]["edits"]>[number];
export type Problem = Schemas["Problem"];
export type Graph = Schemas["OutlineGraph"];
export type GraphNode = Schemas["OutlineNode"];
export type Grid = Schemas["Grid"];
export type Run = Schemas["RunView"];
export type Activity = Schemas["ActivityHead"];
export type Status = Run["status"];
