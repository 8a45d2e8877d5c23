"""Queries that tell how two versions of a table differ, by a hash of each row."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from lakeway.sql.names import quote

HASH = "_lakeway_hash"
_BUCKETS = 1024  # Each gives one example, which spares sorting all differences.


@dataclass(frozen=True)
class Comparison:
    """Over the new version's columns. The old one is NULL in those that it lacks."""

    before: str  # SQL that can follow FROM
    old: pa.Schema
    after: str
    new: pa.Schema
    key: Sequence[str]

    def summary(self) -> str:
        """Counts to be summed, each with the hashes of one row `before` and `after`."""
        signed = " UNION ALL ".join(
            f"SELECT {self._hash(side, self.key or self.new.names)} AS k, "
            f"{self._hash(side, self.new.names)} AS h, {sign} AS one FROM {getattr(self, side)}"
            for side, sign in (("before", -1), ("after", 1))
        )
        return f"""
WITH net AS (SELECT k, h, sum(one) AS n FROM ({signed}) GROUP BY k, h HAVING sum(one) <> 0),
by_key AS (
  SELECT k, sum(greatest(n, 0)) AS added, sum(greatest(-n, 0)) AS removed,
    min(CASE WHEN n < 0 THEN h END) AS old, min(CASE WHEN n > 0 THEN h END) AS new
  FROM net GROUP BY k),
sorted AS (
  SELECT *, least(added, removed) AS paired, pmod(k, {_BUCKETS}) AS bucket,
    CASE WHEN removed = 0 THEN 'inserted' WHEN added = 0 THEN 'deleted' ELSE 'updated' END AS kind
  FROM by_key)
SELECT kind, bucket, sum(added - paired) AS inserted, sum(paired) AS updated,
  sum(removed - paired) AS deleted, min_by(old, k) AS before, min_by(new, k) AS after
FROM sorted GROUP BY kind, bucket"""

    def rows(self, side: str, hashes: Sequence[int]) -> str:
        """At least one for each hash, unless very many are equal."""
        hashed = (
            f"SELECT *, {self._hash(side, self.new.names)} AS {HASH} FROM {getattr(self, side)}"
        )
        return (
            f"SELECT * FROM ({hashed}) WHERE {HASH} IN ({', '.join(map(str, hashes))}) LIMIT 1000"
        )

    def _hash(self, side: str, columns: Sequence[str]) -> str:
        old = {each.name.lower(): each.type for each in self.old}
        parts = ["rand() < 2"]  # The local engine fails where all of them are constant in a file.
        for name in columns:
            value, types = quote(name), {self.new.field(name).type, old.get(name.lower())} - {None}
            own = old.get(name.lower()) if side == "before" else self.new.field(name).type
            if own is None:
                value = "CAST(NULL AS STRING)"
            elif own.num_fields:  # A map has no hash, and a struct may have gained a field.
                value = f"to_json({value})"
            elif len(types) > 1 or pa.types.is_null(own):
                is_number = all(map(_is_number, types))
                value = f"CAST({value} AS {'DOUBLE' if is_number else 'STRING'})"
            parts += [value, f"{value} IS NULL"]  # The hash passes over a NULL.
        return f"xxhash64({', '.join(parts)})"


def _is_number(type_: pa.DataType) -> bool:
    types = pa.types
    return bool(types.is_integer(type_) or types.is_floating(type_) or types.is_decimal(type_))
