import type { Dispatch, ReactNode, SetStateAction } from "react";
import type { Path } from "../api/types";
import { type Form, FormContext } from "./context";
import { asMap, type Values, withValue } from "./schema";

type Props = Partial<Form> & { setValues: Dispatch<SetStateAction<Values>>; children: ReactNode };

/** A form over a component's own state, and not over a file. */
export function LocalForm({ setValues, children, ...form }: Props) {
  const change = (path: Path, value: unknown) =>
    setValues((values) => asMap(withValue(values, path, value)));
  return <FormContext value={{ problems: [], change, ...form }}>{children}</FormContext>;
}
