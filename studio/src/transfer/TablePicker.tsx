import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { flushSync } from "react-dom";
import { api, call } from "../api/client";
import { queries } from "../api/queries";
import type { Schemas } from "../api/types";
import { type FieldProps, useForm } from "../forms/context";
import { ComboBox } from "../ui/ComboBox";
import { Problems } from "../ui/Problems";
import { useTyped } from "../ui/useTyped";
import { capital } from "../ui/wording";
import { useLookup } from "./lookups";
import { type Group, OwnField, textOf } from "./Section";
import { useTurns } from "./useTurns";

type Listing = Schemas["Listing"];
type Level = Listing["level"];
type Parts = Schemas["Parts"];

const NO_PARTS = { catalog: "", schema: "", table: "" };

const naming = (body: Schemas["Naming"]) => call(api.POST("/api/lookups/table-name", { body }));

const splitting = (name: string) => ({
  queryKey: ["table-name", name],
  queryFn: () => naming({ name }),
  staleTime: Infinity,
});

type Use = { isDatabase: boolean; isWritten?: boolean };

export function TableField({ isDatabase, isWritten = false, ...group }: Group & Use) {
  const own = { isDatabase, isWritten, connection: textOf(group.value.connection) };
  return (
    <OwnField {...group} name="table" title="" help="">
      {(field) => <TablePicker {...field} {...own} />}
    </OwnField>
  );
}

type Props = FieldProps & Required<Use> & { connection?: string };

/** Catalog, schema and table, each list filled from the choice before it. */
function TablePicker({ path, value, connection, isDatabase, isWritten }: Props) {
  const { change } = useForm();
  const name = String(value ?? "");
  const split = useQuery({ ...splitting(name), placeholderData: keepPreviousData }).data;
  // A catalog and a schema with no table make no name, so they wait here.
  const [unnamed, setUnnamed] = useState<Parts>();
  const parts = (!name && unnamed) || split?.parts || NO_PARTS;
  const { data, error, isPlaceholderData } = useLookup(
    "tables",
    { connection, parts },
    (own) => call(api.POST("/api/lookups/tables", own)),
    !!split,
  );

  const latest = useRef({ name, unnamed });
  latest.current = { name, unnamed };
  const inTurn = useTurns();
  const commit = (level: Level, text: string) =>
    inTurn(async () => {
      const { name, unnamed } = latest.current;
      const from = (!name && unnamed) || (await queries.fetchQuery(splitting(name))).parts;
      const next = await naming({ parts: from, change: [level, text] });
      if (next.name) queries.setQueryData(splitting(next.name).queryKey, next);
      else flushSync(() => setUnnamed(next.parts));
      if ((next.name ?? "") !== name) await change(path, next.name ?? undefined);
    });

  const listingOf = (level: Level) => data?.found?.find((each) => each.level === level);
  const usual = (level: Level) => level === "table" || !isDatabase;
  const levels = (["catalog", "schema", "table"] as const).filter(
    (level) => parts[level] || usual(level) || (level === "schema" && listingOf(level)),
  );
  return (
    <>
      <div className="levels">
        {levels.map((level) => (
          <Part
            key={level}
            level={level}
            stored={parts[level] ?? ""}
            listing={listingOf(level)}
            mark={isPlaceholderData ? undefined : markOf(listingOf(level), isWritten)}
            onCommit={(text) => commit(level, text)}
          />
        ))}
      </div>
      {data?.why_not && <p className="field-help">{data.why_not}</p>}
      <Problems error={error} />
    </>
  );
}

function markOf(listing: Listing | undefined, isWritten: boolean) {
  if (!listing?.standing || listing.standing === "exists") return undefined;
  return listing.standing === "new" && isWritten ? "New" : "Not found";
}

type PartProps = {
  level: Level;
  stored: string;
  listing?: Listing;
  mark?: string;
  onCommit: (text: string) => unknown;
};

function Part({ level, stored, listing, mark, onCommit }: PartProps) {
  const typed = useTyped(stored, onCommit);
  // A name with dots is shared out among the levels, but not under the cursor.
  const [focused, setFocused] = useState<string | null>(null);
  const leave = () => {
    setFocused(null);
    typed.flush();
  };
  return (
    <div className="level">
      <span className="muted">{capital(level)}</span>
      <ComboBox
        aria-label={capital(level)}
        value={focused ?? typed.text}
        placeholder={listing?.default || (level === "table" ? "Choose or type a name" : "")}
        choices={(listing?.choices ?? []).map((value) => ({ value }))}
        onBlur={leave}
        onKeyDown={({ key }) => key === "Enter" && leave()}
        onChange={(text, isChosen) => {
          setFocused(text);
          typed.type(text);
          if (isChosen) leave();
        }}
      />
      {mark && (
        <span className="badge" data-tone={mark === "New" ? "inserted" : "warning"}>
          {mark}
        </span>
      )}
    </div>
  );
}
