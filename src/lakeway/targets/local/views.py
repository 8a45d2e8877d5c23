"""Views, stored as the SQL that defines them."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from uuid import uuid4

from lakeway.sql.names import Namespace

FORMAT_VERSION = 1


@dataclass(frozen=True)
class View:
    query: str
    namespace: Namespace  # in which its short names are found
    # Its columns, fixed when it was made, each with its name in the query.
    columns: dict[str, str] = field(default_factory=dict)
    comment: str | None = None

    @classmethod
    def read(cls, path: Path) -> "View":
        stored = json.loads(path.read_bytes())
        namespace = Namespace(**stored["namespace"])
        return cls(stored["query"], namespace, stored["columns"], stored["comment"])

    def write(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{uuid4().hex}.tmp")
        draft.write_text(json.dumps({"format": FORMAT_VERSION, **asdict(self)}, indent=2), "ascii")
        draft.replace(path)
