"""Cursors as values that can be compared: numbers, times in UTC with no zone, text or bytes."""

import datetime as dt
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context, Decimal, InvalidOperation
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lakeway.connectors.databases.selecting import require_comparable
from lakeway.core.errors import LakewayError
from lakeway.core.wording import excerpt
from lakeway.formats.cells.arrays import Mask, as_mask, cast_all, matches
from lakeway.formats.cells.date_patterns import EPOCH_UNITS, from_java
from lakeway.formats.cells.parse import is_number, parse, with_values
from lakeway.formats.cells.reading import Fit, Reading, Spelling
from lakeway.sql.types import TIMESTAMP, TIMESTAMP_NTZ, type_name

TIMES = ("timestamp", "timestamp_ntz", "date")
EXACT = Context(prec=100)
_ANY_NUMBER = pa.decimal256(76, 24)
_ISO = r"\d{4}-\d\d-\d\d([t ].*)?"


@dataclass
class CursorReader:
    path: Sequence[str]
    format: str | None
    is_sorted_as_text: bool  # by the source, if it is text there
    kind: str | None = None  # once a value has shown it

    def read(self, batch: pa.RecordBatch) -> pa.Array | None:
        """None if no row has a cursor."""
        values = batch[self.path[0]]
        for name in self.path[1:]:
            values = pc.struct_field(values, name)
        if values.type == pa.string():
            values = with_values(values)
        if pa.types.is_floating(values.type):
            values = pc.if_else(pc.is_finite(values), values, None)
        if values.null_count == len(values):
            return None
        kind, values = (
            self._from_text(values) if values.type == pa.string() else self._typed(values)
        )
        if self.kind and _family(kind) != _family(self.kind):
            raise self._error(
                f"it has values of two kinds: {self.kind} and {kind}",
                "Correct them, or run `lakeway state reset`.",
            )
        self.kind = kind
        return values

    def inside(self, values: pa.Array | None, count: int, least: Any) -> Mask:
        """Which rows a read from `least` finds. Only the source can tell that for its own text."""
        is_collated = self.kind == "text" and self.is_sorted_as_text
        return (
            np.ones(count, bool)
            if values is None or least is None or is_collated
            else at_least(values, least)
        )

    def _typed(self, values: pa.Array) -> tuple[str, pa.Array]:
        type_ = values.type
        if is_number(type_) and self.format in EPOCH_UNITS:
            scaled = pc.multiply(
                values.cast(pa.float64(), safe=False),
                EPOCH_UNITS[self.format] // dt.timedelta(microseconds=1),
            )
            return "timestamp", pc.floor(scaled).cast(pa.int64(), safe=False).cast(TIMESTAMP_NTZ)
        if pa.types.is_temporal(type_):
            return type_name(type_).lower(), values.cast(TIMESTAMP_NTZ)
        if is_number(type_) or type_ == pa.binary():
            return "number" if is_number(type_) else "binary", values
        raise self._error(f"it is {type_name(type_)}", "Choose a time or a number that grows.")

    def _from_text(self, texts: pa.Array) -> tuple[str, pa.Array]:
        given = texts.drop_null()
        has_pattern = self.format and self.format not in EPOCH_UNITS
        if has_pattern or matches(given[:1], _ISO).any():
            return self._times(texts, (from_java(str(self.format)),) if has_pattern else ())
        if matches(given, r"-?\d+(\.\d+)?").all():
            if not self.is_sorted_as_text and (numbers := cast_all(texts, _ANY_NUMBER)):
                return self._typed(numbers)
            # Padded numbers and long ones, such as 20260301, keep their length.
            lengths = pc.binary_length(given).unique().to_pylist()
            if len(lengths) > 1 or not (lengths[0] >= 8 or matches(given, "0.*").any()):
                cause = "its numbers are text, in which 10 comes before 9"
                raise self._error(cause, "CAST it in a query.")
        if matches(given[:1], r"\d\d?[./-]\w+[./-]\d{4}.*").any():
            cause = f"{excerpt(given[0])} is text that does not sort by time"
            raise self._error(cause, "Set watermark_format for an API, or CAST it in a query.")
        return "text", texts

    def _times(self, texts: pa.Array, patterns: tuple[str, ...]) -> tuple[str, pa.Array]:
        if not patterns and (times := cast_all(texts, TIMESTAMP_NTZ)) is not None:
            return "timestamp_ntz", times
        parsed = parse(texts, Reading(TIMESTAMP, Fit.DECLARED, Spelling(date_patterns=patterns)))
        if parsed.misfits is not None:
            cause = f"{excerpt(texts[int(parsed.misfits.argmax())])} is not a time"
            raise self._error(cause, "Correct it, or set watermark_format.")
        return "timestamp", parsed.values.cast(TIMESTAMP_NTZ)

    def _error(self, cause: str, remedy: str) -> LakewayError:
        return LakewayError(cause, place=f"watermark {'.'.join(self.path)}", remedy=remedy)


def _family(kind: str) -> str:
    return "time" if kind in TIMES else kind


def at_least(cursors: pa.Array, least: Any) -> Mask:
    """NULL counts as such too."""
    type_ = cursors.type
    require_comparable(least, type_)
    if type_ == pa.string():
        least = str(least)
    elif pa.types.is_floating(type_):
        cursors, least = cursors.cast(pa.float64()), float(least)
    elif pa.types.is_integer(type_):
        least = math.ceil(least)
    elif pa.types.is_decimal(type_):
        wide, step = pa.decimal256(76, type_.scale), Decimal(1).scaleb(-type_.scale)
        cursors, least = (
            cursors.cast(wide),
            pa.scalar(Decimal(least).quantize(step, ROUND_CEILING, EXACT), wide),
        )
    return ~as_mask(pc.less(cursors, least))


def parse_value(value: Any, kind: str | None = None) -> Any:
    """From the state or from a user, for whom its looks tell its kind."""
    if isinstance(value, dt.date):
        value = value.isoformat()
    text = str(value).strip()
    if kind in ("text", "binary"):
        return text if kind == "text" else bytes.fromhex(text)
    if kind in TIMES or (kind is None and re.fullmatch(_ISO, text, re.IGNORECASE)):
        time = dt.datetime.fromisoformat(text)
        return time.astimezone(dt.UTC).replace(tzinfo=None) if time.tzinfo else time
    with suppress(InvalidOperation):
        if (number := Decimal(text)).is_finite():
            return int(number) if number == int(number) else number
    if kind:
        raise ValueError(text)
    return text


def spell_value(value: Any, kind: str | None) -> str:
    if isinstance(value, dt.datetime):
        is_day = kind == "date" and value.time() == dt.time()
        return (
            value.date().isoformat() if is_day else value.isoformat() + "Z" * (kind == "timestamp")
        )
    if isinstance(value, bytes):
        return value.hex()
    if kind == "number":
        return re.sub(r"(\.\d*[1-9])0+$|\.0+$", r"\1", f"{Decimal(value):f}")  # no trailing zeros
    return str(value)
