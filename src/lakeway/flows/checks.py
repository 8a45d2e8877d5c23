"""Run the checks of `assert` and `lookup` steps."""

from collections.abc import Iterable, Mapping

from lakeway.core.errors import PartlyDoneError
from lakeway.core.values import abridged
from lakeway.core.wording import counted, one_line
from lakeway.flows.build import Build
from lakeway.flows.part import Check, Part, with_clause
from lakeway.formats.export import as_text, each_row

_SAMPLE_ROWS = 5


def checks_in(parts: Iterable[Part]) -> list[tuple[Part, Check]]:
    upstream = dict.fromkeys(each for part in parts for each in part.upstream())
    return [(part, check) for part in upstream for check in part.checks]


def require_met(build: Build, part: Part, check: Check, given: Mapping[Part, str]) -> None:
    head, run = with_clause(part.reads, given), build.sources.run
    with build.blaming(part):
        sample = list(each_row(run(f"{head}SELECT * FROM ({check.query}\n) LIMIT {_SAMPLE_ROWS}")))
    if sample:
        count = run(f"{head}SELECT count(*) FROM ({check.query}\n)").read_all()[0][0].as_py()
        found = f"found {counted(count, 'row')} {check.complaint}"
        cause = f"{part.label}: {found}, such as {one_line(as_text(sample[0]))}"
        raise PartlyDoneError(
            cause, {"failed_step": part.label, "count": count, "sample": abridged(sample)}
        )
