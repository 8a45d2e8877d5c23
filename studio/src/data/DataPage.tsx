import { RefreshCw, SquareTerminal } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { Button } from "../ui/Button";
import { Loading } from "../ui/Empty";
import { Pane } from "../ui/Pane";
import { Problems } from "../ui/Problems";
import { CatalogSearch } from "./CatalogSearch";
import { CatalogTree } from "./CatalogTree";
import { refreshCatalog, useCatalogs, useOpenedEntry } from "./catalog";
import "./data.css";
import { EntryPage } from "./EntryPage";
import { SqlConsole } from "./SqlConsole";

export function DataPage() {
  const entry = useOpenedEntry();
  const [search, setSearch] = useState("");
  const { data: catalogs, error } = useCatalogs();
  return (
    <div className="beside">
      <Pane name="Catalog" side="left" size={264}>
        <div className="catalog-head stack">
          <Link className="item" href="/" aria-current={!entry}>
            <SquareTerminal /> SQL console
          </Link>
          <div className="row">
            <input
              className="input"
              type="search"
              aria-label="Search the catalog"
              placeholder="Search the catalog"
              value={search}
              onChange={({ target }) => setSearch(target.value)}
            />
            <Button icon={RefreshCw} label="Refresh" onClick={refreshCatalog} />
          </div>
        </div>
        <Problems error={error} isBanner />
        {!catalogs && !error && <Loading />}
        {catalogs && (
          <nav className="scroll catalog" aria-label="Tables">
            {search.trim() ? (
              <CatalogSearch catalogs={catalogs} search={search} />
            ) : (
              <CatalogTree catalogs={catalogs} />
            )}
          </nav>
        )}
      </Pane>
      <main className="fill data">{entry ? <EntryPage entry={entry} /> : <SqlConsole />}</main>
    </div>
  );
}
