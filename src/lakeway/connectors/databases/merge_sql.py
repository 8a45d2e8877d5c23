"""The statements that merge a staging table into a database's table, in each dialect."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from uuid import uuid4

import pyarrow as pa

from lakeway.sql.dialects import Dialect


@dataclass(frozen=True)
class MergeSql:
    dialect: Dialect
    table: str
    schema: pa.Schema
    key: Sequence[str]
    order_by: Sequence[str]
    with_nulls: Collection[str]  # the columns in which a staged row has NULL
    _name: str = field(default_factory=lambda: f"lakeway_{uuid4().hex[:16]}")

    @property
    def stage(self) -> str:
        return f"#{self._name}" if self.dialect.name == "mssql" else self._name

    @property
    def create_stage(self) -> str:
        select, rest = f"SELECT {self._listed(self.schema.names)}", f"FROM {self.table} WHERE 1 = 0"
        if self.dialect.name == "mssql":  # The union keeps the copy from being an IDENTITY column.
            return f"{select} INTO {self.stage} {rest} UNION ALL {select} {rest}"
        is_temporary = self.dialect.name in ("postgresql", "mysql", "sqlite")
        return f"CREATE {'TEMPORARY ' * is_temporary}TABLE {self.stage} AS {select} {rest}"

    @property
    def drop_stage(self) -> str:
        """A plain DROP would commit on MySQL."""
        return f"DROP {'TEMPORARY ' * (self.dialect.name == 'mysql')}TABLE {self.stage}"

    @property
    def repeated_keys(self) -> str:
        key = self._listed(self.key)
        return f"SELECT {key} FROM {self.stage} GROUP BY {key} HAVING count(*) > 1"

    @property
    def insert(self) -> str:
        columns = self._listed(self.schema.names)
        return (
            f"INSERT INTO {self.table} ({columns}) SELECT {columns} FROM {self.stage} s "
            f"WHERE NOT EXISTS (SELECT 1 FROM {self.table} t WHERE {self._same_key})"
        )

    @property
    def update(self) -> str | None:
        """None if the key is all that there is."""
        if not (columns := [self.dialect.quote(n) for n in self.schema.names if n not in self.key]):
            return None
        table, stage, on, is_due = self.table, self.stage, self._same_key, self._is_not_older
        own = "t." if self.dialect.name == "mysql" else ""
        assign = "SET " + ", ".join(f"{own}{name} = s.{name}" for name in columns)
        merge = f"MERGE INTO {table} t USING {stage} s ON ({on}) WHEN MATCHED"
        match self.dialect.name:
            case "postgresql":
                old, new = (", ".join(f"{alias}.{name}" for name in columns) for alias in "ts")
                differs = f"ROW({old})::text <> ROW({new})::text"  # json has no <>.
            case "sqlite":
                differs = " OR ".join(f"t.{n} IS NOT s.{n} COLLATE BINARY" for n in columns)
            case "mysql":  # It leaves an unchanged row alone by itself.
                return f"UPDATE {table} t JOIN {stage} s ON {on} {assign} WHERE {is_due}"
            case "oracle":
                return f"{merge} THEN UPDATE {assign} WHERE {is_due}"
            case other:
                return f"{merge} AND {is_due} THEN UPDATE {assign}{';' * (other == 'mssql')}"
        return (
            f"UPDATE {table} AS t {assign} FROM {stage} s WHERE {on} AND {is_due} AND ({differs})"
        )

    @property
    def _same_key(self) -> str:
        return " AND ".join(self._same(name, name in self.with_nulls) for name in self.key)

    @property
    def _is_not_older(self) -> str:
        condition = "1 = 1"
        for name in reversed(self.order_by):
            new, old = self._both(name)
            if self.dialect.name == "sqlite" and pa.types.is_decimal(self.schema.field(name).type):
                new, old = f"({new} + 0)", f"({old} + 0)"  # A long one is stored as text.
            is_later = f"{new} > {old} OR ({old} IS NULL AND {new} IS NOT NULL)"
            condition = f"({is_later} OR ({self._same(name, True)} AND {condition}))"
        return condition

    def _same(self, column: str, may_be_null: bool) -> str:
        """The plain form can use an index."""
        new, old = self._both(column)
        both_null = f" OR ({new} IS NULL AND {old} IS NULL)" if may_be_null else ""
        return f"({new} = {old}{both_null})"

    def _both(self, column: str) -> tuple[str, str]:
        return f"s.{self.dialect.quote(column)}", f"t.{self.dialect.quote(column)}"

    def _listed(self, columns: Sequence[str]) -> str:
        return ", ".join(map(self.dialect.quote, columns))
