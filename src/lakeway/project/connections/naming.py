"""Give hidden secrets their names in .env."""

import os
import re
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

from lakeway.core.secrets import REFERENCE
from lakeway.core.settings import KeyPath
from lakeway.definitions.editing.values import Map, replace_at, value_at
from lakeway.project.connections.hiding import HIDDEN, secrets_behind
from lakeway.project.connections.places import places_in

_PLAINER = {"pwd": "password", "bearer": "token", "value": "key"}


def name_secrets(old: Map, new: Map, stored: Mapping[str, str]) -> dict[str, str]:
    """Puts the names into `new`, the values of lakeway.yml. Gives what .env must hold for it."""
    taken, named = {*REFERENCE.findall(str(new)), *os.environ}, dict[str, str]()
    for path, text in list(_texts(new)):
        if text == (before := value_at(old, path)):
            continue
        roles = {role: name for name, role in _roles(path, str(before)).items()}
        for stand_in, secret in secrets_behind(text).items():
            role = _roles(path, text).get(stand_in, str(path[-1]))
            # The name of the secret that this one replaces, if nothing else needs it.
            name = roles.get(role)
            if name is None or name in taken:
                free = (each for each in _names_for(path, role) if each not in taken)
                name = next(each for each in free if stored.get(each, secret) == secret)
            taken.add(name)
            named[name], text = secret, text.replace(f"${{{stand_in}}}", f"${{{name}}}")
        replace_at(new, path, text)
    return named


def _texts(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _texts(item, (*path, key))
    elif isinstance(value, str) and HIDDEN.search(value):
        yield path, value


def _roles(path: KeyPath, text: str) -> dict[str, str]:
    """What each reference that is a whole secret stands for, such as a password."""
    return {
        found[1]: _PLAINER.get(place.name.lower(), place.name.lower())
        for place in places_in(path, text)
        if (found := REFERENCE.fullmatch(place.secret))
    }


def _names_for(path: KeyPath, role: str) -> Iterator[str]:
    """Such as ERP_PASSWORD, or PROD_ERP_PASSWORD for an environment's own."""
    owners = (path[1], path[3]) if path[0] == "environments" else (path[1],)
    name = re.sub(r"[^A-Z0-9]+", "_", "_".join(map(str, (*owners, role))).upper()).strip("_")
    name = f"_{name}" if name[:1].isdigit() else name or "SECRET"
    yield name
    yield from (f"{name}_{number}" for number in count(2))
