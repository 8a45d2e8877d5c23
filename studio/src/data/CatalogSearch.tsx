import { useQuery } from "@tanstack/react-query";
import type { Schemas } from "../api/types";
import { Problems } from "../ui/Problems";
import { EntryLink, Paged } from "./CatalogTree";
import { addressOf, allEntriesQuery } from "./catalog";

type Props = { catalogs: Schemas["Catalogs"]; search: string };

/** The default catalog answers first, while the others are still being listed. */
export function CatalogSearch({ catalogs: { names, default_catalog: usual }, search }: Props) {
  const near = useQuery({ ...allEntriesQuery(usual), enabled: names.includes(usual) });
  const hasOthers = names.some((name) => name !== usual);
  const all = useQuery({ ...allEntriesQuery(), enabled: hasOthers });
  const words = search.toLowerCase().split(/\s+/);
  const others = all.data?.filter((each) => each.catalog !== usual);
  const found = [...(near.data ?? []), ...(others ?? [])].filter(({ catalog, schema, name }) => {
    const text = `${catalog}.${schema}.${name}`.toLowerCase();
    return words.every((word) => text.includes(word));
  });
  const error = near.error ?? all.error;
  const isSearching = near.isLoading || all.isLoading;
  return (
    <>
      <Paged items={found}>
        {(each) => (
          <EntryLink key={addressOf(each)} entry={each} note={`${each.catalog}.${each.schema}`} />
        )}
      </Paged>
      <Problems error={error} />
      {isSearching && <p className="catalog-note">Searching…</p>}
      {!(isSearching || error || found.length) && <p className="catalog-note">Nothing matches.</p>}
    </>
  );
}
