"""One table with a column of every type, and the edges of each."""

import datetime as dt
from decimal import Decimal

import pyarrow as pa

NAN, INF = float("nan"), float("inf")


def _decimals(precision, scale, *texts):
    return pa.array([*map(Decimal, texts), None], pa.decimal128(precision, scale))


def _times(zone, *texts):
    return pa.array([*map(dt.datetime.fromisoformat, texts), None], pa.timestamp("us", zone))


def _of(type_, *values):
    return pa.array([*values, None], type_)


_TIMES = ["2024-01-31 13:05:09", "2024-02-29 00:00:00.120", "1999-12-31 23:59:59.999999"]
_TIMES += ["1969-07-20 20:17:40.5", "2021-03-28 01:30:00"]
_INTS, _TEXTS = pa.list_(pa.int32()), pa.list_(pa.string())

# The last row is NULL in all but id and g.
ROWS = pa.table(
    {
        "id": pa.array(range(1, 7), pa.int32()),
        "g": ["a", "a", "b", "b", "b", "c"],
        "tiny": _of(pa.int8(), 5, -3, 1, 11, 2),
        "small": _of(pa.int16(), 150, -25, 1, 35, 9),
        "i": _of(pa.int32(), 7, -7, 0, 25, 1500),
        "j": _of(pa.int32(), 2, 3, -4, 1, 2),
        "l": _of(pa.int64(), 10**9, -5, 3, 1704632709, 45),
        "tiny_edge": _of(pa.int8(), 127, -128, 0, 1, -1),
        "i_edge": _of(pa.int32(), 2**31 - 1, -(2**31), 2**31 - 1, 1, 16777217),
        "l_edge": _of(pa.int64(), 2**63 - 1, -(2**63), 2**63 - 1, 2**63 - 1, 2**53 + 1),
        "f": _of(pa.float32(), 1.5, -2.5, 0.1, 16777216, 0.0001),
        "d": _of(pa.float64(), 2.5, -0.125, 1.005, 12345678.9, 0.00001),
        "d_edge": _of(pa.float64(), NAN, INF, -1.5e300, -0.0, 0.0),
        "m": _decimals(10, 2, "1.10", "-2.25", "2.50", "12345678.99", "0.05"),
        "n": _decimals(12, 4, "3", "0.0007", "-7.1234", "1.5", "99.9999"),
        "wide": _decimals(
            38, 10, "1.0000000005", "-3", "123456789012.3456789012", "0.3333333333", "7"
        ),
        "fine": _decimals(
            38, 18, "1.5", "-0.000000000000000001", "123456.123456789012345678", "3", "2"
        ),
        "m_edge": _decimals(38, 0, "9" * 38, "9" * 37, "1", "-2", "5"),
        "s": _of(pa.string(), "hELLO wORLD-x", "", "  a b\t", "straße É😀", "a,b,,c"),
        "whole": _of(pa.string(), "12", " 7 ", "-3", "+25", "007"),
        "fraction": _of(pa.string(), "1.9", "1e3", "-.5", " 2.50 ", "7."),
        "odd": _of(pa.string(), "abc", "", "1,000", "NaN", "1.5d"),
        "truth": _of(pa.string(), "yes", "F", " true ", "0", "n"),
        "days": _of(
            pa.string(),
            "2024-01-31",
            "2024-2-9",
            "2024",
            " 2024-03-01 10:00:00",
            "2024-03-01T10:00:00+02:00",
        ),
        "js": _of(
            pa.string(),
            '{"a":1,"b":{"c":[1,2.50,"x"]},"T":"y"}',
            '{"a":"2","b":null}',
            "[1]",
            "{bad",
            '{"a":1.5,"a b":true}',
        ),
        "b": _of(pa.bool_(), True, False, True, False, True),
        "day": _of(pa.date32(), *(dt.date.fromisoformat(each[:10]) for each in _TIMES)),
        "ts": _times("UTC", *_TIMES),
        "ntz": _times(None, *reversed(_TIMES)),
        "bin": _of(pa.binary(), b"abc", b"", b"12", "é".encode(), b"x" * 70),
        "arr": _of(_INTS, [3, 1, 2], [1, None], [2], [2, 2, None, 7], [-1, 0]),
        "arr_edge": _of(_INTS, [], [None], [2**31 - 1, 1], [None, None], [0]),
        "words": _of(_TEXTS, ["b", "a"], ["a", None], ["x y"], ["", "B"], ["1", "2", "3"]),
        "mp": _of(
            pa.map_(pa.string(), pa.int32()),
            [("a", 1), ("b", 2)],
            [],
            [("a", None)],
            [("c", 3)],
            [("b", 5)],
        ),
        "st": _of(
            pa.struct({"x": pa.int32(), "y": pa.string(), "z": pa.decimal128(5, 2)}),
            (1, "a", Decimal("1.5")),
            (None, None, None),
            (2**31 - 1, "c", Decimal(3)),
            (0, "", Decimal(-1)),
            (5, "e", Decimal(7)),
        ),
    }
)
