"""How much of this machine an engine may use."""

import datetime as dt
import os
import re
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from lakeway.core.durations import Duration
from lakeway.core.form_hints import FormHints, Hint
from lakeway.core.processes import memory
from lakeway.core.settings import Settings, mistake
from lakeway.core.wording import excerpt

_LEAST_MEMORY = 128 << 20
_SHIFTS = {"m": 20, "g": 30, "t": 40}


def _bytes(value: Any) -> Any:
    if isinstance(value, int) and value >= _LEAST_MEMORY:
        return value
    found = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) *([mgt])i?b?", str(value).strip().lower())
    if not found or (size := int(float(found[1]) * (1 << _SHIFTS[found[2]]))) < _LEAST_MEMORY:
        raise mistake(
            f"{excerpt(value)} is no size of 128MB or more", "Write it like 512MB or 4GB."
        )
    return size


class Compute(Settings):
    cores: Annotated[int, Field(gt=0, le=1024)] = Field(default_factory=lambda: os.cpu_count() or 1)
    """How many processor cores the engine may use. By default all."""
    memory: Annotated[int, BeforeValidator(_bytes)] = Field(default_factory=lambda: memory() // 2)
    """A size such as 512MB or 4GB, past which sorts, aggregates and joins spill to disk. By default
    half of the machine's."""
    ttl: Annotated[Duration, Field(gt=dt.timedelta(0))] = dt.timedelta(hours=1)
    """How long a session may be idle before it ends."""

    form = FormHints(
        main=["cores", "memory"],
        cores=Hint(default=None),
        memory=Hint(shape=str, default=None),
        ttl=Hint(title="Idle time"),
    )
