"""How a transaction begins. One that reads sees one snapshot, and can change nothing."""

from lakeway.sql.dialects import Dialect

_MYSQL = "SET time_zone = '+00:00', net_write_timeout = 3600"
_TO_READ = {
    "postgresql": [
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY",
        "SET LOCAL datestyle = 'ISO'",
        "SET LOCAL intervalstyle = 'iso_8601'",
        "SET LOCAL extra_float_digits = 3",
    ],
    "mysql": [
        _MYSQL,
        "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
        "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",
    ],
}
_TO_WRITE = {
    "postgresql": ["SET LOCAL TIME ZONE 'UTC'"],
    "mysql": [f"{_MYSQL}, sql_mode = concat(@@sql_mode, ',STRICT_ALL_TABLES')"],
}


def opening_statements(dialect: Dialect, *, writes: bool) -> list[str]:
    return (_TO_WRITE if writes else _TO_READ).get(dialect.name, [])
