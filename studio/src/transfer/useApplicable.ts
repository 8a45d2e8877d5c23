import { use, useState } from "react";
import { api, call } from "../api/client";
import type { Path, Schemas } from "../api/types";
import { asMap, type Values, valueAt, withValue } from "../forms/schema";
import { AskingContext, useLookup } from "./lookups";
import { useTurns } from "./useTurns";

export type Owner = Schemas["AboutForm"]["owner"];
export type Change = [Path, unknown];
export type SideName = "source" | "to";

/** Where a form's settings are kept. Paths start at those settings. */
export type Store = {
  path: Path;
  settings: Values;
  latest: () => Values;
  /** As one step of undo. */
  apply: (changes: Change[]) => unknown;
};

/** A change to one of these can make other settings wrong. */
const DECIDING = /^(from\.|to\.)?(connection|mode|format|watermark|changes|deletes)$/;

const ask = (request: { body: Schemas["AboutForm"]; signal?: AbortSignal }) =>
  call(api.POST("/api/lookups/applicable", request));

/** `to: NAME` is short for a table. */
export const destinationOf = ({ to }: Values) =>
  typeof to === "string" ? { table: to } : asMap(to);

/** Which settings apply, and ways to change them that leave none behind that do not. */
export function useApplicable(owner: Owner, { path, settings, latest, apply }: Store) {
  const asking = use(AskingContext);
  const [ways, setWays] = useState<Partial<Record<SideName, string>>>({});
  const query = useLookup("applicable", { owner, settings, ways }, ask);
  const inTurn = useTurns();
  const pathOf = (side: SideName): Path =>
    side === "to" ? ["to"] : owner === "copy" ? ["from"] : [];

  const commit = (own: Path, value: unknown, decides: boolean, chosen = ways) =>
    inTurn(async () => {
      const now = latest();
      const isShort = own[0] === "to" && typeof now.to === "string";
      const before = isShort ? { ...now, to: destinationOf(now) } : now;
      const after = asMap(withValue(before, own, value));
      const body = { ...asking, owner, settings: after, ways: chosen };
      // The change itself must not depend on an answer.
      const found = decides ? await ask({ body }).catch(() => undefined) : undefined;
      const isNeeded = value !== undefined || valueAt(before, own) !== undefined;
      const first: Change[] = isShort ? [[["to"], after.to]] : isNeeded ? [[own, value]] : [];
      const others = (found?.leftovers ?? []).filter(
        (each) => String(each) !== String(own) && valueAt(after, each) !== undefined,
      );
      await apply([...first, ...others.map((each): Change => [each, undefined])]);
    });

  return {
    found: query.data,
    isPending: query.isPending,

    change(at: Path, value: unknown) {
      const own = at.slice(path.length);
      const { source, to } = query.data ?? {};
      // A query that is emptied stays a query.
      if (value === undefined) setWays({ source: source?.way, to: to?.way });
      return commit(own, value, DECIDING.test(own.join(".")));
    },

    /** Such as a query in place of a table. */
    choose(side: SideName, way: string) {
      const chosen = { ...ways, [side]: way };
      setWays(chosen);
      return commit([...pathOf(side), query.data?.[side]?.way ?? way], undefined, true, chosen);
    },
  };
}

export type Applicable = ReturnType<typeof useApplicable>;
