"""The debugger's prompt."""

import re
import sys
from collections.abc import Callable
from contextlib import redirect_stdout, suppress

from lakeway.cli.output import print_rows
from lakeway.cli.run_reports import as_json, print_activity, print_changes, show
from lakeway.cli.terminal import say
from lakeway.core.errors import LakewayError, suggest
from lakeway.core.processes import interrupt_main_thread
from lakeway.core.values import abridged, masked
from lakeway.formats.export import as_text
from lakeway.runtime.active_run import ActiveRun
from lakeway.runtime.debugger import Pause

PROMPT = "(lakeway) "
HELP = """\
continue, c       go on to the next breakpoint
step, s           run this activity, and pause before the next, even inside it
next, n           the same, but pass over what is inside it
retry, r          after a failure: run it again, with the files as they are now
inputs, i         its settings, with their values
outputs, o [NAME] the outputs that it can read
print, p EXPR     evaluate an expression, such as: p item
sql QUERY         query the sandbox. A line that starts with SELECT needs no `sql`
changes           what has changed in the sandbox so far
show [NAME]       an activity's SQL, log and error
break, b [NAME]   list the breakpoints, or add one. `if CONDITION` may follow
clear [NAME]      remove a breakpoint, or all
cancel, q         stop the run"""

_SHORT = {"c": "continue", "s": "step", "n": "next", "r": "retry", "i": "inputs", "o": "outputs"}
_SHORT |= {"p": "print", "eval": "print", "b": "break", "q": "cancel", "quit": "cancel"}
_SHORT |= {"exit": "cancel", "h": "help", "?": "help"}
_QUERY = re.compile(r"(?i)(select|with|describe|show +(tables|schemas|catalogs|views|columns))\b")
_WRITES = ("insert", "update", "delete", "merge", "create", "alter", "drop", "truncate")


class Prompt:
    """All that it prints goes to standard error, since the run's result is yet to come."""

    def __init__(self, active: ActiveRun) -> None:
        self._active = active
        self._has_begun = False
        self._commands: dict[str, Callable[[str], object]] = {
            "continue": lambda _: active.go_on("continue"),
            "step": lambda _: active.go_on("step"),
            "next": lambda _: active.go_on("next"),
            "retry": lambda _: active.go_on("retry"),
            "cancel": lambda _: active.cancel(),
            "inputs": lambda _: show(as_json(self._pause.inputs)),
            "outputs": self._outputs,
            "print": lambda text: show(as_json(abridged(active.evaluate(text or "none")))),
            "sql": lambda query: print_rows(active.sql(query), "table"),
            "changes": self._changes,
            "show": lambda name: print_activity(active.run, name or self._pause.activity, "table"),
            "break": self._break,
            "clear": lambda name: active.clear_breakpoints(name or None),
            "help": lambda _: show(HELP),
        }

    def attend(self, pause: Pause) -> None:
        """Until the run goes on."""
        self._pause = pause
        self._announce(pause)
        while self._active.wait(0) is pause:
            if (line := self._read_line()) is None:
                self._active.cancel()
                continue
            try:
                with redirect_stdout(sys.stderr):
                    self._obey(line.strip())
            except LakewayError as error:
                say(f"Error: {error}")
            except KeyboardInterrupt:  # It ends the query, and not the run.
                say("Interrupted")

    def _announce(self, pause: Pause) -> None:
        if pause.reason == "failure":
            item = pause.execution.frame.item
            say(f"Paused: {pause.activity}{f' ({item})' if item else ''} failed: {pause.error}")
            say("Edit the files and `retry`, or `continue` to let it fail.")
        else:
            say(
                f"Paused before {pause.activity}"
                + (f", since {pause.error}" if pause.error else "")
            )
            with redirect_stdout(sys.stderr):
                for key, value in self._in_view(pause).items():
                    show(f"  {key}: {_on_few_lines(value)}")
        if not self._has_begun:
            say("Type `continue`, `step`, `print EXPR`, a query, or `help`.")
            self._has_begun = True

    def _in_view(self, pause: Pause) -> dict[str, object]:
        scope = self._active.scope
        item = {"(item)": abridged(scope["item"])} if "item" in scope else {}
        return dict(masked(item | pause.inputs))

    def _obey(self, line: str) -> None:
        word, _, rest = line.partition(" ")
        word, rest = ("sql", line) if _QUERY.match(line) else (word.lower(), rest)
        if command := self._commands.get(_SHORT.get(word, word)):
            command(rest.strip())
        elif word in _WRITES:
            raise LakewayError("a statement that writes needs `sql` before it")
        elif line:
            nearest = suggest(word, self._commands)
            remedy = nearest if nearest.endswith("?") else f"To evaluate it: print {line}"
            raise LakewayError(f"{word} is not a command", remedy=remedy)

    def _read_line(self) -> str | None:
        """None at the end of the input, or once the run has been cancelled from elsewhere."""
        if sys.stdin.isatty() and sys.stdout.isatty():
            with suppress(ImportError):
                import readline  # noqa: F401  It gives `input` editing and a history.
        try:
            with self._active.when_ended(interrupt_main_thread):
                if sys.stdout.isatty():
                    return input(PROMPT)
                print(PROMPT, end="", file=sys.stderr, flush=True)
                return input()
        except EOFError:
            say("")
        except KeyboardInterrupt:
            say("")
            if not self._active.has_ended:
                raise
        return None

    def _outputs(self, name: str) -> None:
        outputs = {key: each["output"] for key, each in self._active.scope["activities"].items()}
        if name and name not in outputs:
            raise LakewayError(f"{name} is not upstream", remedy=suggest(name, outputs))
        show(as_json(abridged(outputs[name] if name else outputs)))

    def _changes(self, _: str) -> None:
        if (changes := self._active.changes()) is None:
            raise LakewayError("a live run has no sandbox")
        print_changes(changes)

    def _break(self, text: str) -> None:
        if text:
            self._active.add_breakpoint(text)
        show(*[str(each) for each in self._active.breakpoints] or ["There are no breakpoints"])


def _on_few_lines(value: object) -> str:
    lines = as_text(value, "null").strip()[:1500].split("\n")
    return "\n    ".join(["", *lines] if len(lines) > 1 else lines)
