"""The commands. Each imports what it needs when it runs, so that --help is instant."""

import atexit
import os
import re
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from lakeway.cli import flows, runs, terminal
from lakeway.cli.shared import DryRun, Env, Output, Style, Table, group, open_project, pairs
from lakeway.cli.state import state
from lakeway.core.errors import UsageError, system_errors
from lakeway.core.wording import counted

app = group("Build, debug and run data pipelines into Delta Lake.")
connections = group("Check the project's connections.")
app.add_typer(connections, name="connections")
app.add_typer(runs.runs, name="runs")
app.add_typer(flows.sessions, name="sessions")
app.add_typer(state, name="state")


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"lakeway {version('lakeway')}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    terminal.show_messages()


@app.command()
def init(folder: Annotated[Path, Argument(metavar="[DIR]")] = Path(), env: Env = None) -> None:
    """Create a working sample project."""
    from lakeway.project import Project

    Project.init(folder)
    enter = f"  cd {folder}\n" if folder != Path() else ""
    query = 'lakeway sql "SELECT * FROM mart.revenue"'
    terminal.say(f"Created the sample project. Next:\n{enter}  lakeway run daily\n  {query}")


@app.command()
def load(
    sources: Annotated[list[str], Argument(metavar="SOURCE...", help="Files, folders or globs.")],
    table: Table,
    format: Annotated[
        str | None,
        Option(metavar="F", help="CSV, JSON, PARQUET, AVRO, ORC, TEXT, BINARYFILE or EXCEL."),
    ] = None,
    option: Annotated[
        list[str] | None,
        Option("--option", "-o", metavar="KEY=VALUE", help="A format option, such as sep=';'."),
    ] = None,
    pattern: Annotated[
        str | None, Option(metavar="GLOB", help="Only these files of a folder.")
    ] = None,
    column: Annotated[
        list[str] | None, Option(metavar="NAME=TYPE", help="Declare a column's type.")
    ] = None,
    mode: Annotated[
        str, Option(metavar="M", help="append, overwrite, merge, delete or scd2.")
    ] = "append",
    key: Annotated[list[str] | None, Option(metavar="COL", help="Identifies a row.")] = None,
    order_by: Annotated[
        list[str] | None, Option(metavar="COL", help="The latest row of a key wins.")
    ] = None,
    delete_when: Annotated[
        str | None, Option(metavar="SQL", help="Such a row deletes its key.")
    ] = None,
    replace_by: Annotated[
        list[str] | None, Option(metavar="COL", help="Replace the rows with the files' values.")
    ] = None,
    track: Annotated[
        list[str] | None, Option(metavar="COL", help="In scd2, a change here starts a version.")
    ] = None,
    merge_schema: Annotated[bool, Option("--merge-schema", help="Let the columns differ.")] = False,
    partition_by: Annotated[
        list[str] | None, Option(metavar="COL", help="Partition a new table.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Load files that are already loaded.")] = False,
    on_changed: Annotated[
        str | None, Option(metavar="CHOICE", help="stop, append or skip.")
    ] = None,
    on_bad_rows: Annotated[str, Option(metavar="CHOICE", help="stop or quarantine.")] = "stop",
    file_name_column: Annotated[
        str | None, Option(metavar="COL", help="Keep each file's name.")
    ] = None,
    file_time_column: Annotated[
        str | None, Option(metavar="COL", help="Keep each file's time.")
    ] = None,
    native_option: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="For Databricks' COPY INTO, unchecked.")
    ] = None,
    batch_size: Annotated[
        int | None, Option(metavar="N", help="Rows in a statement, with no staging volume.")
    ] = None,
    dry_run: DryRun = False,
    validate: Annotated[
        bool, Option("--validate", help="Check, show a sample, write nothing.")
    ] = False,
    env: Env = None,
    output: Output = Style.TABLE,
) -> None:
    """Load files into a table, each file once."""
    if len(sources) > 1 and os.path.isfile(table):
        raise UsageError(f"{table} is a file", remedy="Name the table last.")
    result = open_project(env).load(
        list(map(_from_here, sources)),
        table,
        format=format,
        options=pairs(option, "-o"),
        pattern=pattern,
        columns=pairs(column, "--column"),
        mode=mode,
        key=key,
        order_by=order_by,
        delete_when=delete_when,
        replace_by=replace_by,
        track=track,
        merge_schema=merge_schema,
        partition_by=partition_by,
        force=force,
        on_changed=on_changed,
        on_bad_rows=on_bad_rows,
        file_name_column=file_name_column,
        file_time_column=file_time_column,
        native_options=pairs(native_option, "--native-option"),
        batch_size=batch_size,
        validate=validate,
        dry_run=dry_run,
    )
    from lakeway.cli.reports import print_load

    print_load(result, output)


@app.command(context_settings={"ignore_unknown_options": True})  # A query may start with --.
def sql(
    query: Annotated[
        str | None, Argument(metavar="QUERY", help="One statement or a script.")
    ] = None,
    file: Annotated[
        Path | None, Option("--file", "-f", help="Read it from a file; - is stdin.")
    ] = None,
    run: Annotated[
        str | None, Option("--run", metavar="RUN", help="In this debug run's sandbox.")
    ] = None,
    env: Env = None,
    output: Output = Style.TABLE,
) -> None:
    """Run Databricks SQL, and print the result of the last statement."""
    from lakeway.cli.output import print_rows

    if (query is None) == (file is None):
        raise UsageError("give either a query or -f FILE")
    script = _read_script(file) if file else str(query)
    print_rows(open_project(env).stream(script, run=run, source=str(file or "SQL")), output)


@app.command()
def catalog(
    name: Annotated[
        str | None, Argument(metavar="[NAME]", help="A catalog, schema or table.")
    ] = None,
    env: Env = None,
    output: Output = Style.TABLE,
) -> None:
    """List catalogs, schemas and tables, or a table's columns."""
    from lakeway.cli.output import print_rows

    print_rows(open_project(env).catalog(name), output, null="")


app.command()(runs.run)
app.command()(runs.debug)
app.command()(flows.preview)
app.command()(flows.explain)


@app.command()
def validate(env: Env = None) -> None:
    """Check the project's files, without running anything."""
    terminal.say(f"The project is valid: {counted(len(open_project(env).validate()), 'pipeline')}")


@app.command()
def studio(
    port: Annotated[int | None, Option(metavar="N", min=0, max=65535, help="0 takes any.")] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    env: Env = None,
) -> None:
    """Build, debug and monitor pipelines in the browser."""
    from lakeway.project import Project
    from lakeway.server.serving import serve

    def announce(address: str) -> None:
        terminal.say("The studio is at this address, until Ctrl-C:")
        print(address, flush=True)

    # A query may still be running, and would crash an ordinary exit. The first handler runs last.
    has_ended = False
    atexit.register(lambda: has_ended and os._exit(0))
    serve(Project.find(), env, port, announce, opens_browser=not no_browser)
    has_ended = True


@connections.command()
def test(
    name: Annotated[str | None, Argument(metavar="[NAME]")] = None,
    env: Env = None,
    output: Output = Style.TABLE,
) -> None:
    """Sign in with each connection, or with one."""
    from lakeway.cli.output import print_rows

    report = open_project(env).test_connections(name)
    print_rows(report, output)
    raise typer.Exit(1 if "failed" in report["status"].to_pylist() else 0)


def _from_here(source: str) -> str:
    """A path typed in a shell starts at the current folder, which may be below the project's."""
    is_relative = source and not re.match(r"[/~]|\w+:[/\\]", source)
    return os.path.join(os.getcwd(), source) if is_relative else source


@system_errors()
def _read_script(file: Path) -> str:
    data = sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes()
    try:
        return data.decode("utf-8-sig")
    except UnicodeError:
        raise UsageError("the text is not UTF-8", place=str(file), remedy="Save it so.") from None
