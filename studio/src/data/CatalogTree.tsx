import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { ChevronRight, Database, Folder, type LucideIcon } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { create } from "zustand";
import { api, call } from "../api/client";
import type { Schemas } from "../api/types";
import { Problems } from "../ui/Problems";
import { number } from "../ui/wording";
import { addressOf, dataQuery, dotted, type Entry, ICONS, useOpenedEntry } from "./catalog";

const PAGE = 200;

/** The branches that were clicked, and whether each is open. It outlasts a search. */
const useClicked = create<Record<string, boolean>>(() => ({}));

/** A level is asked for when it is opened. */
export function CatalogTree({ catalogs }: { catalogs: Schemas["Catalogs"] }) {
  return (
    <Paged items={catalogs.names}>
      {(name) => (
        <Branch key={name} icon={Database} path={[name]} opens={name === catalogs.default_catalog}>
          <SchemaLevel catalog={name} />
        </Branch>
      )}
    </Paged>
  );
}

function SchemaLevel({ catalog }: { catalog: string }) {
  const query = useQuery(
    dataQuery(["schemas", catalog], (signal) =>
      call(api.GET("/api/data/schemas", { params: { query: { catalog } }, signal })),
    ),
  );
  return (
    <Level query={query} none="No schemas">
      {(schema) => (
        <Branch
          key={schema}
          icon={Folder}
          path={[catalog, schema]}
          opens={query.data?.length === 1}
        >
          <EntryLevel catalog={catalog} schema={schema} />
        </Branch>
      )}
    </Level>
  );
}

function EntryLevel(names: { catalog: string; schema: string }) {
  const query = useQuery(
    dataQuery(["entries", names], (signal) =>
      call(api.GET("/api/data/entries", { params: { query: names }, signal })),
    ),
  );
  return (
    <Level query={query} none="No tables">
      {(entry) => <EntryLink key={addressOf(entry)} entry={entry} />}
    </Level>
  );
}

export function EntryLink({ entry, note }: { entry: Entry; note?: string }) {
  const opened = useOpenedEntry();
  const Icon = ICONS[entry.kind];
  return (
    <Link
      className="item"
      href={addressOf(entry)}
      title={`The ${entry.kind} ${dotted(entry.catalog, entry.schema, entry.name)}`}
      aria-current={!!opened && addressOf(opened) === addressOf(entry)}
    >
      <Icon />
      <span className="cut">
        {entry.name} {note && <span className="muted">{note}</span>}
      </span>
    </Link>
  );
}

type BranchProps = { icon: LucideIcon; path: string[]; opens: boolean; children: ReactNode };

function Branch({ icon: Icon, path, opens, children }: BranchProps) {
  const key = JSON.stringify(path);
  const opened = useOpenedEntry();
  const holdsOpened = path.every((part, at) => part === [opened?.catalog, opened?.schema][at]);
  // It does not close under the mouse when another table is opened.
  const [wasOpen, setWasOpen] = useState(opens);
  if (holdsOpened && !wasOpen) setWasOpen(true);
  const isOpen = useClicked((all) => all[key]) ?? wasOpen;
  return (
    <>
      <button
        type="button"
        className="item"
        aria-expanded={isOpen}
        onClick={() => useClicked.setState({ [key]: !isOpen })}
      >
        <ChevronRight /> <Icon /> <span className="cut">{path.at(-1)}</span>
      </button>
      {isOpen && <div className="branch">{children}</div>}
    </>
  );
}

type Rendering<T> = { children: (item: T) => ReactNode };

function Level<T>(props: Rendering<T> & { query: UseQueryResult<T[]>; none: string }) {
  const { data, error } = props.query;
  if (error) return <Problems error={error} />;
  if (!data?.length) return <p className="catalog-note">{data ? props.none : "Loading…"}</p>;
  return <Paged items={data}>{props.children}</Paged>;
}

export function Paged<T>({ items, children }: Rendering<T> & { items: T[] }) {
  const [limit, setLimit] = useState(PAGE);
  return (
    <>
      {items.slice(0, limit).map(children)}
      {items.length > limit && (
        <button type="button" className="item more" onClick={() => setLimit(limit + PAGE)}>
          Show more of {number(items.length)}
        </button>
      )}
    </>
  );
}
