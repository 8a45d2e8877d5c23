"""How to read each of PostgreSQL's types, whatever the driver."""

from dataclasses import replace

import pyarrow as pa

from lakeway.connectors.databases.columns import Column, Oddity, decimal_column
from lakeway.sql.dialects import PostgreSql
from lakeway.sql.types import TIMESTAMP, TIMESTAMP_NTZ, list_of

ARROW_YEARS = ("4713-01-01 BC", "290000-01-01")
PYTHON_YEARS = ("0001-01-01", "10000-01-01")

_AS_THEY_ARE = {
    "boolean": pa.bool_(),
    "smallint": pa.int16(),
    "integer": pa.int32(),
    "bigint": pa.int64(),
    "real": pa.float32(),
    "double precision": pa.float64(),
    "text": pa.string(),
    "character": pa.string(),
    "character varying": pa.string(),
    "bytea": pa.binary(),
    "date": pa.date32(),
    "timestamp without time zone": TIMESTAMP_NTZ,
    "timestamp with time zone": TIMESTAMP,
}


def column(
    name: str,
    type_name: str,
    precision: int | None,
    scale: int | None,
    years: tuple[str, str] = ARROW_YEARS,
) -> Column:
    """Types that Delta lacks, such as uuid, json and interval, arrive as PostgreSQL's own text."""
    sql = PostgreSql().quote(name)
    simple = type_name.removesuffix("[]")
    brackets = type_name.removeprefix(simple)
    if simple == "numeric":
        found = replace(decimal_column(name, precision, scale), sql=f"{sql}::text{brackets}")
    elif simple == "money":
        found = replace(
            decimal_column(name, 22, 3), sql=f"{sql}::numeric{brackets}::text{brackets}"
        )
    elif simple in _AS_THEY_ARE:
        found = Column(name, _AS_THEY_ARE[simple])
    else:
        found = Column(name, pa.string(), f"{sql}::text{brackets}")
    is_time = pa.types.is_temporal(found.type)
    if is_time and not brackets:
        fits = f"({sql} >= '{years[0]}' AND {sql} < '{years[1]}')"
        remedy = f"Select {sql}::text in a query."
        far = Oddity(f"(NOT {fits} AND isfinite({sql}))", "a time that far from ours", remedy)
        oddities = (Oddity(f"NOT isfinite({sql})", "infinite time"), far)
        return replace(found, sql=f"CASE WHEN {fits} THEN {sql} END", oddities=oddities)
    if not brackets:
        return found
    odd = f"array_ndims({sql}) > 1" + (f" OR {sql} && '{{infinity,-infinity}}'" if is_time else "")
    noun = "an array with several dimensions" + (" or an infinite time" if is_time else "")
    return Column(
        name,
        list_of(found.type),
        f"CASE WHEN {odd} THEN NULL ELSE {found.sql or sql} END",
        (Oddity(odd, noun, f"Select to_json({sql}) in a query."),),
    )
