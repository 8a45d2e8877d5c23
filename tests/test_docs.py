"""The manual's examples run, and it names every command, setting and option."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT, Workspace
from typer.main import get_command

from lakeway.cli.commands import app
from lakeway.formats.registry import FORMATS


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
