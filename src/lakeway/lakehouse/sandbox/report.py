"""What a debug run has changed in its sandbox."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self

Row = dict[str, Any]


@dataclass(frozen=True)
class Sample:
    change: Literal["inserted", "updated", "deleted"]
    before: Row | None
    after: Row | None


@dataclass
class TableChanges:
    table: str
    connection: str | None  # None for the local lakehouse
    status: Literal["created", "changed", "dropped"]
    inserted: int = 0
    updated: int = 0
    deleted: int = 0
    key: list[str] = field(default_factory=list)  # With none, no row counts as updated.
    new_columns: list[str] = field(default_factory=list)
    dropped_columns: list[str] = field(default_factory=list)
    retyped_columns: list[str] = field(default_factory=list)  # as `id INT -> BIGINT`
    samples: list[Sample] = field(default_factory=list)
    error: str | None = None  # why its rows could not be compared


@dataclass(frozen=True)
class Changes:
    tables: list[TableChanges]
    files: list[str]  # where the sandbox keeps those that were written
    views: list[str]  # that were made, replaced or dropped

    def as_values(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_values(cls, values: dict[str, Any]) -> Self:
        tables = [
            TableChanges(**each | {"samples": [Sample(**one) for one in each["samples"]]})
            for each in values["tables"]
        ]
        return cls(tables, values["files"], values["views"])
