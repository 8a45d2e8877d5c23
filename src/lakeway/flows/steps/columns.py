"""`select`, `derive` and `cast`."""

import re
from collections.abc import Collection
from typing import Annotated, Any, ClassVar, Literal

import pyarrow as pa
from pydantic import BeforeValidator, Field

from lakeway.core.form_hints import FormHints, Hint
from lakeway.core.settings import ANY_CASE, SettingError, Settings, Text, checked_by, mistake
from lakeway.flows.part import Part
from lakeway.flows.steps.base import Expressions, Names, Transform, require_row_wise
from lakeway.flows.text import aliased, nested, select, spelt, with_columns, words_in
from lakeway.sql.literals import literal
from lakeway.sql.types import parse_type, type_name
from lakeway.targets.local.parity.value import Value

_RENAMING = re.compile(r"(?i)(.+) AS (.+)")

OnError = Annotated[
    Literal["fail", "null"], BeforeValidator(lambda v: "null" if v is None else v), ANY_CASE
]


def _as_entries(columns: Any) -> Any:
    return [columns] if isinstance(columns, str | dict) else columns


class Select(Transform):
    """Choose, reorder, rename or drop columns."""

    columns: Annotated[list[Text | dict[Text, Text]], BeforeValidator(_as_entries)] = Field(
        default_factory=list
    )
    """The columns to keep, in order: names, wildcards such as amount_*, fields such as point.x, or
    EXPRESSION AS NAME. By default all."""
    drop: Names = Field(default_factory=list)
    """The columns to leave out, by names or wildcards."""
    rename: dict[Text, Text] = Field(default_factory=dict)
    """New names for columns."""

    sql_keys: ClassVar[tuple[str, ...]] = ("columns",)
    keeps_order: ClassVar[bool] = True
    form = FormHints(
        "Select",
        "rename, drop, mapping, Select values, tFilterColumns, tMap",
        group="Columns",
        main=["columns", "drop", "rename"],
        columns=Hint(editor="column"),
        rename=Hint(keys="Column", key_editor="column", values="New name"),
    )

    def query(self, rows: Part) -> str:
        if not (items := [aliased(sql, name) for name, sql in self._chosen(rows)]):
            raise SettingError(("drop" if self.drop else "columns",), "no column is left")
        return select(items, rows)

    def changed(self, rows: Part) -> Collection[str]:
        kept = {name for name, sql in self._chosen(rows) if sql == spelt(name)}
        return set(rows.names) - kept

    def _chosen(self, rows: Part) -> list[tuple[str, str]]:
        dropped = rows.named(self.drop, "drop")
        new_names = {
            rows.column(old, ("rename", old)).name: new for old, new in self.rename.items()
        }
        chosen, seen = list[tuple[str, str]](), set(dropped)
        for entry in self.columns or ["*"]:
            if isinstance(entry, str) and (name := Value(entry).text) is not None:  # of a template
                entry = {name: spelt(rows.column(name, ("columns",)).name)}
            if (
                isinstance(entry, str)
                and not rows.has(entry)
                and (found := _RENAMING.fullmatch(entry))
            ):
                entry = {found[2].strip("`"): found[1]}
            if isinstance(entry, dict):
                chosen += [(new, rows.value(old)) for new, old in entry.items()]
                continue
            if "." in entry and not rows.has(entry) and "," not in entry:  # a field of a struct
                chosen += rows.fields(entry, "columns").items()
                continue
            names = [name for name in rows.named([entry], "columns") if name not in seen]
            chosen += [(new_names.get(name, name), spelt(name)) for name in names]
            seen.update(names)
        return chosen


class Derive(Transform):
    """Add or replace columns with SQL expressions."""

    columns: Expressions
    """An expression for each, such as price * quantity. It can read the columns above it, and
    replaces one of the same name."""

    sql_keys: ClassVar[tuple[str, ...]] = ("columns",)
    keeps_order: ClassVar[bool] = True
    form = FormHints(
        "Derive",
        "derived column, Calculator, Formula, expression, tMap",
        group="Columns",
        columns=Hint(keys="Column", key_editor="column", values="Expression"),
    )

    def query(self, rows: Part) -> str:
        source, names, level = str(rows), rows.names, dict[str, str]()
        for name, sql in self.columns.items():
            require_row_wise(sql, ("columns", name))
            if not words_in(sql, spelt(name)).isdisjoint(map(str.lower, level)):
                source = nested(select(with_columns(names, level), source))
                known = set(map(str.lower, names))
                names, level = [*names, *(each for each in level if each.lower() not in known)], {}
            level[name] = rows.value(sql)
        return select(with_columns(names, level), source)

    def changed(self, rows: Part) -> Collection[str]:
        return self.columns


def _as_pattern(value: Any) -> Any:
    if isinstance(value, int | float):
        raise mistake("YAML has read this as a number", "Put it in quotes.")
    return value


class Conversion(Settings):
    type: Annotated[str, checked_by(parse_type)]
    format: Annotated[str, BeforeValidator(_as_pattern)] | None = None
    """A pattern such as dd/MM/yyyy, or for a number 999,999.99."""


class Cast(Transform):
    """Change the types of columns."""

    columns: Annotated[
        dict[
            Text,
            Annotated[
                Conversion, BeforeValidator(lambda v: {"type": v} if isinstance(v, str) else v)
            ],
        ],
        Field(min_length=1),
    ]
    """The new type of each, such as DECIMAL(12,2). In YAML, a type can have a pattern: {type: DATE,
    format: dd/MM/yyyy}."""
    on_error: OnError = "fail"
    """Whether a value that cannot be converted fails the flow, or becomes NULL."""

    keeps_order: ClassVar[bool] = True
    form = FormHints(
        "Cast",
        "convert, data type, Select values, tConvertType",
        group="Columns",
        main=["columns", "on_error"],
        columns=Hint(
            shape=dict[str, str], keys="Column", key_editor="column", values="Type", editor="type"
        ),
    )

    def query(self, rows: Part) -> str:
        new = {}
        for written, conversion in self.columns.items():
            for name in rows.named([written], "columns"):
                new[name] = self._converted(spelt(name), rows.schema.field(name).type, conversion)
        return select(with_columns(rows.names, new), rows)

    def changed(self, rows: Part) -> Collection[str]:
        return rows.named(list(self.columns), "columns")

    def _converted(self, sql: str, own: pa.DataType, conversion: Conversion) -> str:
        to, trying = parse_type(conversion.type), "try_" if self.on_error == "null" else ""
        if pattern := conversion.format and literal(conversion.format):
            if to == pa.string():
                function = "date_format" if pa.types.is_temporal(own) else "to_char"
                return f"{function}({sql}, {pattern})"
            sql = sql if own == pa.string() else f"CAST({sql} AS STRING)"
            function = "to_timestamp" if pa.types.is_temporal(to) else "to_number"
            sql = f"{trying}{function}({sql}, {pattern})"
        return f"{trying.upper()}CAST({sql} AS {type_name(to)})"
