"""`lakeway state`."""

from typing import Annotated

from typer import Argument

from lakeway.cli import terminal
from lakeway.cli.shared import Env, Output, Source, Style, Table, group, open_project

state = group("See or change a table's watermarks and loaded files.")


@state.command()
def show(
    table: Annotated[str | None, Argument(metavar="[TABLE]")] = None,
    env: Env = None,
    output: Output = Style.TABLE,
) -> None:
    """List a table's watermarks and loaded files, or sum up every table's."""
    from lakeway.cli.output import print_rows

    print_rows(open_project(env).state(table), output, null="")


@state.command("set", context_settings={"ignore_unknown_options": True})  # A value may be negative.
def set_(
    table: Table,
    value: Annotated[str, Argument(metavar="VALUE")],
    source: Source = None,
    env: Env = None,
) -> None:
    """Set a watermark: the next copy reads from this value on."""
    open_project(env).set_state(table, value, source=source)
    terminal.say(f"The next copy into {table} reads from {value} on")


@state.command()
def reset(table: Table, source: Source = None, env: Env = None) -> None:
    """Forget them, so that the next run reads everything."""
    open_project(env).reset_state(table, source=source)
    terminal.say(f"The next run into {table} reads everything. An append adds all of it again")


@state.command()
def keep(table: Table, env: Env = None) -> None:
    """After TRUNCATE or REPLACE, go on with new files and rows only."""
    open_project(env).keep_state(table)
    terminal.say(f"The next run into {table} reads only what is new")
