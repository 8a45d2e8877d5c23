"""`join`, `lookup`, `exists` and `union`."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Self

import pyarrow as pa
from pydantic import BeforeValidator, Field, model_validator

from lakeway.core.form_hints import FormHints, Hint
from lakeway.core.settings import ANY_CASE, OneOrMore, SettingError, Text, mistake
from lakeway.core.wording import listing
from lakeway.flows.part import Check, Part
from lakeway.flows.steps.base import MAIN, Expression, Inputs, Names, Order, Step, first_rows
from lakeway.flows.text import aliased, nested, over, select, spelt
from lakeway.sql.evolution import conformed
from lakeway.sql.renaming import Edit, applied
from lakeway.sql.tokens import tokenize
from lakeway.sql.types import fields_within, type_name

_JOINS = {
    "inner": "JOIN",
    "left": "LEFT JOIN",
    "right": "RIGHT JOIN",
    "full": "FULL JOIN",
    "cross": "CROSS JOIN",
    "semi": "LEFT SEMI JOIN",
    "anti": "LEFT ANTI JOIN",
}


def _as_kind(how: Any) -> Any:
    words = [
        word for word in re.split(r"[\s_]+", str(how).lower()) if word not in ("outer", "join")
    ]
    return words[-1] if words else "full"


def _as_pairs(on: Any) -> Any:
    names = re.split(r"\s*,\s*", on) if isinstance(on, str) else on
    if not isinstance(names, list | dict):
        return names
    entries = names if isinstance(names, list) else [names]
    if any(isinstance(name, str) and "=" in name for name in entries):
        raise mistake("this takes the names of columns", "Write an expression under `condition`.")
    return [pair for e in entries for pair in (e.items() if isinstance(e, dict) else [(e, e)])]


@dataclass(frozen=True)
class Side:
    rows: Part
    alias: str

    def __str__(self) -> str:
        return aliased(str(self.rows), self.alias)

    def column(self, name: str) -> str:
        return f"{spelt(self.alias)}.{spelt(name)}"


class Pairing(Step):
    left: Text
    """The step whose columns come first and keep their names."""
    right: Text
    """The step whose rows are matched to those of the left."""
    on: Annotated[list[tuple[Text, Text]], BeforeValidator(_as_pairs)] = Field(default_factory=list)
    """Pairs of columns that must be equal. NULL matches nothing."""
    condition: Expression | None = None
    """A SQL condition that a pair of rows must meet, such as left.day >= right.valid_from. A
    column's step goes before its name, or else `left` or `right`."""

    input_keys: ClassVar[tuple[str, ...]] = ("left", "right")
    sql_keys: ClassVar[tuple[str, ...]] = ("condition",)
    form = FormHints(
        group="Combine",
        main=["on"],
        on=Hint(
            title="Match on",
            shape=dict[str, str],
            keys="Left column",
            key_editor="column",
            values="Right column",
            editor="column",
        ),
    )

    @model_validator(mode="after")
    def _says_which_rows_pair(self) -> Self:
        is_cross = getattr(self, "how", None) == "cross"
        if is_cross and (self.on or self.condition):
            raise mistake("a cross join pairs all rows", "Use how: inner.", at=["how"])
        if not (is_cross or self.on or self.condition):
            raise mistake(
                "nothing says which rows pair", "Give the columns, or a `condition`.", at=["on"]
            )
        return self

    def sides(self, inputs: Inputs) -> tuple[Side, Side]:
        aliases = [each.rpartition(".")[2] for each in (self.left, self.right)]
        if len({"left", "right", *map(str.lower, aliases)}) < 4:
            aliases = ["left", "right"]
        return Side(inputs[self.left], aliases[0]), Side(inputs[self.right], aliases[1])

    def keys(self, left: Side, right: Side) -> list[tuple[str, str]]:
        return [
            (left.rows.column(a, ("on",)).name, right.rows.column(b, ("on",)).name)
            for a, b in self.on
        ]

    def matching(self, left: Side, right: Side) -> str:
        parts = [f"{left.column(a)} = {right.column(b)}" for a, b in self.keys(left, right)]
        if self.condition:
            own = _with_aliases(self.condition, {"left": left.alias, "right": right.alias})
            parts.append(f"({own})" if parts else own)
        return f" ON {' AND '.join(parts)}" if parts else ""

    def of_the_right(
        self, left: Side, right: Side, names: list[str], prefix: str | None
    ) -> dict[str, str]:
        """Their SQL by their new names. A key that both sides name alike is there already."""
        shared = {b for a, b in self.keys(left, right) if a.lower() == b.lower()}
        prefix, found = prefix or f"{right.alias}_", {}
        for name in (each for each in names if each not in shared):
            new = prefix + name if left.rows.has(name) else name
            if new != name and (left.rows.has(new) or new.lower() in map(str.lower, names)):
                raise SettingError(
                    ("prefix",), f"both {name} and {new} are taken", "Set another prefix."
                )
            found[new] = right.column(name)
        return found


class Join(Pairing):
    """Combine the rows of two steps that match."""

    how: Annotated[
        Literal["inner", "left", "right", "full", "cross", "semi", "anti"],
        BeforeValidator(_as_kind),
    ] = "inner"
    """`inner` keeps the matches, and `left`, `right` and `full` also the unmatched rows of those
    sides. `cross` pairs all rows; `semi` and `anti` keep the left rows with and without a match."""
    prefix: Text | None = None
    """It goes before a right column whose name the left has too. By default the right step's name
    and _."""

    form = FormHints(
        "Join",
        "Merge join, Join rows, cross join, tJoin, tMap",
        main=["how", "on"],
        how=Hint(title="Join type"),
    )

    def queries(self, inputs: Inputs) -> dict[str, str]:
        left, right = self.sides(inputs)
        joined = f"{left}\n{_JOINS[self.how]} {right}{self.matching(left, right)}"
        items = [f"{spelt(left.alias)}.*"]
        shared = {a: b for a, b in self.keys(left, right) if a.lower() == b.lower()}
        if shared and self.how in ("right", "full"):
            items = [
                aliased(f"coalesce({left.column(name)}, {right.column(shared[name])})", name)
                if name in shared
                else left.column(name)
                for name in left.rows.names
            ]
        if self.how not in ("semi", "anti"):
            items += _listed(self.of_the_right(left, right, right.rows.names, self.prefix))
        return {MAIN: select(items, joined)}


class Exists(Pairing):
    """Keep the rows that have a match in another step, or those that have none."""

    negate: bool = False
    """Keep the left rows that have no match, instead of those that have one."""

    form = FormHints(
        "Exists",
        "semi join, anti join, not in, except",
        main=["on", "negate"],
        negate=Hint(title="Keep rows with no match"),
        left=Hint(help="The step whose rows are kept or left out."),
    )

    def queries(self, inputs: Inputs) -> dict[str, str]:
        (left, right), join = self.sides(inputs), _JOINS["anti" if self.negate else "semi"]
        return {MAIN: select("*", f"{left}\n{join} {right}{self.matching(left, right)}")}


class Lookup(Pairing):
    """Add columns from the matching row of another step, keeping each row once."""

    columns: Names = Field(default_factory=lambda: ["*"])
    """Columns of the right step, by names or wildcards. They are NULL where no row matches."""
    order_by: Order | None = None
    """The order of the right rows, such as updated_at DESC. The first that matches is taken."""
    on_multiple: Annotated[Literal["first", "fail"], ANY_CASE] = "first"
    """Take the first match, or fail the flow. `fail` does not work with a condition."""
    prefix: Text | None = None
    """It goes before a right column whose name the left has too. By default the right step's name
    and _."""

    sql_keys: ClassVar[tuple[str, ...]] = ("condition", "order_by")
    form = FormHints(
        "Lookup",
        "enrich, VLOOKUP, Stream lookup, Database lookup, tMap",
        main=["on", "columns"],
        columns=Hint(title="Columns to add"),
        on_multiple=Hint(title="On several matches"),
    )

    @model_validator(mode="after")
    def _can_tell_multiples(self) -> Self:
        if self.condition and self.on_multiple == "fail":
            raise mistake("this works only with `on` alone", at=["on_multiple"])
        return self

    def queries(self, inputs: Inputs) -> dict[str, str]:
        left, right = self.sides(inputs)
        added = self.of_the_right(
            left, right, right.rows.named(self.columns, "columns"), self.prefix
        )
        order, items = (
            right.rows.order_or(self.order_by),
            [f"{spelt(left.alias)}.*", *_listed(added)],
        )
        on, alias = self.matching(left, right), spelt(right.alias)
        if not self.condition:
            firsts = first_rows(right.rows, [b for _, b in self.keys(left, right)], order)
            return {MAIN: select(items, f"{left}\nLEFT JOIN {nested(firsts)} AS {alias}{on}")}
        ranked = select(
            ["*", f"row_number() {over((), [*order, *right.rows.tie_breakers()])} AS _rank"],
            right.rows,
        )
        numbered = select(
            ["*", f"row_number() {over((), left.rows.tie_breakers())} AS _row"], left.rows
        )
        joined = (
            f"{nested(numbered)} AS {spelt(left.alias)}\nLEFT JOIN {nested(ranked)} AS {alias}{on}"
        )
        pairs = select([*items, f"row_number() {over(['_row'], ['_rank'])} AS _place"], joined)
        return {
            MAIN: select(map(spelt, [*left.rows.names, *added]), nested(pairs), "WHERE _place = 1")
        }

    def checks(self, inputs: Inputs) -> list[Check]:
        if self.on_multiple != "fail":
            return []
        left, right = self.sides(inputs)
        key = [right.column(b) for _, b in self.keys(left, right)]
        used = f"{right}\nLEFT SEMI JOIN {left}{self.matching(left, right)}"
        query = select(key, used, f"GROUP BY {', '.join(key)}", "HAVING count(*) > 1")
        return [Check(query, f"of keys that {self.right} has more than once")]


class Union(Step):
    """Put the rows of several steps together, matching columns by name."""

    inputs: Annotated[OneOrMore[Text], Field(min_length=1)]
    """The steps whose rows are put together. A column that one lacks is NULL there."""
    distinct: bool = False
    """Keep only one of the rows that are alike in every column."""

    input_keys: ClassVar[tuple[str, ...]] = ("inputs",)
    form = FormHints(
        "Union",
        "append, concatenate, Append streams, tUnite",
        group="Combine",
        main=["inputs", "distinct"],
    )

    def queries(self, inputs: Inputs) -> dict[str, str]:
        """By name. A column that an input lacks is NULL there."""
        parts, names = [inputs[each] for each in self.inputs], dict[str, str]()
        for name in (name for rows in parts for name in rows.names):
            names.setdefault(name.lower(), name)
        nested_types = {name: _with_all_fields(name, parts) for name in names.values()}

        def value(rows: Part, name: str) -> str:
            if not (rows.has(name) and (type_ := nested_types[name])):
                return spelt(name) if rows.has(name) else "NULL"
            return conformed(spelt(name), rows.column(name, ()).type, type_)

        selects = (select((aliased(value(p, n), n) for n in names.values()), p) for p in parts)
        return {MAIN: f"\nUNION{'' if self.distinct else ' ALL'}\n".join(selects)}


def _with_all_fields(name: str, parts: list[Part]) -> pa.DataType | None:
    """SQL would pair the fields of structs by their places."""
    schemas = [pa.schema({name: each.column(name, ()).type}) for each in parts if each.has(name)]
    if not any(pa.types.is_struct(f.type) for each in schemas for f in fields_within(each)):
        return None
    try:
        return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except pa.ArrowException:
        types = listing(dict.fromkeys(type_name(each.field(0).type) for each in schemas))
        raise SettingError(("inputs",), f"{name} has the types {types}", "Cast one.") from None


def _listed(columns: dict[str, str]) -> list[str]:
    return [
        sql if sql.endswith(f".{spelt(name)}") else aliased(sql, name)
        for name, sql in columns.items()
    ]


def _with_aliases(condition: str, aliases: dict[str, str]) -> str:
    """`left.id` as `orders.id`."""
    tokens, own = list(tokenize(condition)), set(map(str.lower, aliases.values()))
    edits = [
        Edit(token.start, token.end, spelt(word if word in own else aliases[word]))
        for at, token in enumerate(tokens[:-1])
        if (word := token.text.lower()) in aliases
        and tokens[at + 1].text == "."
        and not (at and tokens[at - 1].text == ".")
    ]
    return applied(condition, edits)
