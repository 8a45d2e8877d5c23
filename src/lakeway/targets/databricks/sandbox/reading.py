"""Have a statement read the sandbox's tables, even through real views."""

import re
from dataclasses import dataclass

from lakeway.connectors.databricks.warehouse import Statement
from lakeway.core.errors import LakewayError
from lakeway.sql.names import Namespace, TableName, quote
from lakeway.sql.parsing import UnreadableError, parse
from lakeway.sql.renaming import Mention, Renamer, require_shallow_views, without_shorthands
from lakeway.targets.databricks.sandbox.clones import Clones
from lakeway.targets.databricks.sandbox.names import View


@dataclass
class Reading(Renamer):
    clones: Clones
    spells_all: bool = False  # in full, since it will run under another namespace
    depth: int = 0
    finds_own: bool = False  # whether any name has been found to be the sandbox's

    def rewrite(self, sql: str) -> str:
        sql = without_shorthands(sql)
        if re.search(r"(?i)\(\s*DESC(RIBE)?\s", sql):
            raise UnreadableError("a DESCRIBE inside a query cannot be given a clone")
        # The parser does not know these words, which change no name.
        known = re.sub(r"(?i)\bWITH\s+SCHEMA\s+EVOLUTION\b", lambda found: " " * len(found[0]), sql)
        if (tree := parse(known)).key == "command":
            raise UnreadableError("its kind is not known")
        return self.renamed(sql, tree)

    def source(self, table: Mention) -> str | None:
        own = self.own_source(table)
        self.finds_own |= own is not None
        return own or (table.name.sql if self.spells_all else None)

    def path_source(self, format_: str, path: str) -> None:
        return None

    def own_source(self, table: Mention) -> str | None:
        clones, name, stand_ins = self.clones, table.name, self.clones.names.stand_ins()
        if (stand_in := stand_ins.get(name)) is None:
            return self._real(table) if stand_ins or clones.as_of else None
        if table.is_past and stand_in.first_version is not None:
            return None  # A clone has no earlier versions.
        if stand_in.view:
            return self.expanded(name, stand_in.view)[0]
        if not stand_in.table:
            raise LakewayError(f"there is no table or view {name}: this run has dropped it")
        return clones.names.own(stand_in.table).sql

    def expanded(self, name: TableName, view: View) -> tuple[str, bool]:
        """And whether it reads anything of the sandbox."""
        require_shallow_views(name, self.depth)
        inner = Reading(Namespace(*view.namespace), self.clones, True, self.depth + 1)
        query = f"({inner.rewrite(view.query)}\n)"
        if not (view.columns and (inner.finds_own or name in self.clones.names.stand_ins())):
            return query, inner.finds_own
        empty = self.clones.real.warehouse.run(Statement(f"SELECT * FROM {query} LIMIT 0"))
        # Its * may give more columns by now than the view has.
        names, wanted = (
            {each.lower() for each in own} for own in (empty.schema.names, view.columns)
        )
        is_by_name = len(empty.schema) != len(view.columns) or (
            "*" in view.query and names == wanted
        )
        given = view.columns if is_by_name else empty.schema.names
        pairs = (f"{quote(a)} AS {quote(b)}" for a, b in zip(given, view.columns, strict=True))
        return f"(SELECT {', '.join(pairs)} FROM {query})", True

    def _real(self, table: Mention) -> str | None:
        clones, name = self.clones, table.name
        is_system = name.catalog == "system" or name.schema == "information_schema"
        if is_system or name.parent == clones.names.schema or not (facts := clones.facts(name)):
            return None
        if facts.kind == "VIEW":
            if not facts.view_query:
                raise UnreadableError(f"the query of the view {name} is not shown")
            view = View(
                facts.view_query, [*(facts.view_namespace or name.parent)], facts.schema.names
            )
            query, reads_own = self.expanded(name, view)
            return query if reads_own else None
        if table.is_past or not clones.as_of or not facts.kind.startswith(("MANAGED", "EXTERNAL")):
            return None
        if (version := clones.first_version(name)) is None:
            raise LakewayError(f"the table {name} was made after the replayed run began")
        return f"(SELECT * FROM {name.sql} VERSION AS OF {version})"
