"""Run a flow: first its checks, then the rows of every sink, and only then the writes.

So a failure in any step writes nothing, and no sink reads what another has just written.
"""

import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from lakeway.core import journal
from lakeway.core.errors import LakewayError, PartlyDoneError, UsageError
from lakeway.core.wording import listing
from lakeway.flows import repeats, sinks
from lakeway.flows.checks import checks_in, require_met
from lakeway.flows.compiler import Compiler
from lakeway.flows.retrying import Retrying
from lakeway.lakehouse.copy.settings import ROW_COUNTS
from lakeway.lakehouse.load.stager import BAD_ROW_REMEDY

log = logging.getLogger(__name__)

Output = dict[str, Any]

_DIVERT = "An `assert` before the sink can divert such rows."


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
    given = repeats.held(build, [*parts, *(part for part, _ in checks)])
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
            cause = str(error).removeprefix(f"{name}: ").replace(BAD_ROW_REMEDY, _DIVERT)
            raise PartlyDoneError(f"{name}{before}: {cause}", output()) from None
        else:
            results[name] = {k: v for k, v in written.items() if k in ("table", *ROW_COUNTS)}
            note_done(name, results[name])
    return output()
