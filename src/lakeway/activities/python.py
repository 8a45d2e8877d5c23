"""`python`: a function of the project, in a process of its own so that it can be stopped."""

import ast
import logging
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from lakeway.activities.base import Activity
from lakeway.activities.context import Context, Output
from lakeway.connectors.connections import Connections
from lakeway.core import interrupts, values
from lakeway.core.errors import LakewayError, suggest
from lakeway.core.form_hints import FormHints, Hint
from lakeway.core.processes import kill_group
from lakeway.core.settings import SettingError, mistake
from lakeway.formats.export import as_text

log = logging.getLogger(__name__)

_MAX_LINE = 10_000
_LAST_WORDS_SECONDS = 1.0


def _as_module_and_name(text: str) -> str:
    found = re.fullmatch(
        r"(?:\./)?(\w[\w-]*(?:[./]\w[\w-]*)*?)(?:\.py)?[:.](?!py$)(\w+)", text.strip()
    )
    if not found:
        raise mistake("not the name of a function", "Write MODULE:FUNCTION, as in jobs.clean:run.")
    return f"{found[1].replace('/', '.')}:{found[2]}"


class Python(Activity):
    """Call a Python function of the project, in a process of its own."""

    function: Annotated[str, AfterValidator(_as_module_and_name)]
    """MODULE:FUNCTION. For example, jobs.clean:run is `run` in jobs/clean.py."""
    args: dict[str, Any] = Field(default_factory=dict)
    """Keyword arguments. A value that is one whole template, such as {{ 5 }} or {{ params.day }},
    keeps its type."""

    form = FormHints(
        "Python",
        "Notebook, Azure Function, Custom, script, code, tJava, Shell",
        group="Other systems",
        main=["function", "args"],
        args=Hint(title="Arguments", shape=dict[str, str]),
    )

    def mistakes(self, connections: Connections) -> Iterator[SettingError]:
        """The file is read, and not run."""
        module, name = self.function.split(":")
        stem = module.replace(".", "/")
        paths = [connections.project / each for each in (f"{stem}.py", f"{stem}/__init__.py")]
        if not (path := next(filter(Path.is_file, paths), None)):
            yield SettingError(("function",), f"the project has no file {stem}.py", "Create it.")
            return
        try:
            names = set(_bound_names(ast.parse(path.read_bytes())))
        except (SyntaxError, ValueError) as error:
            yield SettingError(("function",), f"{stem}.py is not valid Python: {error}")
            return
        if names.isdisjoint((name, "*")):
            yield SettingError(("function",), f"{stem}.py has no {name}", suggest(name, names))

    def run(self, context: Context) -> Output:
        module, name = self.function.split(":")
        site = context.lakehouse
        site.withhold(f"call {self.function} with {as_text(values.masked(self.args))}")
        with TemporaryDirectory(prefix="lakeway-") as folder:
            call, reply = Path(folder, "call"), Path(folder, "reply")
            call.write_text(values.dumps({"module": module, "function": name, "args": self.args}))
            status = _run_child(site.connections.project, call, reply)
            if not reply.exists():
                cause = f"its process ended with the status {status}"
                raise LakewayError(
                    cause, place=self.function, remedy="See its log, and its memory."
                )
            result = values.loads(reply.read_text())
        if "error" in result:
            raise LakewayError(result["error"], place=result["place"] or self.function)
        return result["value"] if isinstance(result["value"], dict) else result


def _run_child(project: Path, *files: Path) -> int:
    child = subprocess.Popen(
        [sys.executable, "-P", "-u", "-X", "utf8", "-m", "lakeway.core.child", *files],
        cwd=project,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    )

    def forward() -> None:
        assert child.stdout is not None
        with child.stdout:
            while line := child.stdout.readline(_MAX_LINE):
                log.info("%s", line.rstrip())

    assert child.stdin is not None
    with child.stdin:
        printing = interrupts.start(forward)
        with interrupts.cancelling(lambda: kill_group(child.pid)):
            status = child.wait()
    interrupts.wait(printing, _LAST_WORDS_SECONDS)  # A process that it started may keep the pipe.
    if status:
        interrupts.check()
    return status


def _bound_names(module: ast.Module) -> Iterator[str]:
    for node in ast.walk(module):
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                yield node.name
            case ast.alias():
                yield node.asname or node.name
            case ast.Name(ctx=ast.Store()):
                yield node.id
