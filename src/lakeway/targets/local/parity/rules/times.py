"""Dates, times and intervals."""

import re

from lakeway.sql.types import TIMESTAMP, TIMESTAMP_NTZ
from lakeway.targets.local.parity import value as v
from lakeway.targets.local.parity.rules.casts import MICROSECONDS_A_DAY, cast, floored
from lakeway.targets.local.parity.rules.registry import rule
from lakeway.targets.local.parity.rules.signatures import as_kind
from lakeway.targets.local.parity.value import Value, call, once, plain_cast

MICROSECONDS = {
    "microsecond": 1,
    "millisecond": 10**3,
    "second": 10**6,
    "minute": 60 * 10**6,
    "hour": 3600 * 10**6,
    "day": MICROSECONDS_A_DAY,
    "week": 7 * MICROSECONDS_A_DAY,
}
_DATE_UNITS = ("year", "yyyy", "yy", "quarter", "month", "mm", "mon", "week")
_TIME_UNITS = (*_DATE_UNITS, "dd", *MICROSECONDS)
_FIELDS = {
    **dict.fromkeys(["dow", "dayofweek"], "dayofweek({})"),
    **dict.fromkeys(["dow_iso", "dayofweek_iso"], "(pmod(dayofweek({}) - 2, 7) + 1)"),
    "yearofweek": "year(date_add(CAST(date_trunc('week', {}) AS DATE), 3))",
}


def operated(a: Value, operator: str, b: Value) -> Value | None:
    if operator == "+" and a.is_a(v.is_duration) and not b.is_a(v.is_duration):
        a, b = b, a
    if operator in ("+", "-") and b.is_a(v.is_duration) and a.is_a(v.DATE, v.STRING, v.is_time):
        stays = a.is_a(v.is_time) or (a.is_a(v.DATE) and b.is_a(v.DAYS))
        start = a if stays else cast(a, TIMESTAMP)
        result = Value(f"({start} {operator} {b})", start.type)
        return cast(result, v.STRING) if a.is_a(v.STRING) else result
    if operator == "-" and a.is_a(v.DATE) and b.is_a(v.DATE):
        return Value(f"make_dt_interval({_days_between(a, b)})", v.DAYS)
    if operator == "-" and all(each.is_a(v.DATE, v.is_time) for each in (a, b)):
        return Value(f"({cast(a, TIMESTAMP)} - {cast(b, TIMESTAMP)})", v.DAYS_AND_TIME)
    if operator in ("+", "-") and a.is_a(v.DAYS) and b.is_a(v.DAYS):
        return Value(f"({a} {operator} {b})", v.DAYS)
    return None


def extracted(field: str, time: Value) -> Value | None:
    if not (template := _FIELDS.get(field.lower())):
        return None
    return plain_cast(template.format(cast(time, v.DATE)), v.INT)


@rule("date_part", "datepart")
def date_part(field: Value, time: Value) -> Value | None:
    return extracted(field.text or "", time)


@rule("weekday")
def weekday(date: Value) -> Value:
    return plain_cast(f"pmod(dayofweek({date}) - 2, 7)", v.INT)


@rule("unix_seconds", "unix_millis")
def since_1970(name: str, time: Value) -> Value:
    unit = 10**6 if name == "unix_seconds" else 10**3
    return Value(once(time, lambda time: floored(f"unix_micros({time})", unit)), v.BIGINT)


@rule("trunc")
def trunc(date: Value, unit: Value) -> Value | None:
    is_unknown = unit.text is not None and unit.text.lower() not in _DATE_UNITS
    return plain_cast("NULL", v.DATE) if is_unknown else None


@rule("date_trunc")
def date_trunc(unit: Value, time: Value) -> Value | None:
    is_unknown = unit.text is not None and unit.text.lower() not in _TIME_UNITS
    return plain_cast("NULL", TIMESTAMP) if is_unknown else None


@rule("datediff", "date_diff", "timestampdiff", "timediff")
def difference(first: Value, second: Value, third: Value | None = None) -> Value:
    if third is None:
        return Value(_days_between(cast(first, v.DATE), cast(second, v.DATE)), v.INT)
    start, end = cast(second, TIMESTAMP), cast(third, TIMESTAMP)
    if size := MICROSECONDS.get(first.sql.lower()):
        return Value(f"((unix_micros({end}) - unix_micros({start})) div {size})", v.BIGINT)
    return Value(call("timestampdiff", first, start, end), v.BIGINT)


@rule("date_add", "dateadd", "timestampadd")
def added(first: Value, second: Value, third: Value | None = None) -> Value:
    if third is None:
        return Value(call("date_add", cast(first, v.DATE), as_kind(second, "i")), v.DATE)
    later = Value(
        call("timestampadd", first, as_kind(second, "i"), cast(third, TIMESTAMP)), TIMESTAMP
    )
    return cast(later, TIMESTAMP_NTZ) if third.is_a(TIMESTAMP_NTZ) else later


@rule("timestamp_seconds")
def timestamp_seconds(seconds: Value) -> Value:
    return cast(seconds, TIMESTAMP)


@rule("to_timestamp", "try_to_timestamp")
def to_timestamp(name: str, value: Value) -> Value:
    return cast(value, TIMESTAMP, is_safe=name.startswith("try"))


@rule("to_date", "try_to_date")
def to_date(name: str, value: Value, pattern: Value | None = None) -> Value:
    is_safe = name.startswith("try")
    if value.is_a(v.DATE, v.is_time):
        return cast(value, v.DATE)
    text = cast(value, v.STRING)
    if pattern is None:
        return cast(text, v.DATE, is_safe=is_safe)
    return plain_cast(call(name.replace("date", "timestamp"), text, pattern), v.DATE)


@rule("from_utc_timestamp", "to_utc_timestamp")
def in_zone(name: str, time: Value, zone: Value) -> Value | None:
    """The engine knows zones only by their names."""
    offset = re.fullmatch(r"(?:UTC|GMT)?([-+])(\d\d?)(?::?(\d\d))?", zone.text or "")
    if not offset:
        return None
    minutes = int(offset[2]) * 60 + int(offset[3] or 0)
    operator = "+" if (offset[1] == "+") == name.startswith("from") else "-"
    return Value(f"({time} {operator} INTERVAL {minutes} MINUTES)", TIMESTAMP)


def _days_between(end: Value, start: Value) -> str:
    return v.narrowed(f"datediff({end}, {start})", v.INT).sql
