"""merge, delete, scd2 and replace_by: choose the rules, and have the target apply them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.core.wording import counted, excerpt, one_line
from lakeway.formats.export import as_text
from lakeway.formats.parquet_files import subset
from lakeway.formats.parquet_writer import FileSeries
from lakeway.lakehouse.destination import Destination
from lakeway.lakehouse.writes.outlet import Batch
from lakeway.sql.changes import DELETES, MergeRules, Relations
from lakeway.sql.history import HistoryRules
from lakeway.sql.names import unquote
from lakeway.sql.tokens import tokenize
from lakeway.sql.types import type_name
from lakeway.targets.protocol import (
    UNKNOWN,
    Change,
    Counts,
    Lookup,
    Staged,
    TableWrite,
    local_files,
    type_source,
)


class KeyedWrite:
    def __init__(
        self,
        write: TableWrite,
        to: Destination,
        batch: Batch,
        schema: pa.Schema,
        hints: Collection[str],
    ) -> None:
        self._write, self._to, self._batch = write, to, batch
        self._rules = rules_for(to, batch, schema, hints)
        self._edit = write.edit(schema, self._rules)
        self._keys = subset(schema, self._rules.key)
        self._as_they_are: Staged = ()  # staged files that need no editing

    def run(self, change: Change, is_news: bool) -> Counts:
        batch = self._batch
        if batch.all_keys is not None and not self._write.is_known_empty:
            self._remove_vanished(batch.all_keys)
        if batch.rows:
            self._require_whole_keys(change)
            self._replace() if self._to.replace_by else self._merge()
        if not (is_news or self._as_they_are or self._edit.has_changes):
            return Counts()
        return self._edit.commit(replace(change, operation="MERGE", files=self._as_they_are))

    def _replace(self) -> None:
        files = self._as_they_are = self._batch.files
        lookup = Lookup(files, self._keys, self._rules.key, self._keys)
        for piece in () if self._write.is_known_empty else self._edit.match(lookup).pieces:
            self._edit.apply(self._rules.removal(piece))

    def _merge(self) -> None:
        batch, rules, edit = self._batch, self._rules, self._edit
        remembered = [*rules.key, *rules.order_by] if rules.order_by else []
        # The first rows of a table are the most that it ever gets, and they need no comparing.
        required = [field.name for field in rules.schema if not field.nullable]
        may_pass = (
            self._to.mode == "merge" and not rules.delete_when and not batch.has_null(required)
        )
        is_blank = not self._write.state().tombstones and self._write.is_known_empty
        columns = rules.schema if self._to.mode == "delete" else batch.schema
        lookup = Lookup(batch.files, columns, rules.key, rules.schema, remembered)
        match = (
            None
            if may_pass and is_blank and batch.is_known_distinct(rules.key)
            else edit.match(lookup)
        )
        if match is None or (may_pass and match.is_all_new):
            self._as_they_are = batch.files
            return
        for piece in match.pieces:
            if self._to.mode != "delete":
                self._check(piece)
            edit.apply(rules.changes(piece))
            if remembered and rules.delete_when:
                edit.remember_deleted(rules.new_deletes(piece), subset(columns, remembered))

    def _check(self, piece: Relations) -> None:
        """One query in all, since the search for a conflict evaluates delete_when too."""
        try:
            require_no_conflict(self._edit.query, self._rules, piece)
        except LakewayError:
            self._try_condition(piece)
            raise
        if not piece.has_repeats:
            self._try_condition(piece)

    def _try_condition(self, piece: Relations) -> None:
        if not self._to.delete_when:
            return
        try:
            query = f"SELECT count(*) FROM {self._rules.events(piece)} WHERE {DELETES}"
            self._edit.query(query).read_all()
        except LakewayError as error:
            remedy = "It must be true or false, over columns that the source or the table has."
            raise LakewayError(
                one_line(error.cause, 200), place="delete_when", remedy=remedy
            ) from None

    def _remove_vanished(self, all_keys: Sequence[Path]) -> None:
        rules, edit = self._rules, self._edit
        present, stored = (
            [*all_keys, *local_files(self._batch.files)],
            subset(rules.schema, rules.presence),
        )
        vanished, total = FileSeries(self._write.folder, self._keys), 0
        for piece in edit.match(Lookup(present, self._keys, rules.key, stored, (), True)).pieces:
            stored_rows = edit.query(f"SELECT count(*) FROM {rules.live(piece)}")
            total += sum(count.as_py() for batch in stored_rows for count in batch[0])
            for keys in edit.query(rules.missing_keys(piece)):
                vanished.write(keys.rename_columns(self._keys.names).cast(self._keys))
        files = vanished.close()
        if vanished.rows > total * self._batch.max_delete_share:
            raise LakewayError(
                f"the source no longer has {vanished.rows:,} of {counted(total, 'row')}, "
                f"which is more than {self._batch.max_delete_share:.0%}, so nothing was written",
                remedy="Check the source. To delete them, raise max_delete_share.",
            )
        wanted = rules.schema if self._to.mode == "scd2" else self._keys
        pieces = edit.match(Lookup(files, self._keys, rules.key, wanted)).pieces if files else ()
        for piece in pieces:
            edit.apply(rules.vanished(piece))

    def _require_whole_keys(self, change: Change) -> None:
        """Delta stores an empty partition value as NULL, so the row would never be found again."""
        table = self._write.table
        for name in change.partition_by or (table.partition_by if table else ()):
            is_text = name in self._keys.names and self._keys.field(name).type == pa.string()
            if is_text and self._batch.has_empty_text(name):
                cause = f"{name} is empty text in a row, which a partition cannot tell from NULL"
                raise LakewayError(cause, remedy="Make it NULL, or partition by another column.")


def rules_for(
    to: Destination, batch: Batch, schema: pa.Schema, hints: Collection[str] = ()
) -> MergeRules:
    key = batch.columns(to.replace_by or to.key, "replace_by" if to.replace_by else "key")
    order_by = batch.columns(to.order_by, "order_by")
    for column in map(schema.field, [*key, *order_by]):
        if column.type.num_fields:
            cause = (
                f"{column.name} is {type_name(column.type)}, which cannot be a key or give an order"
            )
            raise LakewayError(cause, remedy="Choose a column of simple values.")
    if to.mode == "delete":
        return MergeRules(subset(schema, [*key, *order_by]), key, order_by, "TRUE")
    ignored = [name for name in batch.bookkeeping if name not in order_by]
    rules = MergeRules(
        schema, key, order_by, _condition(to, batch), batch.absent, ignored, batch.has_implied_order
    )
    if to.mode != "scd2":
        return rules
    about_events = {*hints, *map(str.lower, order_by), (batch.cursor or "").lower()}
    history = HistoryRules(**vars(rules))
    tracked = batch.columns(to.track, "track") or [
        name for name in history.compared if name.lower() not in about_events
    ]
    shows_the_present = (
        batch.all_keys is not None or batch.has_distinct_keys or batch.has_implied_order
    )
    return replace(history, tracked=tracked, shows_the_present=shows_the_present)


def _condition(to: Destination, batch: Batch) -> str | None:
    """delete_when, with NULL for each column that has no values: its type is only a guess."""
    untyped = {field.name.lower() for field in batch.schema if type_source(field) == UNKNOWN}
    tokens = tokenize(to.delete_when or "")
    text = to.delete_when
    for token in reversed([each for each in tokens if unquote(each.text).lower() in untyped]):
        text = text and f"{text[: token.start]}NULL{text[token.end :]}"
    return text


def require_no_conflict(
    ask: Callable[[str], pa.RecordBatchReader], rules: MergeRules, piece: Relations
) -> None:
    if not piece.has_repeats:
        return
    for row in ask(rules.conflict(piece)).read_all().to_pylist():
        values = (
            f"{name} = {excerpt(value) if isinstance(value, str) else as_text(value, 'NULL')}"
            for name, value in zip(rules.key, row.values(), strict=True)
        )
        cause = f"different rows have the key {', '.join(values)}"
        if rules.order_by:
            cause += f", and the same {' and '.join(rules.order_by)}"
        how = (
            "Add a column to order_by"
            if rules.order_by
            else "Set order_by (--order-by) to a column"
        )
        raise LakewayError(cause, remedy=f"{how} that tells the latest, or add one to the key.")
