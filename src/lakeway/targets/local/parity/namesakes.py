"""The engine knows an expression by a name without its casts, and confuses two of one name."""

import re
from dataclasses import replace

from lakeway.targets.local.parity.value import Value

_LEFT_OUT = re.compile(r"(?i)\b(TRY_)?CAST\(| AS [^)]*|[()]")


class Namesakes:
    def __init__(self) -> None:
        self._by_name: dict[str, dict[str, int]] = {}

    def marked(self, value: Value, context: str = "") -> Value:
        """The first of each name stays as it is. A mark costs nothing once the plan is made."""
        sql = value.sql + context
        known = self._by_name.setdefault(_LEFT_OUT.sub("", sql).lower(), {})
        if not (number := known.setdefault(sql, len(known))) or value.sql.endswith("*"):
            return value
        return replace(value, sql=f"CASE WHEN {number} = {number} THEN {value.sql} END")
