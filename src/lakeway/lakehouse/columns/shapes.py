"""Take nested arrays apart and put them together."""

from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lakeway.formats.base import Typing
from lakeway.formats.cells.arrays import as_mask
from lakeway.formats.cells.parse import with_values
from lakeway.formats.json.values import decode, to_array
from lakeway.lakehouse.columns.shared import Misfit
from lakeway.sql.types import is_list, list_of

Shape = Literal["simple", "struct", "list", "map"]


def shape_of(type_: pa.DataType) -> Shape:
    if pa.types.is_struct(type_):
        return "struct"
    if pa.types.is_map(type_):
        return "map"
    return "list" if is_list(type_) else "simple"


def decoded(values: pa.Array, typing: Typing) -> pa.Array:
    """Without the encodings that typed files may bring."""
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if typing == "typed" and isinstance(values.type, pa.BaseExtensionType):
        if values.type == pa.uuid():
            return pa.array([each and str(each) for each in values.to_pylist()], pa.string())
        return values.storage
    return values


def as_list(values: pa.Array) -> pa.Array:
    """A map is a list of its entries."""
    if not pa.types.is_map(values.type):
        return values
    entry = pa.struct([("key", values.type.key_type), ("value", values.type.item_type)])
    entries = pa.StructArray.from_arrays(values.values.flatten(), fields=list(entry))
    return pa.Array.from_buffers(
        pa.list_(entry), len(values), values.buffers()[:2], offset=values.offset, children=[entries]
    )


def with_elements(
    lists: pa.Array, ends: NDArray[Any], elements: pa.Array, shape: Shape
) -> pa.Array:
    """The same lists, or maps, holding other elements."""
    offsets, missing = pa.array(np.append(0, ends), pa.int32()), lists.is_null()
    if shape == "list":
        return pa.ListArray.from_arrays(offsets, elements, list_of(elements.type), mask=missing)
    keys, items = elements.flatten()
    if keys.null_count:  # These keys did not fit, and a map can have no NULL key.
        kept = np.append(0, np.cumsum(as_mask(keys.is_valid())))
        offsets = pa.array(kept[offsets.to_numpy()], pa.int32())
        keys, items = pc.drop_null(keys), items.filter(keys.is_valid())
    return pa.MapArray.from_arrays(offsets, keys, items, mask=missing)


def from_json_text(
    texts: pa.Array, shape: Shape, path: str, text_paths: frozenset[str]
) -> tuple[pa.Array, tuple[Misfit, ...]]:
    expected, described = (list, "array") if shape == "list" else (dict, "object")
    values: list[Any] = []
    misfits = []
    for row, text in enumerate(with_values(texts).to_pylist()):
        try:
            value = text and decode(text)
        except (ValueError, RecursionError):
            value = text
        if value is not None and not isinstance(value, expected):
            misfits.append(
                Misfit(row, path, text, f"is not a JSON {described}, as the column needs")
            )
            value = None
        elif value is not None and shape == "map":
            value = [{"key": key, "value": item} for key, item in dict(value).items()]
        values.append(value)
    return to_array(values, path, text_paths - {path.lower()}), tuple(misfits)
