"""A retry works out the rows of the sinks that are left again, so they must be the same rows."""

from collections.abc import Collection, Mapping
from functools import cache
from itertools import product
from pathlib import PurePosixPath

from lakeway.core.errors import LakewayError
from lakeway.flows import sinks
from lakeway.flows.build import Build
from lakeway.flows.part import Part
from lakeway.flows.steps import Sink, Source
from lakeway.flows.tables import tables_in
from lakeway.flows.text import words_in
from lakeway.sql.names import TableName
from lakeway.targets.local.parity.value import Value
from lakeway.targets.local.statements import LocalSession


class Retrying:
    def __init__(self, build: Build, ends: Mapping[str, tuple[Sink, Part]]) -> None:
        self._build, self._ends = build, ends
        self._read = {name: set(part.upstream()) for name, (_, part) in ends.items()}
        self._tables_of = cache(self._find_tables)

    def left(self, done: Collection[str]) -> dict[str, tuple[Sink, Part]]:
        """Those that change what another one reads come last."""
        names = [name for name in self._ends if name not in done]
        for first, other in product(self._ends.keys() & done, names):
            if why := self._why_not(first, other):
                remedy = f"Take back what {first} wrote, and start a new run."
                raise LakewayError(f"{other} cannot be tried again, since {why}", remedy=remedy)
        order = sorted(names, key=lambda own: any(self._changes(own, e) for e in names if e != own))
        return {name: self._ends[name] for name in order}

    def _why_not(self, first: str, other: str) -> str | None:
        if self._changes(first, other):
            return f"{first} has changed what it reads"
        random = sorted(
            e.label for e in self._read[first] & self._read[other] if self._is_random(e)
        )
        return f"{random[0]} is random, and {first} has its earlier values" if random else None

    def _changes(self, writer: str, reader: str) -> bool:
        site, parts, sink = self._build.sources.site, self._build.parts, self._ends[writer][0]
        to, read = sink.to, self._read[reader]
        if sinks.stays(sink, site):
            table = site.namespace.table_name(str(to.table))
            return any(table in self._tables_of(each) for each in read)
        steps = (parts[each][2] for each in read if each in parts)
        sources = [e for e in steps if isinstance(e, Source) and e.connection == to.connection]
        if to.kind(site.connections) == "folder":
            return any(PurePosixPath(e.path or "").is_relative_to(str(to.path)) for e in sources)
        written = words_in(to.sql or (to.table or "").rpartition(".")[2])
        return any(written & words_in(each.table or each.query or "") for each in sources)

    def _find_tables(self, part: Part) -> set[TableName]:
        site = self._build.sources.site
        session = site.target.session(site.namespace)
        if not part.reads and isinstance(session, LocalSession):
            return session.tables_in(part.query)
        return tables_in(part.query, site.namespace) | self._build.awaited.get(part.label, set())

    def _is_random(self, part: Part) -> bool:
        spelt_out = not part.reads and self._build.sources.stamp(part.query)
        return Value(spelt_out or part.query).is_random
