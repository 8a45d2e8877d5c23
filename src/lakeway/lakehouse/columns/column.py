"""A column of any shape: simple values, a struct, an array or a map."""

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lakeway.core.errors import LakewayError
from lakeway.formats.base import MAX_COLUMNS, Typing
from lakeway.formats.cells.arrays import as_mask
from lakeway.formats.cells.reading import Fit
from lakeway.formats.json.values import JSON_TEXT, TOO_DEEP, to_json_text
from lakeway.lakehouse.columns.cell_reader import CellReader
from lakeway.lakehouse.columns.shapes import (
    Shape,
    as_list,
    decoded,
    from_json_text,
    shape_of,
    with_elements,
)
from lakeway.lakehouse.columns.shared import Converted, Learning, Misfit, Origin
from lakeway.lakehouse.columns.simple import Simple, mismatch
from lakeway.sql.types import MAX_NESTING, list_of


class Column:
    def __init__(
        self,
        name: str,
        parent: "Column | None",
        learning: Learning,
        type_: pa.DataType | None = None,
        fit: Fit = Fit.TYPICAL,
        casts: bool = False,
    ) -> None:
        self.name = name
        self.path: str = f"{parent.path}.{name}" if parent and parent.path else name
        self._depth: int = parent._depth + 1 if parent else 0
        self._learning = learning
        self._is_given = type_ is not None
        self._shape: Shape | None = None if type_ is None else shape_of(type_)
        self._simple = Simple(
            self.path, learning, type_ if self._shape == "simple" else None, fit, casts
        )
        # A struct's fields by lower-case name. Arrays and maps have one child, for their elements.
        self.children: dict[str, Column] = {}
        if type_ is not None:
            for field in map(type_.field, range(type_.num_fields)):
                name = field.name if self._shape == "struct" else "element"
                self.children[name.lower()] = Column(name, self, learning, field.type, fit, casts)

    @property
    def type(self) -> pa.DataType | None:
        """None until a value shows it. Inside another column, that makes it STRING."""
        if self._shape in (None, "simple"):
            return self._simple.type
        with self._learning.lock:
            fields = [(child.name, child.type_or_text) for child in self.children.values()]
        if self._shape == "struct":
            return pa.struct(fields) if fields else pa.string()  # Parquet has no empty struct.
        element = fields[0][1]
        return (
            list_of(element) if self._shape == "list" else pa.map_(*(each.type for each in element))
        )

    @property
    def type_or_text(self) -> pa.DataType:
        return pa.string() if (type_ := self.type) is None else type_

    def readers(self) -> Iterator[tuple[str, CellReader]]:
        if self._shape == "simple":
            yield self.path, self._simple.reader
        for child in self.children.values():
            yield from child.readers()

    def convert(self, values: pa.Array, origin: Origin, typing: Typing) -> Converted:
        values = decoded(values, typing)
        if values.type == pa.null() or (typing != "typed" and values.null_count == len(values)):
            return Converted(None)
        found = shape_of(values.type)
        shape = self._take_shape(found, values.type, origin, typing)
        misfits: tuple[Misfit, ...] = ()
        if shape != found:
            # Whatever the two shapes are, JSON text leads from one to the other.
            if found != "simple" or values.type == pa.float64():
                self._learning.require_json_text(self.path, origin)
            is_cell = values.type == pa.string() and typing != "json"
            texts, typing = values if is_cell else to_json_text(values), "json"
            if shape == "simple":
                values = pa.ExtensionArray.from_storage(JSON_TEXT, texts)
            else:
                values, misfits = from_json_text(texts, shape, self.path, origin.text_paths)
                if values.type == pa.null():
                    return Converted(None, misfits)
        if shape == "simple":
            converted = self._convert_simple(values, origin, typing)
        elif shape == "struct":
            converted = self._convert_struct(values, origin, typing)
        else:
            converted = self._convert_elements(values, origin, typing, shape)
        return Converted(converted.values, misfits + converted.misfits)

    def convert_fields(
        self,
        names: Sequence[str],
        arrays: Sequence[pa.Array],
        origin: Origin,
        typings: Sequence[Typing],
    ) -> tuple[dict[str, pa.Array], tuple[Misfit, ...]]:
        """The values by the lower-case name of their child, leaving out those that are all NULL."""
        parts: dict[str, list[pa.Array]] = {}
        misfits: list[Misfit] = []
        for name, array, typing in zip(names, arrays, typings, strict=True):
            converted = self.child(name, origin).convert(array, origin, typing)
            misfits += converted.misfits
            if converted.values is not None:
                parts.setdefault(name.lower(), []).append(converted.values)
        # Records may spell one key in several letter cases.
        for key, arrays in parts.items():
            if len(arrays) > 1:
                given = sum(as_mask(array.is_valid()).astype(int) for array in arrays)
                reason, path = (
                    "the key is given twice, in different letter case",
                    self.children[key].path,
                )
                misfits += (
                    Misfit(int(row), path, None, reason) for row in np.flatnonzero(given > 1)
                )
        return {key: reduce(_first_valid, arrays) for key, arrays in parts.items()}, tuple(misfits)

    def child(self, name: str, origin: Origin) -> "Column":
        if child := self.children.get(name.lower()):
            return child
        with self._learning.lock:
            if name.lower() not in self.children:
                self._check_growth(name, origin)
                self.children = self.children | {name.lower(): Column(name, self, self._learning)}
                self._learning.revision += self._depth > 0
            return self.children[name.lower()]

    def _check_growth(self, name: str, origin: Origin) -> None:
        self._learning.column_count += 1
        if self._is_given and not self._learning.adds_fields:
            cause, remedy = f"the table has no field {self.path}.{name}", MERGE_SCHEMA_REMEDY
        elif self._learning.column_count > MAX_COLUMNS:
            cause = (
                f"more than the limit of {MAX_COLUMNS:,} columns and fields, at {self.path}.{name}"
            )
            remedy = (
                "If these keys are data, declare their object as MAP<STRING, STRING> or STRING."
            )
        elif self._depth > MAX_NESTING:
            cause, remedy = TOO_DEEP, "Declare the column as STRING."
        else:
            return
        raise LakewayError(cause, place=origin.file, remedy=remedy)

    def _take_shape(
        self, found: Shape, type_: pa.DataType, origin: Origin, typing: Typing
    ) -> Shape:
        if self._shape == found:
            return found
        with self._learning.lock:
            if self._shape is None:
                if found in ("list", "map"):
                    self.child("element", origin)
                self._shape = found
                self._learning.revision += self._depth > 1
            elif self._shape != found:
                if typing == "typed" and not (self._is_given and type_ == pa.string()):
                    raise mismatch(self.path, origin, type_, self.type_or_text)
                if not self._is_given and self._shape != "simple":
                    self._shape, self.children = "simple", {}
                    self._learning.revision += 1
                self._simple.reader.keep_as_text()
            return self._shape

    def _convert_simple(self, values: pa.Array, origin: Origin, typing: Typing) -> Converted:
        if self._depth == 1 or self._simple.type is not None:
            return self._simple.convert(values, origin, typing)
        with self._learning.lock:  # A first type changes that of the enclosing column.
            converted = self._simple.convert(values, origin, typing)
            self._learning.revision += self._simple.type not in (None, pa.string())
            return converted

    def _convert_struct(self, values: pa.Array, origin: Origin, typing: Typing) -> Converted:
        names = values.type.names
        fields, misfits = self.convert_fields(
            names, values.flatten(), origin, [typing] * len(names)
        )
        if not (children := self.children):
            return Converted(to_json_text(values))
        arrays = [
            fields[key] if key in fields else pa.nulls(len(values), child.type_or_text)
            for key, child in children.items()
        ]
        names = [child.name for child in children.values()]
        return Converted(pa.StructArray.from_arrays(arrays, names, mask=values.is_null()), misfits)

    def _convert_elements(
        self, values: pa.Array, origin: Origin, typing: Typing, shape: Shape
    ) -> Converted:
        lists = as_list(values)
        element, elements = self.child("element", origin), lists.flatten()
        lengths = lists.value_lengths().fill_null(0).to_numpy()
        ends = np.cumsum(lengths)

        def row_of(index: int) -> int:
            return int(np.searchsorted(ends, index, side="right"))

        converted, misfits = element.convert(elements, origin.through(row_of), typing)
        if converted is None:
            converted = pa.nulls(len(elements), element.type_or_text)
        misfits = tuple(each._replace(row=row_of(each.row)) for each in misfits)
        return Converted(with_elements(lists, ends, converted, shape), misfits)


MERGE_SCHEMA_REMEDY = "To let the columns differ, set merge_schema (--merge-schema)."


def _first_valid(first: pa.Array, second: pa.Array) -> pa.Array:
    # The types differ only if the column widened in between, and then all is converted again.
    return pc.coalesce(first, second) if first.type == second.type else second
