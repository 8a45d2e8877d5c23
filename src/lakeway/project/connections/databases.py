"""A database's address as readable fields, and back. Secrets in it are references by now."""

import re
from typing import Annotated, Any, Self
from urllib.parse import quote, unquote

from pydantic import Field, model_validator

from lakeway.core.form_hints import FormHints, Hint
from lakeway.core.secrets import REFERENCE
from lakeway.core.settings import Settings, mistake
from lakeway.project.connections.places import (
    ATTRIBUTE_VALUE,
    attribute_value,
    decoded_parameter,
)

KINDS = {
    "postgresql": "PostgreSQL",
    "mysql": "MySQL",
    "mariadb": "MariaDB",
    "sqlite": "SQLite",
    "mssql+pyodbc": "SQL Server",
    "oracle+oracledb": "Oracle",
    "odbc": "ODBC",
}
_ON_A_SERVER = ["host", "port", "database", "user", "password", "options"]
FIELDS_BY_KIND = dict.fromkeys(KINDS, _ON_A_SERVER) | {
    "sqlite": ["file"],
    "odbc": ["dsn", "driver", *_ON_A_SERVER],
}

_HOST = r"(?:[\w.\\-]|\$\{\w+\})*|\[[\w:.]+\]"
_PORT = r"[0-9]{1,5}|\$\{\w+\}"
_URL = re.compile(
    rf"(?P<kind>[\w+]+)://(?:(?P<user>[^:/?]*)(?::(?P<password>[^/?@]*))?@)?(?P<host>{_HOST})"
    rf"(?::(?P<port>{_PORT}))?(?:/(?P<database>[^?#/;]*))?(?:\?(?P<options>[^#]*))?"
)
_ODBC_KEYS = {
    "dsn": "DSN",
    "driver": "DRIVER",
    "host": "Server",
    "port": "Port",
    "database": "Database",
    "user": "UID",
    "password": "PWD",
}
_ODBC_SYNONYMS = {"user": "user", "username": "user", "user id": "user", "password": "password"}
_ODBC_KEY = re.compile(r"[;\s]*(\w[\w .-]*?)\s*=\s*")


class Address(Settings):
    kind: Annotated[str, Field(pattern=r"^[\w+]+$")]
    file: str = ""
    """From the project's folder, such as erp.db, or an absolute path."""
    dsn: str = ""
    """A data source that is set up on this machine."""
    driver: str = ""
    """Or an installed driver, such as PostgreSQL Unicode."""
    host: str = ""
    port: str = ""
    database: str = ""
    user: str = ""
    password: str = ""
    options: dict[str, str] = Field(default_factory=dict)

    form = FormHints(
        dsn=Hint(title="Data source name"),
        file=Hint(editor=None),
        options=Hint(title="Further options", editor=None, keys="Option"),
    )

    @model_validator(mode="after")
    def _fits_an_address(self) -> Self:
        if self.kind == "sqlite":
            if "?" in self.file:
                raise mistake("a ? cannot stand in this path", "Rename the file.", at=["file"])
            return self
        port = self.port.strip()
        if port and (not re.fullmatch(_PORT, port) or (port.isdigit() and int(port) > 65535)):
            raise mistake("not a port", "Write a number, such as 5432.", at=["port"])
        if self.kind != "odbc" and not re.fullmatch(_HOST, self.host.strip()):
            remedy = "Write it like db.example.com or [::1], with no port."
            raise mistake("not the name of a host", remedy, at=["host"])
        if not all(re.fullmatch(r"\w[\w .-]*", name) for name in self.options):
            remedy = "Give each a row, with the name on the left and the value on the right."
            raise mistake("not the name of an option", remedy, at=["options"])
        return self

    @property
    def lacking(self) -> str | None:
        """The field without which it leads nowhere."""
        if self.kind == "sqlite":
            return None if self.file.strip() else "file"
        if self.kind == "odbc":
            has_source = {"dsn", "driver", "filedsn"} & set(map(str.lower, self.options))
            return None if self.dsn or self.driver or has_source else "dsn"
        return None if self.host.strip() or self.database or self.options else "host"

    @property
    def url(self) -> str:
        if self.kind == "sqlite":
            return f"sqlite:///{self.file.strip()}"
        if self.kind == "odbc":
            own = {key: getattr(self, field) for field, key in _ODBC_KEYS.items()}
            given = {key: value for key, value in own.items() if value} | self.options
            return ";".join(f"{key}={_braced(key, value)}" for key, value in given.items())
        user = _quoted(self.user) + _after(":", _quoted(self.password))
        query = "&".join(f"{_quoted(key)}={_quoted(value)}" for key, value in self.options.items())
        server = self.host.strip() + _after(":", self.port.strip())
        path = _after("/", _quoted(self.database)) + _after("?", query)
        return f"{self.kind}://{user and f'{user}@'}{server}{path}"


def fields_of(url: str) -> dict[str, Any] | None:
    """None if they cannot say all that it says."""
    url = url.strip().removeprefix("jdbc:")
    if file := re.fullmatch(r"sqlite:///([^?]*)", url):
        found: dict[str, Any] | None = {"kind": "sqlite", "file": file[1]}
    else:
        found = _of_odbc(url) if re.match(r"[\w ]+=", url) else _of_url(url)
    return found and {key: value for key, value in found.items() if value}


def _of_url(url: str) -> dict[str, Any] | None:
    if not (found := _URL.fullmatch(url)) or found["kind"].lower().startswith(("sqlite", "odbc")):
        return None
    pairs = [each.partition("=") for each in (found["options"] or "").split("&") if each]
    options = {name: decoded_parameter(url, value) for name, _, value in pairs}
    if len(options) < len(pairs) or not all(
        re.fullmatch(r"\w[\w.-]*=", a + b) for a, b, _ in pairs
    ):
        return None
    fields: dict[str, Any] = {key: unquote(text or "") for key, text in found.groupdict().items()}
    for key in ("user", "password"):  # JDBC has them among the options.
        fields[key] = fields[key] or options.pop(key, "")
    kind = re.sub(r"^postgres$", "postgresql", found["kind"].lower())
    return fields | {"kind": kind, "options": options}


def _of_odbc(text: str) -> dict[str, Any] | None:
    by_key = {key.lower(): field for field, key in _ODBC_KEYS.items()} | _ODBC_SYNONYMS
    fields, options, seen, at = dict[str, Any](), dict[str, str](), set[str](), 0
    while (key := _ODBC_KEY.match(text, at)) and (value := ATTRIBUTE_VALUE.match(text, key.end())):
        field = by_key.get(key[1].lower())
        if (name := field or key[1].lower()) in seen or (value[1] is None and ";" in value[0]):
            return None
        seen.add(name)
        (fields if field else options)[field or key[1]] = attribute_value(value)
        at = value.end()
    # Of a data source and a driver, the first counts.
    if text[at:].strip("; \t\r\n") or {"dsn", "driver"} <= seen:
        return None
    return {"kind": "odbc", **fields, "options": options}


def _after(mark: str, text: str) -> str:
    return text and mark + text


def _quoted(text: str) -> str:
    parts = REFERENCE.split(text)
    return "".join(
        f"${{{part}}}" if at % 2 else quote(part, safe="") for at, part in enumerate(parts)
    )


def _braced(key: str, value: str) -> str:
    if not (key == "DRIVER" or re.search(r"[;{}=]|^ | $", REFERENCE.sub("x", value))):
        return value
    return "{" + re.sub(r"(\$\{\w+\})|\}", lambda each: each[1] or "}}", value) + "}"
