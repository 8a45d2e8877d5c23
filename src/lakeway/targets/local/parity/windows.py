"""What follows OVER, and the aggregates that a moving frame spoils."""

import re
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from lakeway.core.errors import LakewayError
from lakeway.sql.types import TIMESTAMP
from lakeway.targets.local.parity import value as v
from lakeway.targets.local.parity.rules import times
from lakeway.targets.local.parity.rules.aggregates import Over
from lakeway.targets.local.parity.rules.casts import cast
from lakeway.targets.local.parity.scope import Scope
from lakeway.targets.local.parity.value import Facts, Value, refusal

if TYPE_CHECKING:
    from lakeway.targets.local.parity.expressions import Expressions

MAX_EXACT_FRAME = 100  # rows to either side. The time grows with them.

_IN_ORDER = ("collect_list", "array_agg", "listagg", "string_agg")
_TRUTHS = {"bool_or": "max", "any": "max", "some": "max", "bool_and": "min", "every": "min"}
_SPREADS = ("std", "stddev", "stddev_samp", "stddev_pop", "variance", "var_samp", "var_pop")
# Welford's count, mean and sum of squares.
_MOMENTS = (
    "named_struct('n', 0D, 'm', 0D, 's', 0D), (_a, _x) -> named_struct('n', _a.n + 1, "
    "'m', _a.m + (_x - _a.m) / (_a.n + 1), "
    "'s', _a.s + (_x - _a.m) * ((_x - _a.m) - (_x - _a.m) / (_a.n + 1)))"
)


def clause(walk: "Expressions", node: exp.Window, scope: Scope, function: str) -> Value:
    args = _spelt_out(node)
    partition = [scope.as_key(walk.value(each, scope)) for each in args.get("partition_by", ())]
    ordered = args["order"].expressions if "order" in args else []
    order = [scope.as_key(walk.value(each.this, scope)) for each in ordered]
    frame, facts = walk.printer.sql(args.get("spec")), Facts.of([*partition, *order])
    walk.pinned |= facts.paddings
    if "INTERVAL" in frame.upper():  # The engine takes every such frame to be unbounded.
        order = [Value(f"unix_micros({cast(each, TIMESTAMP)})") for each in order]
        frame = re.sub(r"(?i)INTERVAL.*?(?= PRECEDING| FOLLOWING)", _in_microseconds, frame)
    elif re.search(r"(?i)RANGE.*\d", frame) and order:  # And so it does days.
        if order[0].is_a(v.is_time):
            raise refusal("a frame of numbers over a time", "Give it a unit, such as 7 DAYS.")
        order = [Value(f"unix_date({e.sql})") if e.is_a(v.DATE) else e for e in order]
    if function in _IN_ORDER:  # It would run backwards over rows that are sorted the other way.
        turns = ("greatest" if each.args.get("desc") else "least" for each in ordered)
        order = [Value(f"{a}({b.sql}, NULL)") for a, b in zip(turns, order, strict=True)]
    keys = (
        walk.printer.with_parts(a, [(a.this, b.sql)]) for a, b in zip(ordered, order, strict=True)
    )
    parts = [
        partition and f"PARTITION BY {', '.join(each.sql for each in partition)}",
        order and f"ORDER BY {', '.join(keys)}",
        frame,
    ]
    return Value(f"OVER ({' '.join(str(each) for each in parts if each)})", facts=facts)


def sliding(name: str, arguments: list[Value], over: Over, window: exp.Expr) -> Value | None:
    """The engine subtracts what leaves a frame, which keeps its rounding and its NaN."""
    spec = _spelt_out(window).get("spec")
    if not spec or spec.text("start").upper() == "UNBOUNDED" or len(arguments) != 1:
        return None
    [value] = arguments
    if name in _TRUTHS:
        return Value(f"({over(_TRUTHS[name], cast(value, v.INT))} = 1)", v.BOOLEAN)
    is_sum = name in ("sum", "avg", "mean") and value.is_a(v.is_float)
    if not (is_sum or (name in _SPREADS and value.is_a(v.is_number))):
        return None
    value, is_sample = cast(value, v.DOUBLE), not name.endswith("_pop")
    values, count = f"array_compact({over('array_agg', value)})", over("count", value)
    if _is_narrow(spec) and is_sum:
        total = f"aggregate({values}, 0D, (_a, _x) -> _a + _x)"
        sql = f"CASE WHEN {count} > 0 THEN {total} / {1 if name == 'sum' else count} END"
    elif _is_narrow(spec):
        sql = f"aggregate({values}, {_MOMENTS}).s / nullif(greatest({count} - {is_sample:d}, 0), 0)"
    elif is_sum:
        return None
    else:
        sql = f"abs({over('var_samp' if is_sample else 'var_pop', value)})"
    return Value(f"sqrt({sql})" if name.startswith("std") else f"({sql})", v.DOUBLE)


def _is_narrow(spec: exp.Expr) -> bool:
    """So that each row can have an array of its frame."""
    ends = [spec.text(key).upper().replace("CURRENT ROW", "") or "0" for key in ("start", "end")]
    is_counted = spec.text("kind").upper() == "ROWS" and all(map(str.isdigit, ends))
    return is_counted and max(map(int, ends)) <= MAX_EXACT_FRAME


def _spelt_out(node: exp.Expr, seen: tuple[str, ...] = ()) -> dict[str, Any]:
    """Its parts, with those of the window that it names."""
    own = {key: node.args[key] for key in ("partition_by", "order", "spec") if node.args.get(key)}
    if not (name := node.alias.lower()):
        return own
    defined = (node.parent_select and node.parent_select.args.get("windows")) or ()
    found = next((each for each in defined if each.name.lower() == name), None)
    if found is None or name in seen:
        raise LakewayError(f"there is no window {name}", remedy="Define it in a WINDOW clause.")
    return _spelt_out(found, (*seen, name)) | own


def _in_microseconds(interval: re.Match[str]) -> str:
    found = re.fullmatch(r"interval\s*'?(\d+)'?\s*([a-z]+?)s?'?", interval[0].lower())
    if not (found and found[2] in times.MICROSECONDS):
        raise refusal(f"a frame of {interval[0]}", "Give it in one unit, from weeks down.")
    return f"{int(found[1]) * times.MICROSECONDS[found[2]]}L"
