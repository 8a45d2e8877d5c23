"""The settings of one load, copy, source or sink, with templates filled in outside any run."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from lakeway.core.errors import LakewayError
from lakeway.core.parameters import Parameter, bind
from lakeway.core.secrets import conceal_named
from lakeway.core.templates import Scope, references, render_all, templates_in
from lakeway.definitions.project_file import Setup
from lakeway.lakehouse.copy.settings import Source
from lakeway.lakehouse.lakehouse import Lakehouse

_OF_A_RUN = ("item", "index", "activities")


class NotYetError(LakewayError):
    """There is no answer so far, although nothing is wrong."""


@dataclass
class Draft:
    setup: Setup
    parameters: Mapping[str, Any]  # as the file declares them
    params: Mapping[str, Any]
    activity: str = ""  # as pipeline.activity

    @cached_property
    def site(self) -> Lakehouse:
        self.setup.connections.conceal_secrets()
        own = self.setup.lakehouse(lambda *_: None)
        return replace(own, scope=self.scope, activity=self.activity)

    @cached_property
    def scope(self) -> Scope:
        """Without the parameters that have no value."""
        run = {
            "id": "preview",
            "pipeline": self.activity.rpartition(".")[0],
            "environment": self.setup.env,
            "started": dt.datetime.now(dt.UTC),
        }
        around = {"vars": self.setup.environment.variables, "run": run}
        declared = {
            name: Parameter.parse(own or {})
            for name, own in self.parameters.items()
            if name in self.params or (isinstance(own, dict) and "default" in own)
        }
        given = {name: value for name, value in self.params.items() if name in declared}
        conceal_named(scope := around | {"params": bind(declared, given, around)})
        return scope

    def filled(self, value: Any) -> Any:
        self.require_known(value)
        return render_all(value, self.scope if any(templates_in(value)) else {})

    def connection(self, written: Any) -> str | None:
        name = self.filled(written)
        return None if name in (None, "") else str(name)

    def require_known(self, value: Any) -> None:
        for keys in (each for _, text in templates_in(value) for each in references(text)):
            root, name = keys[0], ".".join(keys[:2])
            if root in _OF_A_RUN:
                raise NotYetError(f"This depends on {root}, which only a run knows.")
            if root in ("vars", "params") and keys[1:] and keys[1] not in self.scope[root]:
                if root == "vars":
                    cause = f"This depends on {name}, which {self.setup.env} does not define."
                    raise NotYetError(f"{cause} If an activity sets it, only a run knows it.")
                if keys[1] in self.parameters:
                    raise NotYetError(f"This depends on {name}. Give it a value under Parameters.")

    def source(self, written: Mapping[str, Any], late: tuple[str, ...]) -> Source:
        """Its reader fills in the `late` keys."""
        self.require_known(dict(written))
        return Source.parse({k: v if k in late else self.filled(v) for k, v in written.items()})


def destination_of(settings: Mapping[str, Any]) -> dict[str, Any]:
    to = settings.get("to")
    return {"table": to} if isinstance(to, str) else as_map(to)


def as_map(value: Any) -> dict[str, Any]:
    return dict(value) if isinstance(value, dict) else {}
