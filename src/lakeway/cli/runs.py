"""`lakeway run`, `lakeway debug` and `lakeway runs`."""

import sys
from typing import Annotated

from typer import Argument, Option

from lakeway.cli import terminal
from lakeway.cli.shared import DryRun, Env, Output, Style, group, open_project, pairs

runs = group("See, cancel and resume runs.")

Pipeline = Annotated[str, Argument(metavar="PIPELINE")]
RunName = Annotated[str, Argument(metavar="RUN", help="Its id, the end of its id, or `last`.")]
Params = Annotated[list[str] | None, Option("--param", "-p", metavar="NAME=VALUE")]


def run(
    pipeline: Pipeline,
    param: Params = None,
    dry_run: DryRun = False,
    env: Env = None,
    output: Output = Style.TABLE,
) -> None:
    """Run a pipeline."""
    from lakeway.cli.following import follow

    follow(open_project(env).start(pipeline, pairs(param, "-p"), dry_run=dry_run), output)


def debug(
    pipeline: Pipeline,
    param: Params = None,
    until: Annotated[
        str | None, Option(metavar="ACTIVITY", help="Run only this, and what it needs.")
    ] = None,
    breakpoints: Annotated[
        list[str] | None,
        Option(
            "--break",
            "-b",
            metavar="ACTIVITY",
            help="Pause before it. Add `if CONDITION` to choose when.",
        ),
    ] = None,
    rows: Annotated[
        int | None, Option(metavar="N", help="Read this many rows of each source.")
    ] = None,
    replay: Annotated[
        str | None, Option(metavar="RUN", help="Start from the tables and parameters that it had.")
    ] = None,
    live: Annotated[bool, Option("--live", help="Use no sandbox: do it all for real.")] = False,
    compute: Annotated[
        str, Option(metavar="CHOICE", help="For flows: shared, or an isolated process for each.")
    ] = "shared",
    pause: Annotated[
        bool | None, Option(help="At a failure. Default: in a terminal, or with --break.")
    ] = None,
    env: Env = None,
    output: Output = Style.TABLE,
) -> None:
    """Run a pipeline in a sandbox, with a debugger."""
    from lakeway.cli.following import follow

    is_attended = bool(breakpoints) or (sys.stdin.isatty() and sys.stderr.isatty())
    active = open_project(env).debugger(
        pipeline,
        pairs(param, "-p"),
        breakpoints=breakpoints or (),
        pause_on_failure=is_attended if pause is None else pause,
        until=until,
        rows=rows,
        replay=replay,
        live=live,
        compute=compute.lower(),
    )
    follow(active, output)


@runs.command("list")
def list_(
    pipeline: Annotated[str | None, Argument(metavar="[PIPELINE]")] = None,
    status: Annotated[str | None, Option(metavar="S", help="Such as running or failed.")] = None,
    limit: Annotated[int, Option(metavar="N", min=1)] = 20,
    env: Annotated[str | None, Option(metavar="NAME", help="Only of this environment.")] = None,
    output: Output = Style.TABLE,
) -> None:
    """List active and past runs, the latest first."""
    from lakeway.cli.run_reports import print_runs

    print_runs(open_project(env).runs(pipeline, status=status, limit=limit), output)


@runs.command()
def show(
    run: RunName,
    activity: Annotated[str | None, Argument(metavar="[ACTIVITY]")] = None,
    env: Env = None,
    output: Output = Style.TABLE,
) -> None:
    """Show a run's activities, or one's inputs, output, SQL and log."""
    from lakeway.cli.run_reports import print_activity, print_run

    found = open_project(env).show_run(run)
    if activity:
        print_activity(found, activity, output)
    else:
        print_run(found, output, in_full=True)


@runs.command()
def cancel(run: RunName, env: Env = None) -> None:
    """Stop an active run, and the statements that it has sent."""
    found = open_project(env).cancel(run)
    terminal.say(f"Run {found.id} of {found.pipeline} {found.status}")


@runs.command()
def resume(
    run: RunName,
    param: Params = None,
    start: Annotated[
        str | None,
        Option("--from", metavar="ACTIVITY", help="Repeat it and all after it, even a success."),
    ] = None,
    env: Env = None,
    output: Output = Style.TABLE,
) -> None:
    """Go on with a failed or cancelled run, from the activities that did not succeed."""
    from lakeway.cli.following import follow

    follow(open_project(env).start_again(run, pairs(param, "-p"), start=start), output)
