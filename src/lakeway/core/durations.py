"""Lengths of time as people write them: 90s, 5 minutes, 1h 30m."""

import datetime as dt
import re
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from lakeway.core.settings import mistake
from lakeway.core.wording import excerpt

_SECONDS = {
    "ms|milliseconds?": 0.001,
    "s|secs?|seconds?": 1,
    "m|mins?|minutes?": 60,
    "h|hrs?|hours?": 3600,
    "d|days?": 86400,
    "w|weeks?": 604800,
}
_PART = rf"(\d{{1,7}}(?:\.\d+)?) *({'|'.join(_SECONDS)})(?![a-z]) *"


def parse_duration(value: Any) -> Any:
    """A bare number counts seconds."""
    if not isinstance(value, str):
        return value
    text = value.strip().lower() + ("s" if re.fullmatch(r"[\d.]+", value.strip()) else "")
    if not re.fullmatch(f"(?:{_PART})+", text):
        raise mistake(f"{excerpt(value)} is not a length of time", "Write it like 90s, 5m or 2d.")
    return dt.timedelta(
        seconds=sum(
            float(count) * seconds
            for count, unit in re.findall(_PART, text)
            for units, seconds in _SECONDS.items()
            if re.fullmatch(units, unit)
        )
    )


Duration = Annotated[dt.timedelta, BeforeValidator(parse_duration), Field(ge=dt.timedelta(0))]
