"""Unity Catalog's listings and look-ups."""

import hashlib
import json

from standin.api.pages import page, page_size
from standin.errors import ApiError, SqlError, invalid
from standin.metastore import View
from standin.types import api_name, catalog_string, comment_of, field_json

_DEPTHS = {"catalogs": 1, "schemas": 2, "tables": 3, "volumes": 3, "external-locations": 1}
_PARENTS = ("catalog_name", "schema_name")


def handle(workspace, request, kind, full_name):
    if kind not in _DEPTHS:
        raise ApiError(404, "ENDPOINT_NOT_FOUND", f"No API found for '{request.path}'.")
    parents = _PARENTS[: _DEPTHS[kind] - 1]
    if full_name:
        *parent, name = full_name.lower().split(".")
        if len(parent) != len(parents):
            raise invalid(f"'{full_name}' must have {_DEPTHS[kind]} parts.")
        found = _members(workspace, kind, parent)
        if name not in found:
            raise _missing(kind, [*parent, name])
        return _described(request, kind, parent, name, found[name])
    parent = [request.query.get(each, "").lower() for each in parents]
    if not all(parent):
        raise invalid(f"This listing needs {' and '.join(parents)}.")
    # Sorted by hash, since the real listings come in no order.
    items = {
        hashlib.sha1(name.encode()).hexdigest(): _described(request, kind, parent, name, member)
        for name, member in list(_members(workspace, kind, parent).items())
    }
    size = page_size(request, "max_results", workspace.page_size or 2)
    return page(workspace, request, kind.replace("-", "_"), items, size)


def _members(workspace, kind, parent):
    metastore = workspace.metastore
    if kind == "external-locations":
        return {f"location_{at}": url for at, url in enumerate(workspace.storage.locations)}
    if kind == "catalogs":
        return metastore.catalogs
    if parent[0] not in metastore.catalogs:
        raise _missing("catalogs", parent[:1])
    if kind == "schemas":
        return metastore.catalog(parent[0])
    try:
        return getattr(metastore.schema(parent), kind)
    except SqlError:
        raise _missing("schemas", parent) from None


def _missing(kind, name):
    noun = kind[:-1].replace("-", "_")
    code = "RESOURCE" if kind == "volumes" else noun.upper()
    message = f"{noun.title()} '{'.'.join(name)}' does not exist."
    return ApiError(404, f"{code}_DOES_NOT_EXIST", message)


def _described(request, kind, parent, name, member):
    if kind == "external-locations":
        return {"name": name, "url": member, "read_only": False}
    info = {"name": name, "full_name": ".".join([*parent, name])}
    info |= dict(zip(_PARENTS, parent, strict=False))
    if kind == "volumes":
        return info | {"volume_id": member.id, "volume_type": "MANAGED"}
    return info | _table(request, member) if kind == "tables" else info


def _table(request, table):
    if isinstance(table, View):
        version, info = table, {"table_type": "VIEW", "view_definition": table.query}
        properties = table.properties | _view_properties(table)
    else:
        version, properties = table.latest, table.latest.properties
        info = {
            "table_type": table.kind + "_SHALLOW_CLONE" * table.is_shallow,
            "data_source_format": "DELTA",
            "storage_location": table.storage_location,
        }
    info["table_id"] = table.id
    if version.comment is not None:
        info["comment"] = version.comment
    if properties and request.query.get("omit_properties") != "true":
        info["properties"] = properties
    if len(version.schema) and request.query.get("omit_columns") != "true":
        info["columns"] = [_column(at, each, version) for at, each in enumerate(version.schema)]
    return info


def _view_properties(view):
    """Spark's record of where the view was made, and of its query's columns."""
    return {
        "view.catalogAndNamespace.numParts": str(len(view.namespace)),
        **{f"view.catalogAndNamespace.part.{at}": each for at, each in enumerate(view.namespace)},
        "view.query.out.numCols": str(len(view.own_names)),
        **{f"view.query.out.col.{at}": each for at, each in enumerate(view.own_names)},
    }


def _column(position, field, version):
    column = {
        "name": field.name,
        "type_text": catalog_string(field.type),
        "type_name": api_name(field.type),
        "type_json": json.dumps(field_json(field), separators=(",", ":")),
        "nullable": field.nullable,
        "position": position,
    }
    if comment_of(field) is not None:
        column["comment"] = comment_of(field)
    if field.name in version.partition_by:
        column["partition_index"] = version.partition_by.index(field.name)
    return column
