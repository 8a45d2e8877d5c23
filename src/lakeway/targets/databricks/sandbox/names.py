"""What the names of tables, views and schemas stand for in one sandbox."""

import re
from dataclasses import asdict, dataclass, field
from pathlib import Path

from lakeway.core import undo
from lakeway.core.stored import StoredJson
from lakeway.sql.names import SchemaName, TableName

SCHEMA = "lakeway_sandbox"


@dataclass(frozen=True)
class View:
    query: str
    namespace: list[str]
    columns: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class StandIn:
    """With neither a table nor a view, it has been dropped."""

    table: str | None = None  # in the sandbox schema
    view: View | None = None
    first_version: int | None = None  # of the real table, if there was one when the run took it


class Names:
    """All tables of one sandbox begin alike, so that sandboxes can share a schema."""

    def __init__(self, folder: Path, schema: SchemaName) -> None:
        self._stored = StoredJson(folder / "names.json")
        self.prefix = re.sub(r"\W", "_", f"run_{folder.parent.name}_")
        with self._stored.changing() as stored:
            first = {"schema": schema, "count": 0, "tables": {}, "schemas": {}}
            stored.update(first | stored)
        self.schema = SchemaName(*stored["schema"])

    def own(self, table: str) -> TableName:
        return TableName(*self.schema, table)

    def fresh(self, name: TableName) -> TableName:
        with self._stored.changing() as stored:
            stored["count"] += 1
        words = re.sub(r"[^a-z0-9]+", "_", f"{name.schema}_{name.table}")[:100]
        return self.own(f"{self.prefix}{stored['count']}_{words}")

    def stand_ins(self) -> dict[TableName, StandIn]:
        return {
            TableName(*name.split(".")): StandIn(
                **each | {"view": each["view"] and View(**each["view"])}
            )
            for name, each in self._stored.read()["tables"].items()
        }

    def put(self, name: TableName, stand_in: StandIn | None) -> None:
        """None lets it be the real one again."""
        self._put("tables", str(name), stand_in and asdict(stand_in))

    def schemas(self) -> dict[SchemaName, bool]:
        """Whether each of those that were made or dropped is there."""
        stored = self._stored.read()["schemas"]
        return {SchemaName(*name.split(".")): exists for name, exists in stored.items()}

    def put_schema(self, name: SchemaName, *, exists: bool) -> None:
        def way_back() -> undo.Way:
            before = self.schemas().get(name)
            return undo.Way(lambda: self._put("schemas", str(name), before))

        with undo.changing((self.prefix, name), name, way_back):
            self._put("schemas", str(name), exists)

    def _put(self, kind: str, name: str, value: object) -> None:
        with self._stored.changing() as stored:
            stored[kind].pop(name, None)
            stored[kind] |= {} if value is None else {name: value}
