"""Database addresses as their vendors spell them, in the words that Lakeway's drivers take."""

import re

from lakeway.connectors.databricks.addresses import attributes, in_braces
from lakeway.definitions.editing.values import Map

# By the lower-case `name=value`, or else the name. Those that only tune Java's driver become "".
# Any other stays, so that a test of the connection names it.
_POSTGRESQL = {
    "ssl=true": "sslmode=verify-full",
    "ssl=false": "",
    "sslfactory=org.postgresql.ssl.nonvalidatingfactory": "sslmode=require",
    "currentschema": "options=-csearch_path%3D{}",
    "applicationname": "application_name={}",
    "connecttimeout": "connect_timeout={}",
    "channelbinding": "channel_binding={}",
    "targetservertype=any": "",
    "targetservertype=primary": "target_session_attrs=primary",
    "targetservertype=secondary": "target_session_attrs=standby",
    "targetservertype=prefersecondary": "target_session_attrs=prefer-standby",
} | dict.fromkeys(
    [
        *("logintimeout", "sockettimeout", "tcpkeepalive", "preparethreshold", "stringtype"),
        *("defaultrowfetchsize", "rewritebatchedinserts"),
    ],
    "",
)
_MYSQL = {
    "usessl=false": "ssl_disabled=true",
    "sslmode=disabled": "ssl_disabled=true",
    # The driver insists on TLS only where it also checks the certificate.
    "requiressl=true": "ssl_verify_cert=true",
    "sslmode=required": "ssl_verify_cert=true",
    "sslmode=verify_ca": "ssl_verify_cert=true",
    "verifyservercertificate=true": "ssl_verify_cert=true",
    "sslmode=verify_identity": "ssl_verify_identity=true",
} | dict.fromkeys(
    [
        *("usessl=true", "sslmode=preferred", "requiressl=false", "verifyservercertificate=false"),
        *("servertimezone", "connectiontimezone", "uselegacydatetimecode", "zerodatetimebehavior"),
        *("useunicode", "characterencoding", "autoreconnect", "allowpublickeyretrieval"),
        *("connecttimeout", "sockettimeout", "usecursorfetch", "rewritebatchedstatements"),
    ],
    "",
)
_JDBC_PARAMETERS = {"postgresql": _POSTGRESQL, "mysql": _MYSQL, "mariadb": _MYSQL}

_SQL_SERVER = re.compile(r"jdbc:sqlserver://([^:;]*)(?::(\d+))?(?:;(.*))?", re.I | re.S)
# ODBC's key for those of JDBC and ADO.NET, which are compared without their spaces.
_SQL_SERVER_OPTIONS = {
    "encrypt": "Encrypt",
    "trustservercertificate": "TrustServerCertificate",
    "hostnameincertificate": "HostnameInCertificate",
    "authentication": "Authentication",
    "integratedsecurity": "Trusted_Connection",
    "trusted_connection": "Trusted_Connection",
    "applicationintent": "ApplicationIntent",
    "multisubnetfailover": "MultiSubnetFailover",
    "failoverpartner": "Failover_Partner",
}
_SWITCHES = {"true": "yes", "sspi": "yes", "false": "no"}
_ADO_QUOTED = re.compile(r"""=\s*("(?:[^"]|"")*"|'(?:[^']|'')*')\s*(?=;|\Z)""")
_ORACLE = re.compile(
    r'jdbc:oracle:\w+:(?:([^/@]+)/(?:"(.+)"|(.+)))?@(?://)?([\w.-]+)(?::(\d+))?([:/])([\w.-]+)',
    re.I | re.S,
)
_LIBPQ_KEYWORD = re.compile(r"(\w+)=(?:'((?:[^'\\]|\\.)*)'|(\S*))")


def without_jdbc(url: str) -> str:
    if not (found := re.fullmatch(r"(?is)jdbc:(\w+)(://.*)", url)):
        return url
    kind, rest = found[1].lower(), found[2]
    if not (known := _JDBC_PARAMETERS.get(kind)):
        return kind + rest
    place, _, query = rest.partition("?")
    if kind == "postgresql":
        query = query.replace("+", "%20")  # libpq would take it for a plus.
        if re.search(r"(?i)\bsslmode=|NonValidatingFactory", query):
            known = known | {"ssl=true": ""}
    parameters = []
    for each in query.split("&"):
        name, _, value = each.partition("=")
        own = known.get(each.lower(), known.get(name.lower()))
        if own is None:
            parameters.append(each)
        elif own and own not in parameters:
            parameters.append(own.format(value))
    query = "&".join(parameters)
    return kind + place + (query and f"?{query}")


def address_in(text: str) -> Map | None:
    """The fields of one that is written neither like a URL nor for ODBC. Some may be empty."""
    if file := re.fullmatch(r"(?i)jdbc:sqlite:(?!//)(.+)", text):
        return {"kind": "sqlite", "file": file[1]}
    if found := _SQL_SERVER.fullmatch(text):
        return _of_sql_server(found[1], found[2], attributes(found[3] or ""))
    if found := _ORACLE.fullmatch(text):
        user, quoted, bare, host, port, mark, name = found.groups()
        own = {"database": name} if mark == ":" else {"options": {"service_name": name}}
        signing_in = {"user": user, "password": quoted or bare}
        return {"kind": "oracle+oracledb", "host": host, "port": port, **signing_in, **own}
    if re.match(r"(host|dbname|user)=[^;\s]+\s+\w+=", text):
        return _of_libpq(text)
    return _of_ado_net(text) if re.match(r"[\w ]+=", text) else None


def _of_libpq(text: str) -> Map:
    given = {
        key: re.sub(r"\\(.)", r"\1", quoted or bare)
        for key, quoted, bare in _LIBPQ_KEYWORD.findall(text)
    }
    fields = {key: given.pop(key, "") for key in ("host", "port", "user", "password")}
    return {"kind": "postgresql", **fields, "database": given.pop("dbname", ""), "options": given}


def _of_ado_net(text: str) -> Map | None:
    def braced(found: re.Match[str]) -> str:
        mark, inner = found[1][0], found[1][1:-1]
        return "=" + in_braces(inner.replace(mark * 2, mark))

    given = {k.replace(" ", ""): v for k, v in attributes(_ADO_QUOTED.sub(braced, text)).items()}
    if given.keys() & {"driver", "dsn"} or "initialcatalog" not in given:
        return None
    server = given.get("server") or given.get("datasource", "")
    host, _, port = server.removeprefix("tcp:").partition(",")
    if "authentication" in given:
        given["authentication"] = given["authentication"].replace(" ", "")
    return _of_sql_server(host, port.strip(), given)


def _of_sql_server(host: str, port: str | None, given: dict[str, str]) -> Map:
    def first(*keys: str) -> str:
        return next((given[key] for key in keys if given.get(key)), "")

    host, instance = host or first("servername"), first("instancename")
    options = {
        own: _SWITCHES.get(given[key].lower(), given[key])
        for key, own in _SQL_SERVER_OPTIONS.items()
        if key in given
    }
    return {
        "kind": "mssql+pyodbc",
        "host": host.partition("\\")[0] + f"\\{instance}" if instance else host,
        "port": port or first("portnumber", "port"),
        "database": first("databasename", "database", "initialcatalog"),
        "user": first("user", "username", "userid", "uid"),
        "password": first("password", "pwd"),
        "options": {"driver": "ODBC Driver 18 for SQL Server"} | options,
    }
