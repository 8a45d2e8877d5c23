"""`lakeway preview`, `lakeway explain` and `lakeway sessions`."""

import os
from typing import Annotated, Any

from typer import Argument, Option

from lakeway.cli import terminal
from lakeway.cli.runs import Params
from lakeway.cli.shared import Env, Output, Style, group, open_project, pairs

sessions = group("Keep an engine warm for previews and debug runs.")

FlowName = Annotated[str, Argument(metavar="FLOW")]
SessionName = Annotated[str, Argument(metavar="[NAME]")]


def preview(
    flow: FlowName,
    step: Annotated[str, Argument(metavar="STEP")],
    rows: Annotated[int, Option(metavar="N", min=0, help="How many to show.")] = 20,
    profile: Annotated[bool, Option("--profile", help="Add statistics of each column.")] = False,
    param: Params = None,
    limit: Annotated[
        list[str] | None, Option(metavar="SOURCE=N", help="From now on, read only so many rows.")
    ] = None,
    sample: Annotated[
        list[str] | None,
        Option(metavar="SOURCE=PATH", help="From now on, read this file or table."),
    ] = None,
    reset: Annotated[bool, Option("--reset", help="Forget the limits and samples.")] = False,
    session: Annotated[
        str | None, Option(metavar="NAME", help="Default: `default`, if it runs.")
    ] = None,
    env: Env = None,
    output: Output = Style.TABLE,
) -> None:
    """Show a step's first rows, or what a sink would change. Nothing is written."""
    from lakeway.cli.flow_reports import print_preview

    project, params, settings = open_project(env), pairs(param, "-p"), dict[str, dict[str, Any]]()
    for source, count in pairs(limit, "--limit").items():
        settings.setdefault(source, {})["rows"] = count or None
    for source, path in pairs(sample, "--sample").items():
        is_file = os.path.exists(path)
        settings.setdefault(source, {})["sample"] = (
            os.path.abspath(path) if is_file else path or None
        )
    if settings or reset:
        project.sample(flow, settings, reset=reset)
    found = project.preview(flow, step, params, rows=rows, session=session)
    statistics = project.profile(flow, step, params, session=session) if profile else None
    print_preview(found, statistics, output, lambda: project.sample(flow))


def explain(
    flow: FlowName,
    step: Annotated[str | None, Argument(metavar="[STEP]")] = None,
    columns: Annotated[
        bool, Option("--columns", help="List columns, types and sources instead.")
    ] = False,
    param: Params = None,
    env: Env = None,
    output: Output = Style.TABLE,
) -> None:
    """Print a flow's SQL, with a named query for each step."""
    from lakeway.cli.flow_reports import print_columns, print_sql

    project, params = open_project(env), pairs(param, "-p")
    if columns:
        print_columns(project.columns(flow, step, params), output)
    else:
        print_sql(project.explain(flow, step, params), output)


@sessions.command()
def start(
    name: SessionName = "default",
    cores: Annotated[int | None, Option(metavar="N", help="Default: all.")] = None,
    memory: Annotated[
        str | None, Option(metavar="SIZE", help="Such as 4GB. Default: half.")
    ] = None,
    ttl: Annotated[str | None, Option(metavar="TIME", help="Of idleness. Default: 60m.")] = None,
    env: Env = None,
) -> None:
    """Start a session. Previews and debug runs use the one named default."""
    open_project(env).start_session(name, cores=cores, memory=memory, ttl=ttl)
    terminal.say(f"The session {name} is running")


@sessions.command("list")
def list_(env: Env = None, output: Output = Style.TABLE) -> None:
    """List the sessions, with their compute and their idle time."""
    from lakeway.cli.output import print_rows

    print_rows(open_project(env).sessions(), output)


@sessions.command()
def stop(
    name: SessionName = "default",
    every: Annotated[bool, Option("--all", help="Stop every session.")] = False,
    env: Env = None,
) -> None:
    """Stop a session, and drop what it has cached."""
    project = open_project(env)
    for each in project.sessions()["name"].to_pylist() if every else [name]:
        project.stop_session(each)
        terminal.say(f"The session {each} has stopped")
