"""The records in a reply."""

from collections.abc import Sequence
from typing import Any

from lakeway.connectors.http.json_paths import compile_path, dig, find_all
from lakeway.core.errors import LakewayError
from lakeway.core.wording import counted

Record = dict[str, Any]

_ABOUT_THE_REPLY = ("links", "warnings", "messages")


def found_at(root: str | None, data: Any) -> list[Any] | None:
    """None if their list is left out, as an empty one may be. A wrong root must not look so."""
    lists = _lists_of_records(data, "$")
    if root is None:
        if lists and isinstance(data, dict):
            raise LakewayError(
                "the reply is an object that holds a list",
                remedy=f"Set root to {lists[0]} for the list's records, or to $ for the object.",
            )
        if not isinstance(data, dict):
            return data if isinstance(data, list) else None
        if dig(data, "error") and "id" not in data:
            return None
        return [] if [] in data.values() and "id" not in data else [data] if data else None
    found = [each for each in find_all(root, data) if each is not None]
    if found:
        is_one_list = compile_path(root).singular_query() and isinstance(found[0], list)
        return found[0] if is_one_list else found
    selected_from = find_all(root.partition("[*]")[0], data) if "[*]" in root else []
    if selected_from == [[]] or "[?" in root or (find_all(root, data) and not dig(data, "error")):
        return []
    if lists:
        raise LakewayError(f"the reply has nothing at {root}", remedy=f"Did you mean {lists[0]}?")
    return None


def as_objects(records: Sequence[Any], names: Sequence[str]) -> list[Record]:
    def as_object(record: Any) -> Record:
        if not isinstance(record, list):
            return record if isinstance(record, dict) else {"value": record}
        if len(record) != len(names):
            raise LakewayError(
                f"a record is an array of {counted(len(record), 'value')}, "
                f"and there are {counted(len(names), 'name')} for them",
                remedy="Set `names` to a list of the columns, or to the JSONPath of their names.",
            )
        return dict(zip(names, record, strict=True))

    return [as_object(record) for record in records if record is not None]


def column_names(given: list[str] | str | None, data: Any) -> list[str]:
    if isinstance(given, list):
        return given
    found = find_all(given, data) if given else [statement_columns(data) or dig(data, "columns")]
    found = found[0] if len(found) == 1 and isinstance(found[0], list) else found
    names = (each.get("name") if isinstance(each, dict) else each for each in found)
    return [name for name in names if isinstance(name, str)]


def statement_columns(data: Any) -> list[Record]:
    """As Databricks' Statement Execution API describes its result."""
    return dig(data, "manifest", "schema", "columns") or []


def _lists_of_records(data: Any, path: str) -> list[str]:
    if isinstance(data, list):
        return [path] if data and isinstance(data[0], dict | list) else []
    items = data.items() if isinstance(data, dict) and path.count(".") < 4 else ()
    own = ((key, value) for key, value in items if key.lstrip("_") not in _ABOUT_THE_REPLY)
    return [found for key, value in own for found in _lists_of_records(value, f"{path}.{key}")]
