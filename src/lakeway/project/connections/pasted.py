"""What a pasted address says, as the values of a form."""

import re
from urllib.parse import unquote

from lakeway.connectors.databricks import addresses
from lakeway.connectors.settings import CLOUD_URL
from lakeway.core.errors import UsageError
from lakeway.core.secrets import REFERENCE
from lakeway.definitions.editing.values import Map
from lakeway.project.connections.databases import fields_of
from lakeway.project.connections.hiding import hidden
from lakeway.project.connections.vendors import address_in, without_jdbc

MAX_LENGTH = 20_000

_ADDRESS_KEYS = {"url", "address", "host"}
_WORKSPACE = re.compile(
    r"(?:https://)?([\w.-]+\.(?:databricks\.com|azuredatabricks\.net))"
    r"(?:(?:/sql(?:/1\.0)?/warehouses/(\w+))?(?:[/?#](?!api/|serving-endpoints/).*)?)",
    re.IGNORECASE,
)
_AZURE_CONTAINER = re.compile(r"https://(\w+)\.(?:blob|dfs)\.core\.windows\.net/([\w-]+)(.*)", re.I)
# As in an .env or a properties file.
_ASSIGNMENT = re.compile(r"""(?:export )?[\w.]+=(?=["']?(?:jdbc:|[\w+]+://[^;]*\Z))""", re.I)


def values_in(text: str, chosen: str | None) -> Map:
    """With its `type`, and its secrets hidden. A bare DSN may be of the `chosen` type."""
    text = text.strip()
    if assignment := _ASSIGNMENT.match(text):
        text = text[assignment.end() :]
    text = re.sub(r"""(?s)^(["'])(.*)\1$""", r"\2", text)
    found = len(text) <= MAX_LENGTH and (_of_databricks(text, chosen) or _of_others(text))
    if not found:
        raise UsageError(
            "this is not a JDBC URL, an ODBC string or a URL that Lakeway knows",
            remedy="Paste one such as postgresql://user@host/db, or fill in the fields below.",
        )
    values: Map = hidden(_given(found), is_typed=True)
    return values


def pasted_over(before: Map, pasted: Map) -> Map:
    """A form's other settings stay, but no secret follows the connection to another host."""
    if before.get("type") != pasted["type"]:
        return pasted
    kept: Map = hidden(before, is_typed=True)
    if pasted.keys() & _ADDRESS_KEYS:
        has_moved = _host_of(kept) not in ("", _host_of(pasted))
        kept = {
            key: value
            for key, value in kept.items()
            if key not in _ADDRESS_KEYS
            and not (has_moved and (key == "profile" or REFERENCE.search(str(value))))
        }
    return kept | pasted


def _host_of(values: Map) -> str:
    url = str(values.get("url") or "")
    given = addresses.settings_in(url) if values["type"] == "databricks" else {}
    host = str(values.get("host") or given.get("host") or url).lower()
    return re.split("[/?]", host.split("://", 1)[-1])[0].removesuffix(":443")


def _of_databricks(text: str, chosen: str | None) -> Map | None:
    if page := _WORKSPACE.fullmatch(text):
        return {"type": "databricks", "host": f"https://{page[1]}", "warehouse_id": page[2]}
    given = addresses.attributes(text) if re.match(r"[\w ]+=", text) else {}
    is_its_driver = re.search(r"(?i)spark|databricks", given.get("driver", ""))
    is_its_source = "dsn" in given and chosen == "databricks"
    if not (addresses.is_jdbc(text) or "httppath" in given or is_its_driver or is_its_source):
        return None
    if key := addresses.lacks_separator(text):
        raise UsageError(f"there is no ; before {key}", remedy="Put one between all of its parts.")
    if "dsn" in given:
        return {"type": "databricks", "url": text}
    found = addresses.settings_in(text)
    if "host" in found:
        found["host"] = re.sub(r"^(https://.*):443$", r"\1", found["host"])
    if "/protocolv1/" in found.get("warehouse_id", ""):
        cluster = found["warehouse_id"].rstrip("/").rpartition("/")[2]
        url = f"sc://{found.get('host', '').partition('://')[2].partition(':')[0]}:443"
        return {"type": "spark", "url": url, "token": found.get("token"), "cluster_id": cluster}
    if "warehouse_id" in found:
        found["warehouse_id"] = addresses.warehouse_id(found["warehouse_id"])
    return {"type": "databricks", **found}


def _of_others(text: str) -> Map | None:
    if found := _AZURE_CONTAINER.fullmatch(text):
        text = f"abfss://{found[2]}@{found[1]}.dfs.core.windows.net{found[3]}"
    if CLOUD_URL.fullmatch(text):
        url, _, signature = text.partition("?")
        has_signature = re.search(r"(^|&)sig=", signature)
        return {"type": "storage"} | (
            {"url": url, "sas_token": signature} if has_signature else {"url": text}
        )
    if re.search(r"(?i)(^|;)(AccountKey|SharedAccessSignature)=", text):
        return {"type": "storage", "connection_string": text}
    if re.match(r"(?i)sc://", text):
        return _of_spark(text)
    if re.match(r"(?i)https?://.", text):
        return _of_http(hidden(text, ("url",), is_typed=True))
    if address := address_in(text):
        return {"type": "database", "address": _given(address)}
    if re.match(r"[\w+]+://|[\w ]+=", text := without_jdbc(text)):
        url = hidden(text, ("url",), is_typed=True)
        address = fields_of(url)
        return {"type": "database"} | ({"address": address} if address else {"url": url})
    return None


def _of_spark(text: str) -> Map:
    url, *parameters = text.split(";")
    values, others = {"type": "spark"}, []
    for each in filter(None, parameters):
        name, _, value = each.partition("=")
        if key := {"token": "token", "x-databricks-cluster-id": "cluster_id"}.get(name):
            values[key] = unquote(value)
        else:
            others.append(each)
    return values | {"url": ";".join([url, *others]) if others else url.rstrip("/")}


def _of_http(text: str) -> Map:
    if not (found := re.fullmatch(r"(?s)(\w+://)([^:/?]+):([^/?]+)@(.*)", text)):
        return {"type": "http", "url": text}
    basic = {"user": unquote(found[2]), "password": found[3]}
    return {"type": "http", "url": found[1] + found[4], "auth": {"basic": basic}}


def _given(values: Map) -> Map:
    return {key: value for key, value in values.items() if value}
