"""The one rewrite that all local SQL passes through: names become paths, views their queries, and
what the engine would answer otherwise than Spark is restated.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from sqlglot import exp

from lakeway.core.errors import LakewayError
from lakeway.sql.depth import require_shallow
from lakeway.sql.literals import literal
from lakeway.sql.names import OTHER_FORMATS, TableName, quote
from lakeway.sql.parsing import parse
from lakeway.sql.renaming import (
    MAX_VIEW_DEPTH,
    Edit,
    Mention,
    Renamer,
    applied,
    require_shallow_views,
    without_shorthands,
)
from lakeway.sql.tokens import tokenize
from lakeway.targets.local.engine import engine
from lakeway.targets.local.folders import Folders
from lakeway.targets.local.parity import restated
from lakeway.targets.local.views import View


@dataclass
class Rewriter(Renamer):
    folders: Folders
    temporary_views: Mapping[str, View]
    enclosing_views: tuple[str, ...] = ()
    tables_read: list[Path] = field(default_factory=list)
    files_read: list[Path] = field(default_factory=list)
    names_read: set[TableName] = field(default_factory=set)

    def rewrite(self, sql: str) -> str:
        require_shallow(sql)
        return restated(self.with_paths(sql))

    def with_paths(self, sql: str) -> str:
        sql = without_shorthands(applied(sql, list(self._current_names(sql))))
        if not re.search(r"\b(from|update|merge)\b", sql, re.IGNORECASE):
            return sql  # A long list of VALUES would be slow to parse.
        return self.renamed(sql, parse(sql))

    def alias_of(self, source: str) -> tuple[str, bool]:
        """The name that what follows FROM goes by, and whether it is just a table's name."""
        sql = f"SELECT * FROM {source}"
        found = parse(without_shorthands(sql)).args["from_"].this
        is_bare = isinstance(found, exp.Table) and not found.alias and not found.args.get("version")
        return found.alias_or_name or "source", is_bare

    def _current_names(self, sql: str) -> Iterator[Edit]:
        """The functions that give the current catalog and schema."""
        if not re.search("current_", sql, re.IGNORECASE):
            return
        catalog, schema = self.namespace.catalog, self.namespace.schema
        values = {"current_catalog": catalog, "current_schema": schema, "current_database": schema}
        tokens = list(tokenize(sql))
        for at, token in enumerate(tokens):
            after = "".join(each.text for each in tokens[at + 1 : at + 3])
            if token.text.lower() in values and after == "()":
                yield Edit(token.start, tokens[at + 2].end, literal(values[token.text.lower()]))

    def source(self, table: Mention) -> str:
        name = table.name
        if table.is_short and name.table in self.temporary_views:
            return self.expand(name.table, self.temporary_views[name.table])
        match self.folders.kind_of(name):
            case "view":
                return self.expand(str(name), View.read(self.folders.path(name, "view")))
            case "table":
                self.names_read.add(name)
                return self._delta(self.folders.path(name))
        raise self.folders.not_found(name)

    def path_source(self, format_: str, path: str) -> str:
        if format_ in OTHER_FORMATS:
            remedy = "Bring the files in with COPY INTO or `lakeway load`."
            raise LakewayError(f"a query cannot read {format_} files in place", remedy=remedy)
        name = self.folders.table_at(path) if format_ == "delta" else None
        found = self.folders.path(name) if name else self.folders.local_path(path)
        if not found.exists():
            raise LakewayError("no such file or folder", place=path, remedy="Check the path.")
        if format_ == "delta":
            return self._delta(found)
        self.files_read.append(found)
        return "parquet." + quote(found.as_uri() + ("/" if found.is_dir() else ""))

    def _delta(self, folder: Path) -> str:
        self.tables_read.append(folder)
        return "delta." + quote(engine().reach(folder))

    def expand(self, name: str, view: View) -> str:
        is_circular = name in self.enclosing_views
        require_shallow_views(name, MAX_VIEW_DEPTH if is_circular else len(self.enclosing_views))
        # A stored view must mean the same in every session.
        temporary = self.temporary_views if "." not in name else {}
        enclosing = (*self.enclosing_views, name)
        inner = replace(
            self, namespace=view.namespace, temporary_views=temporary, enclosing_views=enclosing
        )
        query = f"({inner.with_paths(view.query)}\n)"
        columns = (f"{quote(own)} AS {quote(name)}" for name, own in view.columns.items())
        return f"(SELECT {', '.join(columns) or '*'} FROM {query})"
