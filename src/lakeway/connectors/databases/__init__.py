"""Databases: each driver behind one interface."""

import re
from pathlib import Path

from lakeway.connectors.databases.base import Address, Database
from lakeway.connectors.settings import DatabaseConnection
from lakeway.core.errors import extra

_NATIVE_DRIVER = r"(\+(psycopg2?|pymysql|mysqldb|mysqlconnector|pysqlite))?"


def connect(name: str, settings: DatabaseConnection, project: Path, *, writes: bool) -> Database:
    url = settings.url.removeprefix("jdbc:")
    scheme = url.partition("://")[0].lower()
    address = Address(name, url, project, writes, settings.cut_nanoseconds)
    if re.match(r"[\w ]+=", url):
        with extra("odbc"):
            from lakeway.connectors.databases.odbc import Odbc
        return Odbc(address)
    if re.fullmatch(f"postgres(ql)?{_NATIVE_DRIVER}", scheme):
        with extra("postgresql"):
            from lakeway.connectors.databases.postgresql import PostgreSql
        return PostgreSql(address)
    if re.fullmatch(f"(mysql|mariadb){_NATIVE_DRIVER}", scheme):
        with extra("mysql"):
            from lakeway.connectors.databases.mysql import MySql
        return MySql(address)
    if re.fullmatch(f"sqlite{_NATIVE_DRIVER}", scheme):
        from lakeway.connectors.databases.sqlite import Sqlite

        return Sqlite(address)
    with extra("sqlalchemy"):
        from lakeway.connectors.databases.alchemy import Alchemy
    return Alchemy(address)
