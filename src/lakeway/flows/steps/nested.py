"""`flatten`, `parse` and `stringify`."""

from collections.abc import Collection
from typing import Annotated, Any, ClassVar, Literal

import pyarrow as pa
from pydantic import BeforeValidator, Field

from lakeway.core.form_hints import FormHints, Hint
from lakeway.core.settings import ANY_CASE, SettingError, Text, checked_by
from lakeway.flows.part import Part
from lakeway.flows.steps.base import Names, Transform
from lakeway.flows.steps.columns import OnError
from lakeway.flows.text import aliased, select, spelt, with_columns
from lakeway.sql.literals import literal
from lakeway.sql.names import quote, unquote
from lakeway.sql.types import is_list, parse_fields, type_name

Format = Annotated[Literal["json", "csv"], ANY_CASE]


class Flatten(Transform):
    """Turn an array or a map into rows, or a struct into columns."""

    column: Text
    """The array, map or struct, or a field inside one, such as order.lines."""
    keep_empty: bool = True
    """Keep a row whose array is empty or NULL."""
    position: Text | None = None
    """The name of a column to add, with each item's place from 0."""
    prefix: str | None = None
    """It goes before all new columns. By default only a name that is taken gets one: the column's
    name and _."""

    form = FormHints(
        "Flatten",
        "explode, unnest, unroll, tNormalize",
        group="Nested data",
        column=Hint(editor="column"),
        position=Hint(title="Position column"),
    )

    def query(self, rows: Part) -> str:
        column, value = rows.field(self.column, ("column",))
        type_, view, is_inner = column.type, "", value != spelt(column.name)
        if type_ is None or not type_.num_fields:
            cause = f"{column.name} is {type_name(type_)}, and no array, map or struct"
            raise SettingError(("column",), cause, "A `parse` step reads JSON from text.")
        if pa.types.is_struct(type_):
            new = {each.name: f"{value}.{spelt(each.name)}" for each in type_}
        else:
            new = _parts(type_, column.name)
            made = [
                *(["_at"] if self.position else []),
                *(["_item"] if is_list(type_) else ["_key", "_item"]),
            ]
            function, outer = (
                "posexplode" if self.position else "explode",
                "OUTER " if self.keep_empty else "",
            )
            view = f"LATERAL VIEW {outer}{function}({value}) _items AS {', '.join(made)}"
        items, at = list(map(spelt, rows.names)), len(rows.names)
        if not is_inner:
            del items[at := rows.names.index(column.name)]
        named = self._named(new, {name.lower() for name in map(unquote, items)}, column.name)
        items[at:at] = (aliased(sql, name) for name, sql in named.items())
        return select(
            [*items, *([aliased("_at", self.position)] if self.position and view else [])],
            rows,
            view,
        )

    def _named(self, new: dict[str, str], taken: set[str], column: str) -> dict[str, str]:
        def name_of(name: str) -> str:
            is_taken = name.lower() in taken
            return (
                (f"{column}_" if is_taken else "") + name
                if self.prefix is None
                else self.prefix + name
            )

        return {name_of(name): sql for name, sql in new.items()}


def _parts(type_: pa.DataType, column: str) -> dict[str, str]:
    if not is_list(type_):
        return {"key": "_key", "value": "_item"}
    if pa.types.is_struct(type_.value_type):
        return {each.name: f"_item.{spelt(each.name)}" for each in type_.value_type}
    return {column: "_item"}


def _as_type(schema: Any) -> Any:
    is_by_name = isinstance(schema, dict)
    return (
        ", ".join(f"{quote(name)} {type_}" for name, type_ in schema.items())
        if is_by_name
        else schema
    )


class Parse(Transform):
    """Read JSON or CSV text in a column into a struct or an array."""

    column: Text
    """The column that has the text."""
    type_: Annotated[str, BeforeValidator(_as_type), checked_by(parse_fields)] = Field(
        alias="schema"
    )
    """The fields and their types, such as id INT, name STRING. Or a whole type, such as
    ARRAY<INT>."""
    format: Format = "json"
    """How the text is written."""
    sep: Annotated[str, Field(min_length=1, max_length=1)] = ","
    """For CSV, the one character between fields."""
    into: Text | None = None
    """The name of the column for the result. By default it replaces the text."""
    on_error: OnError = "fail"
    """Whether text that cannot be read fails the flow, or gives NULL."""

    keeps_order: ClassVar[bool] = True
    form = FormHints(
        "Parse",
        "from_json, JSON input, Split fields, tExtractJSONFields, tExtractDelimitedFields",
        group="Nested data",
        main=["column", "format", "type_"],
        column=Hint(editor="column"),
        type_=Hint(title="Schema"),
        sep=Hint(title="Separator"),
        into=Hint(title="Into column"),
    )

    def query(self, rows: Part) -> str:
        column, type_ = rows.column(self.column, ("column",)), parse_fields(self.type_)
        text = spelt(column.name)
        if self.format == "csv" and not pa.types.is_struct(type_):
            raise SettingError(("schema",), "CSV needs fields", "Write NAME: TYPE for each.")
        parsed = self._of_csv(text, type_) if self.format == "csv" else self._of_json(text, type_)
        return select(with_columns(rows.names, {self.into or column.name: parsed}), rows)

    def changed(self, rows: Part) -> Collection[str]:
        return [self.into or self.column]

    def _of_json(self, text: str, type_: pa.DataType) -> str:
        """As text first, since from_json makes NULL of a value that does not fit its type."""
        texts = f"from_json({text}, {literal(type_name(_as_texts(type_)))})"
        is_valid = f"json_{'array_length' if is_list(type_) else 'object_keys'}({text}) IS NOT NULL"
        return self._if_valid(text, is_valid, self._cast(texts, type_), "JSON of this kind")

    def _of_csv(self, text: str, type_: pa.DataType) -> str:
        """By a regular expression, which every engine reads alike."""
        sep = f"\\x{{{ord(self.sep):x}}}"
        cell = f'("(?:[^"]|"")*"|[^{sep}"]*)'
        pattern = literal(f"^{sep.join([cell] * len(type_))}$")

        def field(at: int) -> str:
            own = f"regexp_replace(regexp_extract({text}, {pattern}, {at + 1}), '^\"|\"$', '')"
            return self._cast(f"""nullif(replace({own}, '""', '"'), '')""", type_[at].type)

        fields = ", ".join(f"{literal(each.name)}, {field(at)}" for at, each in enumerate(type_))
        return self._if_valid(
            text, f"{text} RLIKE {pattern}", f"named_struct({fields})", f"{len(type_)} fields"
        )

    def _cast(self, sql: str, type_: pa.DataType) -> str:
        return f"{'TRY_' if self.on_error == 'null' else ''}CAST({sql} AS {type_name(type_)})"

    def _if_valid(self, text: str, is_valid: str, parsed: str, what: str) -> str:
        complaint = f"concat({literal(f'{self.column} is not {what}: ')}, left({text}, 100))"
        otherwise = (
            f" WHEN trim({text}) <> '' THEN raise_error({complaint})"
            if self.on_error == "fail"
            else ""
        )
        return f"CASE WHEN {is_valid} THEN {parsed}{otherwise} END"


def _as_texts(type_: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(type_):
        return pa.struct([(each.name, _as_texts(each.type)) for each in type_])
    if pa.types.is_map(type_):
        return pa.map_(pa.string(), _as_texts(type_.item_type))
    return pa.list_(_as_texts(type_.value_type)) if is_list(type_) else pa.string()


class Stringify(Transform):
    """Write columns as JSON or CSV text."""

    columns: Names
    """The columns to write. One struct, array or map is written as it is, and anything else as a
    record."""
    format: Format = "json"
    """How the text is written."""
    sep: Annotated[str, Field(min_length=1, max_length=1)] = ","
    """For CSV, the one character between fields."""
    into: Text | None = None
    """The name of the column for the text, which several columns need. By default it replaces the
    one column."""

    keeps_order: ClassVar[bool] = True
    form = FormHints(
        "Stringify",
        "to_json, serialise, JSON output, Concat fields, tWriteJSONField",
        group="Nested data",
        main=["columns", "format", "into"],
        sep=Hint(title="Separator"),
        into=Hint(title="Into column"),
    )

    @classmethod
    def respell_keys(cls, data: dict[Any, Any]) -> dict[Any, Any]:
        return {"columns" if key == "column" else key: value for key, value in data.items()}

    def query(self, rows: Part) -> str:
        names = rows.named(self.columns, "columns")
        if len(names) != 1 and not self.into:
            raise SettingError(("into",), "several columns need this key")
        values, type_ = (
            list(map(spelt, names)),
            rows.schema.field(names[0]).type if len(names) == 1 else pa.null(),
        )
        if self.format == "json":
            text = (
                f"to_json({values[0]})"
                if type_.num_fields
                else f"to_json(struct({', '.join(values)}))"
            )
        elif pa.types.is_struct(type_):
            line = self._line([f"{values[0]}.{spelt(each.name)}" for each in type_])
            text = f"CASE WHEN {values[0]} IS NOT NULL THEN {line} END"
        else:
            text = self._line(values)
        return select(with_columns(rows.names, {self.into or names[0]: text}), rows)

    def changed(self, rows: Part) -> Collection[str]:
        return [self.into] if self.into else self.columns

    def _line(self, values: list[str]) -> str:
        needs_quotes = literal(f'[\\x{{{ord(self.sep):x}}}"\\r\\n]')

        def cell(value: str) -> str:
            text = f"CAST({value} AS STRING)"
            quoted = f"""concat('"', replace({text}, '"', '""'), '"')"""
            return f"coalesce(if({text} RLIKE {needs_quotes}, {quoted}, {text}), '')"

        return f"concat_ws({literal(self.sep)}, {', '.join(map(cell, values))})"
