"""Where the secrets stand in a connection's settings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from lakeway.connectors.connections import SECRET_KEY, in_address
from lakeway.core.secrets import REFERENCE, is_secret_name
from lakeway.core.settings import KeyPath

_FURTHER_KEYS = re.compile(
    r"pass|(pass)?code|auth|jwt|odbc_connect|.*(signature|credentials?|assertion)", re.I
)
_KEY_FILE = re.compile(r"ssl_?key", re.I)
_HEADER = re.compile(r"auth|token|key|secret|pass|cookie|session|sig|credential|jwt", re.I)
AUTH_SCHEME = r"(?i:bearer|basic|token|apikey) "

_PASSWORDS = [
    re.compile(pattern, re.DOTALL | re.IGNORECASE)
    for pattern in (
        # Well formed, perhaps with an @ in a parameter.
        r"://[^:/?]*:([^/?;]+)@[^@/?]*(?:/[^@?]*)?(?:\?[\w.-]+=.*)?$",
        # With a bare / or ? in it, unless that is a port and what follows a port.
        r"(?:https?|sc)://[^:/?\[]*:(?!\d+[/?])(.+)@",
        r"(?<!http)(?<!https)(?<!sc)://[^:/?\[]*:(?!\d+(?:/[^?@]*\?|\?|(?:/[^;]*)?;)[\w ]+=)(.+)@",
        r"https?://([^:/?@]+):?@",  # A user with no password is a token.
        r"jdbc:oracle:\w+:[^/@]+/(.+)@",
    )
]
_INNER_PASSWORD = re.compile(r"\{?\w+://[^:/;&]*:([^/;&]+)@")  # such as a proxy's
_NAME = re.compile(r"(?<![\w.-])([\w.-]+)\s*=\s*")
# A value ends only at the next key, so that no part of a badly escaped one is left over.
_PARAMETER = re.compile(r".*?(?=&[\w.-]+=|&?\Z)", re.DOTALL)
ATTRIBUTE_VALUE = re.compile(
    r"\{((?:\$\{\w+\}|[^}]|\}\})*)\}(?=\s*(?:;|\Z))|.*?(?=\s*;[;\s]*[\w .-]+=|[;\s]*\Z)", re.DOTALL
)


@dataclass(frozen=True)
class Place:
    start: int
    end: int
    name: str
    secret: str  # as a reference in this place must hold it


def places_in(path: KeyPath, text: str) -> Iterator[Place]:
    """Of the setting that `path` leads to, from left to right."""
    key = str(path[-1])
    if _is_secret_setting(path, text):
        yield Place(0, len(text), key, text)
        return
    quoted = re.fullmatch(r"""(?s)(\s*(["']).*)\2\s*""", text)
    for place in _in_address(quoted[1] if quoted else text):
        is_escaped = key in ("url", "odbc") and _is_escaped(text, place)
        secret = place.secret if is_escaped else text[place.start : place.end]
        yield Place(place.start, place.end, place.name, secret)


def attribute_value(found: re.Match[str]) -> str:
    if found[1] is None:
        return found[0]
    return re.sub(r"(\$\{\w+\})|\}\}", lambda each: each[1] or "}", found[1])


def decoded_parameter(url: str, text: str) -> str:
    """Only libpq takes a + for itself."""
    return _decoded(text if re.match(r"(jdbc:)?postgres", url, re.I) else text.replace("+", " "))


def _decoded(text: str) -> str:
    """Where the escapes spell no text, a % was meant as itself."""
    try:
        return unquote(text, errors="strict")
    except UnicodeError:
        return text


def _is_secret_setting(path: KeyPath, text: str) -> bool:
    key = str(path[-1])
    if path[-2:-1] == ("headers",):
        return bool(_HEADER.search(key) or re.match(AUTH_SCHEME, text))
    return "{" in REFERENCE.sub("", text) if key == "service_account" else _is_secret_key(key)


def _is_secret_key(key: str) -> bool:
    tells = SECRET_KEY.fullmatch(key) or is_secret_name(key) or _FURTHER_KEYS.fullmatch(key)
    return bool(tells) and not _KEY_FILE.fullmatch(key)


def _in_address(text: str) -> Iterator[Place]:
    at = 0
    password = next(filter(None, (each.search(text) for each in _PASSWORDS)), None)
    if password and "=" not in text[: password.start()]:
        yield Place(*password.span(1), "password", _decoded(password[1]))
        at = password.end(1)
    while name := _NAME.search(text, at):
        at = name.end()
        if not _is_secret_key(name[1]):
            if inner := _INNER_PASSWORD.match(text, at):
                yield Place(*inner.span(1), f"{name[1]}_password", inner[1])
                at = inner.end()
            continue
        is_parameter = "://" in text and text[: name.start()].endswith(("?", "&"))
        value = (_PARAMETER if is_parameter else ATTRIBUTE_VALUE).match(text, at)
        assert value
        secret = decoded_parameter(text, value[0]) if is_parameter else attribute_value(value)
        yield Place(*value.span(), name[1], secret)
        at = value.end()


def _is_escaped(text: str, place: Place) -> bool:
    """Whether a secret is escaped when it is filled in here."""
    reference = REFERENCE.match(f"{text[: place.start]}${{x}}{text[place.end :]}", place.start)
    return reference is not None and in_address(reference, ";") != ";"
