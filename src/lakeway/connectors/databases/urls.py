"""Database URLs as people type them."""

import re
from urllib.parse import quote, unquote

_CREDENTIALS = re.compile(r"([\w+]+://[^:/]*:)(.*)(@[^@=]*(?:\?.*)?)", re.DOTALL)


def with_safe_password(url: str) -> str:
    """A password with a bare @, / or # would be taken for part of the host, and shown as such."""
    found = _CREDENTIALS.fullmatch(url)
    if not found or re.match(r"\d+/[^?]*\?", found[2]):  # a port, and an @ in a parameter
        return url
    return found[1] + quote(unquote(found[2]), safe="") + found[3]
