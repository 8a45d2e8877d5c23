"""Start and list debug sessions."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from lakeway.definitions.project_file import Setup
from lakeway.targets.local.compute import Compute
from lakeway.targets.local.sessions import Sessions

_LISTING = pa.schema(
    {"name": pa.string()}
    | dict.fromkeys(["cores", "memory_mb", "ttl_seconds", "idle_seconds", "pid"], pa.int64())
)


def start(setup: Setup, name: str, compute: Mapping[str, Any]) -> None:
    given = {key: value for key, value in compute.items() if value is not None}
    Sessions(setup.project).start(name, Compute.parse(given))


def listed(project: Path) -> pa.Table:
    rows = [
        {"name": each.name, "cores": each.compute.cores, "memory_mb": each.compute.memory >> 20}
        | {"ttl_seconds": round(each.compute.ttl.total_seconds())}
        | {"idle_seconds": round(each.idle_seconds), "pid": each.facts["pid"]}
        for each in Sessions(project).running()
    ]
    return pa.Table.from_pylist(rows, _LISTING)
