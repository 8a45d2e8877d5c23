import { createContext, type ReactNode, use } from "react";
import type { Path, Problem } from "../api/types";
import type { Names } from "../code/completion";
import type { Choice } from "../ui/ComboBox";
import type { Schema } from "./schema";

export type FieldProps = {
  schema: Schema;
  path: Path;
  value: unknown;
  label: string;
  placeholder?: string;
};

/** What the fields of one form share. */
export type Form = {
  /** `undefined` removes the setting. */
  change: (path: Path, value: unknown) => unknown;
  problems: Problem[];
  names?: Names;
  /** For a field with this `x-editor`. */
  choices?: (editor: string, path: Path) => Choice[] | undefined;
  /** A control of the form's own for a field, in place of the usual one. */
  control?: (field: FieldProps) => ReactNode;
};

export const FormContext = createContext<Form>({ change: () => {}, problems: [] });

export const useForm = () => use(FormContext);
