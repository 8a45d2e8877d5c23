import { type SetStateAction, useRef, useState } from "react";
import { api, call } from "../api/client";
import type { Values } from "../forms/schema";
import { flushTyping } from "../ui/useTyped";
import { useTrial } from "./requests";

/** A connection's values while they are edited, and what the server has said of just these. */
export function useDraft(name: string, initial: Values) {
  const [values, store] = useState(initial);
  const [refusal, setRefusal] = useState<unknown>();
  const [revision, setRevision] = useState(0);
  // The fields start afresh when all of their values are replaced.
  const [filling, setFilling] = useState(0);
  const trial = useTrial(name || "new", revision, values);
  const latest = useRef({ trial, values });
  latest.current = { trial, values };

  const change = (next: SetStateAction<Values>) => {
    store(next);
    setRevision((count) => count + 1);
    setRefusal(undefined);
  };
  const replace = (next: SetStateAction<Values>) => {
    change(next);
    setFilling((count) => count + 1);
  };
  const respell = async () => {
    await flushTyping();
    const body = { values: latest.current.values };
    await call(api.POST("/api/connections/respell", { body })).then(replace, setRefusal);
  };
  const test = async () => {
    await flushTyping();
    setRefusal(undefined);
    latest.current.trial.start();
  };
  const error = refusal ?? trial.error;
  return { values, filling, trial, error, setRefusal, change, replace, respell, test };
}
