"""MERGE, as plain joins of the table with its stored source, and one commit."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from lakeway.sql.cursor import Cursor
from lakeway.sql.merge import Assignment, read_merge
from lakeway.sql.names import quote, unquote
from standin.arrays import conform_rows
from standin.errors import SqlError
from standin.sql.assign import assigned_values, column_path, compute, current_values, read_target
from standin.sql.context import counts
from standin.sql.rows import require_columns
from standin.sql.text import Text
from standin.table import ROW, numbered
from standin.types import by_name, merged, widens

# In the order in which they must be written.
_KINDS = {
    "WHEN MATCHED": ("matched", "UPDATE SET", "DELETE"),
    "WHEN NOT MATCHED BY SOURCE": ("left", "UPDATE SET", "DELETE"),
    "WHEN NOT MATCHED BY TARGET": ("new", "INSERT"),
    "WHEN NOT MATCHED": ("new", "INSERT"),
}
_ORDER = ["matched", "new", "left"]


def merge(context, cursor):
    evolves = cursor.expect("MERGE INTO", "MERGE WITH SCHEMA EVOLUTION INTO") != "MERGE INTO"
    name, alias = read_target(context, cursor, "USING")
    alias, rest = _without_schemas(context, name, alias, cursor.sql[cursor.token.start :])
    statement = read_merge(Cursor(rest))
    with context.writing(name) as table:
        require_columns(table)
        run = _Merge(context, table.latest, alias, statement, evolves)
        run.compute()
        metrics = {f"numTargetRows{verb}": count for verb, count in run.counts.items()}
        added = pa.concat_tables(run.added) if run.added else None
        # Databricks commits even when no row changes.
        context.commit(
            table,
            "MERGE",
            added,
            pa.chunked_array([each for part in run.removed for each in part.chunks], pa.int64()),
            parameters={"predicate": statement.on[:1000]},
            metrics=metrics | {"numSourceRows": len(run.source)},
            schema=run.schema,
        )
    return counts(
        num_affected_rows=sum(run.counts.values()),
        **{f"num_{verb.lower()}_rows": count for verb, count in run.counts.items()},
    )


def _without_schemas(context, target, alias, sql):
    """The target's alias, and the rest of the statement with no `schema.table.column`."""
    if not re.search(r"\.(\w+|`[^`]+`)\.", sql):
        return alias, sql
    text, cursor = Text(sql), Cursor(sql)
    cursor.expect("USING")
    if text.is_name(1) and (source := context.name(cursor)) and cursor.sees("ON"):
        text.qualify(source, source[2])
        alias = "_standin_target" if alias == source[2] else alias
    if alias in (target[2], "_standin_target"):
        text.qualify(target, alias)
    return alias, str(text)


class _Merge:
    def __init__(self, context, version, alias, statement, evolves):
        self.context, self.version, self.statement = context, version, statement
        self.alias, self.evolves = alias, evolves
        self.clauses = _by_kind(statement.clauses)
        self.source_alias = quote(_alias_of(statement.source))
        self.source = context.query(f"SELECT * FROM {statement.source}")
        self.schema = self._evolved() if evolves else version.schema
        for clause in statement.clauses:
            if clause.star_except is not None:
                clause.assignments = self._spelt_out(clause)
        self.added, self.removed = [], []
        self.counts = {"Updated": 0, "Deleted": 0, "Inserted": 0}

    def _evolved(self):
        """Only a column that the source has, under that name, is added or changed."""
        names = set()
        for clause in self.statement.clauses:
            names |= {column_path(each, self.alias)[0].lower() for each in clause.assignments}
            if clause.star_except is not None:
                names |= by_name(self.source.schema).keys() - clause.star_except
        may_widen = self.version.has("delta.enableTypeWidening")

        def settle(old, new, _):
            return new if may_widen and widens(old, new, automatically=True) else old

        given = pa.struct([each for each in self.source.schema if each.name.lower() in names])
        return pa.schema(list(merged(pa.struct(self.version.schema), given, settle)))

    def _spelt_out(self, clause):
        given = by_name(self.source.schema)
        wanted = [name for name in self.schema.names if name.lower() not in clause.star_except]
        if not self.evolves and (absent := [name for name in wanted if name.lower() not in given]):
            message = f"Cannot resolve {absent[0]} among the columns of the source."
            raise SqlError("DELTA_MERGE_UNRESOLVED_EXPRESSION", message)
        return [
            Assignment([name], f"{self.source_alias}.{quote(name)}")
            for name in wanted
            if name.lower() in given
        ]

    def compute(self):
        context, alias = self.context, quote(self.alias)
        target = f"{context.name_version(self.version, numbered=True)} AS {alias}"
        source = f"{context.hold(numbered(self.source))} AS {self.source_alias}"
        joined = f"{target} JOIN {source} ON ({self.statement.on}\n)"
        pairs = context.query(
            f"SELECT {alias}.{ROW} AS t, {self.source_alias}.{ROW} AS s, "
            f"{self._choice('matched')} AS clause FROM {joined}"
        )
        self._require_one_match(pairs)
        self._apply("matched", joined, pairs["clause"])
        if self.clauses["new"]:
            is_matched = pc.is_in(pa.arange(0, len(self.source)), pairs["s"])
            if len(pairs):
                new = self.source.filter(pc.invert(is_matched))
                source = f"{context.hold(new)} AS {self.source_alias}"
            self._apply("new", source)
        if self.clauses["left"]:
            matched = context.hold(pa.table({"_standin_matched": pairs["t"]}))
            self._apply("left", f"{target} LEFT ANTI JOIN {matched} ON {ROW} = _standin_matched")

    def _choice(self, kind):
        """SQL for the position of the first clause whose condition holds."""
        cases = [
            f"WHEN ({condition or 'TRUE'}\n) THEN {at}"
            for at, (condition, _) in enumerate(self.clauses[kind])
        ]
        return f"CASE {' '.join(cases)} END" if cases else "CAST(NULL AS INT)"

    def _require_one_match(self, pairs):
        if [(each, clause.verb) for each, clause in self.clauses["matched"]] == [(None, "DELETE")]:
            return
        changed = pairs["t"].filter(pairs["clause"].is_valid())
        if len(pc.unique(changed)) < len(changed):
            raise SqlError(
                "DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE",
                "Multiple source rows matched and attempted to modify the same target row.",
            )

    def _apply(self, kind, rows, chosen=None):
        number = f"{quote(self.alias)}.{ROW}"
        for at, (_, clause) in enumerate(self.clauses[kind]):
            # A clause that takes no row is still checked.
            is_idle = chosen is not None and not pc.any(pc.equal(chosen, at)).as_py()
            source = f"{rows} WHERE {'FALSE' if is_idle else f'{self._choice(kind)} = {at}'}"
            if clause.verb == "DELETE":
                gone = self.context.query(f"SELECT DISTINCT {number} FROM {source}")[0]
                self.removed.append(gone)
                self.counts["Deleted"] += len(gone)
                continue
            schema = self.schema.append(pa.field(ROW, pa.int64()))
            values = assigned_values(clause.assignments, self.schema, self.alias)
            if kind != "new":
                values = current_values(self.version.schema, self.alias) | values | {ROW: number}
            result = compute(self.context, schema, values, source, evolves=self.evolves)
            self.added.append(conform_rows(result, self.schema))
            self.counts["Inserted" if kind == "new" else "Updated"] += len(result)
            if kind != "new":
                self.removed.append(result[ROW])


def _by_kind(clauses):
    """Each clause with its condition, or None."""
    found, last = {kind: [] for kind in _ORDER}, 0
    for clause in clauses:
        cursor = Cursor(clause.condition)
        kind, *verbs = _KINDS[cursor.expect(*_KINDS)]
        condition = cursor.rest() if cursor.accept("AND") else None
        cursor.expect_end()
        if clause.verb not in verbs or _ORDER.index(kind) < last:
            raise SqlError("PARSE_SYNTAX_ERROR", f"Syntax error at or near '{clause.condition}'.")
        if found[kind] and found[kind][-1][0] is None:
            message = "Only the last clause of a kind can omit its condition."
            raise SqlError("NON_LAST_MATCHED_CLAUSE_OMIT_CONDITION", message)
        found[kind].append((condition, clause))
        last = _ORDER.index(kind)
    return found


def _alias_of(source):
    text = Text(source)
    at = len(text) - 1
    if text.word(at) == ")":
        at = next(start for start, end in text.closing.items() if end == at) - 1
        if text.word(at - 1) in ("AS", ")"):
            message = "Column aliases are not allowed in MERGE."
            raise SqlError("COLUMN_ALIASES_NOT_ALLOWED", message)
        return "_standin_source"
    if text.word(at - 1) == "OF":
        at -= 4
    elif text.word(at - 1) == "@":
        at -= 2
    return unquote(text.tokens[at].text)
