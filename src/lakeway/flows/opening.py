"""A flow that is ready to compile, on the engine that is to run it."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from lakeway.core.parameters import bind
from lakeway.core.secrets import conceal_named
from lakeway.flows import debug_settings
from lakeway.flows.build import Build
from lakeway.flows.compiler import Compiler
from lakeway.flows.flow import Flow
from lakeway.flows.sources import Sources
from lakeway.lakehouse.site import Site
from lakeway.targets.local.engine import using
from lakeway.targets.local.sessions import Session


@contextmanager
def opened(
    flow: Flow,
    params: Mapping[str, object],
    site: Site,
    session: Session | None,
    *,
    is_sampled: bool = False,
    cache: Path | None = None,
    needs_rows: bool = True,
    how_to_give: str = "",
) -> Iterator[Compiler]:
    """A flow's templates see `vars` and `run`, and no other names of a pipeline that runs it."""
    around = {key: site.scope[key] for key in ("vars", "run")}
    conceal_named(values := bind(flow.parameters, params, around, how_to_give))
    sampling = debug_settings.read(site.connections.project, flow) if is_sampled else {}
    with ExitStack() as stack:
        if session:
            stack.enter_context(using(session.engine()))
        sources = Sources(site, stack, sampling, cache, needs_rows)
        yield Compiler(Build(sources), flow, around | {"params": values})
