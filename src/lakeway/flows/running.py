"""Run a flow: first its checks, then the rows of every sink, and only then the writes.

So a failure in any step writes nothing, and no sink reads what another has just written.
"""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from lakeway.core import journal
from lakeway.core.errors import LakewayError, PartlyDoneError, UsageError
from lakeway.core.wording import listing
from lakeway.flows import sinks
from lakeway.flows.checks import checks_in, require_met
from lakeway.flows.compiler import Compiler
from lakeway.flows.part import Part
from lakeway.flows.retrying import Retrying
from lakeway.flows.sources import Sources
from lakeway.flows.text import is_fickle
from lakeway.lakehouse.copy.settings import ROW_COUNTS

log = logging.getLogger(__name__)

Output = dict[str, Any]

_MAX_USES = 16


def run(
    compiler: Compiler, done: Mapping[str, Output], note_done: Callable[[str, Output], None]
) -> Output:
    """The sinks that are `done` would get their rows twice."""
    started, build, results = time.perf_counter(), compiler.build, dict(done)
    site = replace(build.sources.site, scope=compiler.scope)
    ends = Retrying(build, compiler.sinks()).left(done)
    parts = [part for _, part in ends.values()]
    checks = checks_in([*parts, *map(compiler.part, compiler.flow.of_type("assert"))])
    if not (ends or checks or done):
        raise UsageError(f"the flow {compiler.flow.name} has no sink", remedy="Add one.")
    if done:
        log.warning("%s: not writing %s a second time", compiler.flow.name, listing(done))
    if sampled := build.sources.sampled:
        log.warning("%s is sampled: %s", compiler.flow.name, ", ".join(sampled))
    sinks.require_writable(ends, site)
    given = _held(compiler, [*parts, *(part for part, _ in checks)])
    for part, check in checks if site.plan is None else ():
        require_met(build, part, check, given)
    held = {}
    for name, (sink, part) in ends.items():
        with build.blaming(part):
            query, stays = part.select(given), sinks.stays(sink, site)
            held[name] = sinks.hold(build.sources, part, query, stays=stays)

    def output() -> Output:
        totals = {key: sum(each[key] for each in results.values()) for key in ROW_COUNTS}
        seconds = round(time.perf_counter() - started, 3)
        is_sampled = any(part.is_sampled for part in parts)
        return totals | {"sinks": results, "sampled": is_sampled, "seconds": seconds}

    for name, (sink, part) in ends.items():
        own = replace(site, activity=f"{site.activity}.{name}")
        try:
            written = sinks.write(sink, part, held[name], own).output
        except journal.WithheldError as error:
            journal.withheld(error.effect)
        except LakewayError as error:
            before = f" (written before it: {', '.join(results)})" if results else ""
            cause = str(error).removeprefix(f"{name}: ")
            raise PartlyDoneError(f"{name}{before}: {cause}", output()) from None
        else:
            results[name] = {k: v for k, v in written.items() if k in ("table", *ROW_COUNTS)}
            note_done(name, results[name])
    return output()


def _held(compiler: Compiler, ends: Iterable[Part]) -> dict[Part, str]:
    """A query is worked out again for each use. That may give other rows, or take too long."""
    uses, build, wanted = Counter(ends), compiler.build, list[Part]()
    in_order = list(dict.fromkeys(each for part in list(uses) for each in part.upstream()))
    for part in reversed(in_order):
        is_much_used = part.reads and uses[part] > _MAX_USES and not part.intervals()
        if is_much_used or (uses[part] > 1 and _may_change(part, build.sources)):
            wanted.insert(0, part)
            uses[part] = 1
        uses.update(dict.fromkeys(part.reads, uses[part]))
    given: dict[Part, str] = {}
    for part in wanted:
        with build.blaming(part):
            given[part] = f"SELECT * FROM {sinks.hold(build.sources, part, part.select(given)).sql}"
    return given


def _may_change(part: Part, sources: Sources) -> bool:
    if part.reads:
        return is_fickle(part.query)
    return part.is_sampled or is_fickle(sources.stamp(part.query) or part.query)
