import { parse, stringify } from "yaml";
import type { Path } from "../api/types";

/** The part of JSON Schema that the settings use, with their hints. */
export type Schema = {
  type?: "string" | "number" | "integer" | "boolean" | "array" | "object";
  title?: string;
  description?: string;
  default?: unknown;
  enum?: unknown[];
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
  "x-main"?: boolean;
  "x-editor"?: string;
  "x-keys"?: Schema;
};

export type Values = Record<string, unknown>;

export const isMap = (value: unknown): value is Values =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const asMap = (value: unknown): Values => (isMap(value) ? value : {});

export const startsWith = (path: Path, start: Path) => start.every((key, at) => path[at] === key);

export const valueAt = (root: unknown, path: Path) =>
  path.reduce((value, key) => (value as Values | undefined)?.[key], root);

/** A copy. `undefined` removes the key. */
export function withValue(root: unknown, [key, ...rest]: Path, value: unknown): unknown {
  if (key === undefined) return value;
  const inner = withValue(valueAt(root, [key]), rest, value);
  if (Array.isArray(root)) return root.with(Number(key), inner);
  const { [key]: _, ...others } = asMap(root);
  return inner === undefined ? others : { ...asMap(root), [key]: inner };
}

/** What was typed where any value may stand: as YAML reads it, or else as text. */
export function valueOfText(text: string): unknown {
  if (!text.trim()) return undefined;
  if (/^\s*\{\{|^0\d|^[^["'{].*\{\{|^\d{16,}$/.test(text) && !text.includes("\n")) return text;
  try {
    const value = parse(text, { logLevel: "error" });
    return typeof value === "string" && !/^["']/.test(text) ? text : value;
  } catch {
    return text;
  }
}

export function textOfValue(value: unknown): string {
  if (value === undefined || (typeof value === "string" && valueOfText(value) === value))
    return value ?? "";
  if (typeof value === "string") return JSON.stringify(value);
  const isFlat = Array.isArray(value) && value.every((each) => typeof each !== "object");
  const collectionStyle = isFlat ? "flow" : "any";
  return stringify(value, { collectionStyle, flowCollectionPadding: false }).trimEnd();
}
