"""What a run offers to the activity that it is running."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from lakeway.core.errors import PartlyDoneError
from lakeway.core.settings import KeyPath
from lakeway.core.templates import Scope
from lakeway.lakehouse.lakehouse import Lakehouse

if TYPE_CHECKING:
    from lakeway.flows.flow import Flow

Output = dict[str, Any]


class InnerError(PartlyDoneError):
    """An activity inside this one failed, and has told why."""


@dataclass(frozen=True)
class Outcome:
    """Of a graph of activities."""

    error: str | None = None
    activities: dict[str, dict[str, Any]] = field(default_factory=dict)  # as templates read them
    assigned: dict[str, Any] = field(default_factory=dict)  # by `set`
    scope: Scope = field(default_factory=dict)  # for an expression that follows all of them
    failed: Sequence[str] = ()  # as the run names them
    handled: Sequence[str] = ()  # those of them that a handler has made up for
    is_cut_short: bool = False  # by --until
    is_recalled: bool = False  # All had ended before a resume or a retry, so none ran.

    @property
    def outputs(self) -> dict[str, Output]:
        ran = self.activities.items()
        return {name: each["output"] for name, each in ran if each["status"] != "skipped"}

    def concluded(self, output: Output) -> Output:
        if self.error:
            raise InnerError(self.error, output)
        return output


class Context(Protocol):
    @property
    def lakehouse(self) -> Lakehouse: ...

    @property
    def debug_compute(self) -> str | None:
        """In a debug run, `shared` or `isolated`."""

    def flow(self, name: str) -> "Flow": ...

    @property
    def done(self) -> Mapping[str, Any]:
        """The outputs of those of its parts that an earlier, failed attempt has finished."""

    def note_done(self, part: str, output: Any) -> None: ...

    def run_branch(self, branch: KeyPath) -> Outcome:
        """The other branches are skipped."""

    def iterations(self, items: Sequence[Any]) -> Callable[[int], Outcome]:
        """A function that runs its `activities` for the item at an index."""

    def run_round(self, index: int, assigned: Mapping[str, Any]) -> Outcome:
        """Its `activities`, which can read these further variables."""

    def run_pipeline(self, name: str, params: Mapping[str, Any]) -> Outcome: ...

    def pass_on(self, outcome: Outcome) -> None:
        """Let the activities that follow read these outputs and variables."""

    def let_stand(self, outcome: Outcome) -> None:
        """No resume or retry is to repeat what has failed there."""
