"""The manual's examples run, and it names every command, setting and option."""

import os
import re
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from conftest import ROOT, Workspace, succeeded
from terminal import Terminal
from typer.main import get_command

from lakeway.activities import ACTIVITIES
from lakeway.cli.commands import app
from lakeway.connectors.http.settings import Paging, Poll
from lakeway.connectors.settings import CONNECTION_TYPES
from lakeway.definitions.graph import Policy
from lakeway.definitions.pipeline import PipelineFile
from lakeway.flows.steps import STEPS
from lakeway.formats.registry import FORMATS
from lakeway.lakehouse.copy.settings import Source
from lakeway.lakehouse.destination import Destination


def examples(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert found
    return found


def test_the_readme(tmp_path):
    _, commands = examples("README.md", "sh")[0].split("\n", 1)  # The first line installs.
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    run = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "text": True}
    assert "Norway" in subprocess.check_output(["sh", "-ec", commands], **run)
    script = examples("README.md", "python")[0]
    assert "Loaded 8 rows" in subprocess.check_output([sys.executable, "-c", script], **run)


def test_the_yaml_and_sql_examples(tmp_path):
    project = Workspace.init(tmp_path)
    for text in examples("docs/pipelines.md", "yaml"):
        project.write(text.split()[1], text)
    run = Workspace(tmp_path).run("nightly", {"status": "open"})
    assert (run.status, project.rows("raw.summary")) == ("succeeded", [(1, 8)])
    assert project.rows(examples("docs/sql.md", "sql")[0]) == [(8, 8, 0)]


def test_the_examples_of_copies(tmp_path):
    project = Workspace.init(tmp_path)
    sync, tables = examples("docs/copying.md", "yaml")
    project.write("lakeway.yml", examples("docs/connections.md", "yaml")[0])
    for name, text in [("sync", sync), ("readme", examples("README.md", "yaml")[0])]:
        project.write(f"pipelines/{name}.yml", text)
        assert Workspace(tmp_path).run(name).status == "succeeded"
    assert project.value("SELECT count(*) FROM erp.products") == 3
    (tmp_path / "pipelines" / "daily.yml").unlink()
    parts = [tables, examples("docs/apis.md", "yaml")[0] + "to: t"]
    for text in examples("docs/writing.md", "yaml"):
        parts.append("from: {table: t, watermark: at}\n" + text.replace("workspace", "crm"))
    for number, part in enumerate(parts):
        text = "activities:\n  a:\n    type: copy\n" + textwrap.indent(part, "    ")
        project.write(f"pipelines/{number}.yml", text)
    assert len(Workspace(tmp_path).validate()) == 8


def test_the_examples_of_flows(tmp_path):
    project = Workspace.init(tmp_path)
    for text in examples("docs/flows.md", "yaml"):
        project.write(text.split()[1], text)
    succeeded(project.run("daily"))
    rows = succeeded(project.run("large"))["large_orders"]["sinks"]["out"]["rows"]
    assert rows == project.value("SELECT count(*) FROM raw.orders WHERE amount >= 100") > 0
    for line in examples("docs/previews.md", "sh")[0].splitlines():
        project.cli(*shlex.split(line, comments=True)[1:])
    project.pipeline(examples("docs/previews.md", "yaml")[0])
    project.write("lakeway.yml", examples("docs/spark.md", "yaml")[0])
    (tmp_path / "pipelines/daily.yml").unlink()
    assert Workspace(tmp_path).validate() == ["large", "p"]


def test_the_tutorial_in_a_terminal(tmp_path):
    """Each line that it shows is printed."""
    page, terminal, screen = (ROOT / "docs/tutorial.md").read_text(), None, ""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for language, text in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "sh":
            subprocess.run(
                ["sh", "-ec", text], cwd=tmp_path, env=os.environ | {"PATH": path}, check=True
            )
            project = Workspace(tmp_path / "shop")
        elif language == "yaml":
            file = project.write(text.split()[1], text)
        elif language == "diff":
            file.write_text(file.read_text().replace(*(line[1:] for line in text.splitlines())))
        for line in text.splitlines() if language == "console" else ():
            if line.startswith("$ ") and "--break" in line:
                terminal = Terminal(project, *shlex.split(line)[2:])
                screen = terminal.read()
            elif line.startswith("$ "):
                result = project.cli(*shlex.split(line)[2:])
                screen = result.stdout + result.stderr
            elif line.startswith("(lakeway) "):
                until = "of refunds succeeded" if line.endswith("continue") else "(lakeway) "
                screen = terminal.type(line.removeprefix("(lakeway) "), until)
            else:
                assert line in screen
    assert terminal.status() == 0
    assert project.rows("SELECT order_id FROM raw.orders WHERE status = 'refunded' ORDER BY 1") == [
        (1001,),
        (1005,),
    ]


def test_the_examples_of_control_flow_and_debugging(tmp_path):
    project = Workspace.init(tmp_path / "shop")
    script = examples("docs/debugging.md", "python")[0]
    assert "revenue breakpoint" in subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path, text=True
    )
    succeeded(project.run("daily"))
    project.write(
        "lakeway.yml",
        examples("docs/runs.md", "yaml")[0]
        + "connections: {crm: {type: http, url: 'http://127.0.0.1'}}",
    )
    project.pipeline(examples("docs/activities.md", "yaml")[0], "regions")
    project.pipeline(examples("docs/debugging.md", "yaml")[0], "export")
    project = Workspace(project.path)
    assert project.debug("regions").changes.tables[0].table == "main.raw.branch_0042"
    assert succeeded(project.debug("export"))["start_export"] == {"body": {"id": 42}}


def test_the_way_from_a_jdbc_url_to_a_first_load(tmp_path, standin):
    project = Workspace.init(tmp_path / "shop")
    [grants], [settings], [commands] = (
        map(textwrap.dedent, examples("docs/databricks.md", each)) for each in ("sql", "yaml", "sh")
    )
    standin.execute("CREATE CATALOG shop")
    for statement in re.findall("CREATE (?:SCHEMA|VOLUME) [^;]+", grants):
        standin.execute(statement)
    address = f"{standin.url.removeprefix('http://')}/default;ssl=0"
    settings = settings.replace("example.cloud.databricks.com:443/default", address)
    project.write("lakeway.yml", settings.replace("abcdef0123456789", standin.warehouse_id))
    project.write(".env", f"DATABRICKS_TOKEN={standin.token}")
    *_, count = [
        project.cli(*shlex.split(line)[1:]).stdout for line in commands.strip().splitlines()
    ]
    assert count.split()[-1] == "8"


@pytest.mark.parametrize(
    "settings",
    [
        *(Source, Destination, Paging, Poll, Policy, PipelineFile),
        *CONNECTION_TYPES.values(),
        *ACTIVITIES.values(),
        *STEPS.values(),
    ],
)
def test_every_setting_is_documented(settings):
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    assert [
        key for key in settings.key_names() if not re.search(rf"`{key}\b|^{key}:", manual, re.M)
    ] == []


@pytest.mark.parametrize("format_", FORMATS.values(), ids=FORMATS)
def test_every_option_and_extension_is_documented(format_):
    page = (ROOT / "docs" / "formats.md").read_text()
    assert [
        name for name in (*format_.key_names(), *format_.extensions) if f"`{name}`" not in page
    ] == []


def test_every_command_and_flag_is_documented():
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    for name, command in get_command(app).commands.items():
        assert f"lakeway {name}" in manual
        for flags in (each.opts for each in command.params if each.param_type_name == "option"):
            assert any(re.search(rf"[`\s\[]{flag}\b", manual) for flag in flags), flags
