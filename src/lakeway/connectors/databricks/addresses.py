"""JDBC URLs and ODBC strings, as the settings that they stand for."""

import re

from lakeway.core.errors import UsageError

LOOPBACK = ("localhost", "127.0.0.1", "::1")

_JDBC = re.compile(r"jdbc:(?:databricks|spark)://([^/;?]+)(?:/([^;?]*))?[;?]?(.*)", re.I | re.S)
_ATTRIBUTE = re.compile(r"([\w .-]+)=\s*(?:\{((?:[^}]|\}\})*)\}|([^;]*))")
_SETTINGS = {
    "host": "host",
    "server": "host",
    "httppath": "warehouse_id",
    "conncatalog": "catalog",
    "catalog": "catalog",
    "connschema": "schema",
    "schema": "schema",
    "pwd": "token",
    "password": "token",
    "auth_accesstoken": "token",
    "oauth2clientid": "client_id",
    "auth_client_id": "client_id",
    "oauth2secret": "client_secret",
    "auth_client_secret": "client_secret",
}
_PLACEHOLDER = re.compile(r"<.*>")  # A workspace's own page has PWD=<personal-access-token>.


def is_jdbc(address: str) -> bool:
    return bool(_JDBC.fullmatch(address))


def attributes(text: str) -> dict[str, str]:
    """By their lower-case keys."""
    return {
        key.strip().lower(): braced.replace("}}", "}") or bare.strip()
        for key, braced, bare in _ATTRIBUTE.findall(text)
    }


def in_braces(value: str) -> str:
    """So that no character ends the attribute."""
    return "{" + value.replace("}", "}}") + "}"


def lacks_separator(address: str) -> str | None:
    """A key that stands inside another's value."""
    keys = "|".join([*_SETTINGS, "port", "ssl", "authmech", "uid"])
    found = re.search(rf"[^;\s][\s,&]+({keys})\s*=", re.sub(r"\{.*\}", "x", address), re.I)
    return found[1] if found else None


def settings_in(address: str) -> dict[str, str]:
    jdbc = _JDBC.fullmatch(address)
    given = attributes(jdbc[3] if jdbc else address)
    if jdbc:
        given = {"host": jdbc[1], "schema": (jdbc[2] or "").strip()} | given
    found = {
        _SETTINGS[key]: value
        for key, value in given.items()
        if key in _SETTINGS and value and not _PLACEHOLDER.fullmatch(value)
    }
    if (host := found.get("host")) and "://" not in host:
        port = f":{given['port']}" if given.get("port") and ":" not in host else ""
        scheme = "http" if given.get("ssl", "").lower() in ("0", "false") else "https"
        found["host"] = f"{scheme}://{host}{port}"
    if (given.get("authmech"), given.get("auth_flow")) == ("11", "2"):
        found["auth_type"] = "external-browser"
    return found


def warehouse_id(written: str) -> str:
    """From the id itself, an HTTP path, or the address of the warehouse's page."""
    if found := re.fullmatch(
        r"(?:.*/(?:warehouses|endpoints)/)?([\w-]+)/?(?:\?.*)?", written, re.I
    ):
        return found[1].lower()
    raise UsageError(
        f"{written} is not a SQL warehouse",
        remedy="Take the HTTP path from a warehouse's connection details: /sql/1.0/warehouses/ID.",
    )
