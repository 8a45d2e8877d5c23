"""How to read MySQL's and MariaDB's types, whatever the driver."""

from dataclasses import replace

import pyarrow as pa

from lakeway.connectors.databases.columns import Column, Oddity
from lakeway.sql.dialects import MySql

UNSIGNED_BIGINT = pa.decimal128(20, 0)


def exact(column: Column) -> Column:
    sql = MySql().quote(column.name)
    if column.type is not None and pa.types.is_floating(column.type):
        return replace(column, sql=f"{sql} + 0e0")  # A FLOAT is sent with only six digits.
    if column.type is not None and pa.types.is_temporal(column.type):
        is_zero = f"({sql} IS NOT NULL AND coalesce(month({sql}) * day({sql}), 0) = 0)"
        return replace(
            column, sql=f"if({is_zero}, NULL, {sql})", oddities=(Oddity(is_zero, "zero date"),)
        )
    return column
