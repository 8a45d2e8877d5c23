"""`flow`: run a data flow."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, ClassVar
from uuid import uuid4

from pydantic import Field

from lakeway.activities.base import Activity
from lakeway.activities.context import Context, Output
from lakeway.connectors.connections import Connections
from lakeway.connectors.settings import TARGET_KINDS
from lakeway.core.errors import UsageError
from lakeway.core.form_hints import FormHints, Hint
from lakeway.core.settings import SettingError, Text
from lakeway.lakehouse.copy.settings import ROW_COUNTS
from lakeway.lakehouse.site import Site
from lakeway.targets.local.compute import Compute

if TYPE_CHECKING:
    from lakeway.targets.local.sessions import Session


class RunFlow(Activity):
    """Run a data flow, and write its sinks."""

    flow: Text
    """The data flow to run."""
    params: dict[str, Any] = Field(default_factory=dict)
    """Values for the flow's parameters."""
    connection: Text | None = None
    """A warehouse or a cluster to run on. By default the environment's target."""
    compute: Compute | None = None
    """Run the flow on a local engine of this size, in a process of its own. A warehouse or a
    cluster ignores it."""

    output_keys: ClassVar[tuple[str, ...]] = (*ROW_COUNTS, "sinks", "sampled", "seconds")
    idle_output: ClassVar[Output] = dict.fromkeys(ROW_COUNTS, 0) | {"sinks": {}}
    form = FormHints(
        "Data flow",
        "Mapping data flow, Execute data flow, transformation, tMap",
        group="Data",
        main=["flow", "params"],
        params=Hint(title="Parameters", keys="Parameter"),
    )

    def mistakes(self, connections: Connections) -> Iterator[SettingError]:
        if connections.kind_of(self.connection, at=("connection",)) not in (None, *TARGET_KINDS):
            yield SettingError(("connection",), f"{self.connection} is no warehouse or cluster")

    def run(self, context: Context) -> Output:
        from lakeway.flows import running
        from lakeway.flows.blame import is_missing
        from lakeway.flows.opening import opened

        site, flow = context.lakehouse.on(self.connection), context.flow(self.flow)
        how = "Give it under `params`."
        is_sampled = bool(site.sandbox)
        with (
            self._session(site, context.debug_compute) as session,
            opened(flow, self.params, site, session, is_sampled=is_sampled, how_to_give=how) as own,
        ):
            try:
                return running.run(own, context.done, context.note_done)
            except UsageError as error:
                if site.plan is None or not is_missing(error):
                    raise
                # An activity before it may be the one that makes the table.
                site.plan.append(f"-- Its SQL depends on a table that is not there yet: {error}")
                return dict(self.idle_output)

    @contextmanager
    def _session(self, site: Site, debug_compute: str | None) -> Iterator["Session | None"]:
        """None is the engine in this process. Only a debug run's session outlasts its flow."""
        from lakeway.targets.local.sessions import DEFAULT, Sessions

        sessions = Sessions(site.connections.project)
        name = re.sub(r"[^\w.-]", "_", site.activity)[:120]
        if site.target.connection or not (debug_compute or self.compute):
            yield None
        elif debug_compute == "shared":
            yield sessions.find(DEFAULT)
        elif debug_compute:
            yield sessions.start(f"isolated.{name}", self.compute or Compute.model_construct())
        else:
            compute = self.compute or Compute.model_construct()
            with sessions.temporary(f"run.{name}.{uuid4().hex[:8]}", compute) as session:
                yield session
