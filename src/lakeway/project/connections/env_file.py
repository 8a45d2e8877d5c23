"""Write secrets to a project's .env."""

import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from fnmatch import fnmatchcase
from io import StringIO
from pathlib import Path

from dotenv.parser import parse_stream

from lakeway.core.errors import UsageError
from lakeway.core.stored import inside, replace_text

_NAME = ".env"
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"})


class EnvFile:
    def __init__(self, project: Path) -> None:
        self._project, path = project, project / _NAME
        try:
            self._text = path.read_bytes().decode() if path.exists() else ""
        except UnicodeError:
            raise UsageError("the text is not UTF-8", place=_NAME, remedy="Save it so.") from None
        self.values = _values_of(self._text)

    @contextmanager
    def storing(self, secrets: Mapping[str, str]) -> Iterator[None]:
        """They are taken out again if the block fails."""
        if not secrets:
            yield
            return
        path, text = inside(self._project, _NAME), self._text
        for name, secret in secrets.items():
            text = _with_line(text, name, secret)
        if _values_of(text) != self.values | {**secrets}:
            cause = "a secret would not be read back as it was written"
            raise UsageError(cause, place=_NAME, remedy="Look for a quote that is not closed.")
        _keep_from_git(self._project)
        path.touch(0o600)
        path.chmod(0o600)
        replace_text(path, text)
        try:
            yield
        except BaseException:
            replace_text(path, self._text)
            raise


def _values_of(text: str) -> dict[str, str]:
    lines = parse_stream(StringIO(text.removeprefix("\ufeff"), newline=None))
    return {each.key: each.value for each in lines if each.key and each.value is not None}


def _with_line(text: str, name: str, secret: str) -> str:
    newline, body = "\r\n" if "\r\n" in text else "\n", text.removeprefix("\ufeff")
    line, lines, is_replaced = f"{name}={_quoted(secret)}", [], False
    for each in parse_stream(StringIO(body, newline="")):
        written = each.original.string
        if each.key == name:
            start = re.split(rf"'?\b{name}\b", written)[0]
            written, is_replaced = start + line + _comment_in(written) + newline, True
        lines.append(written)
    if is_replaced:
        return text.removesuffix(body) + "".join(lines)
    return text + (newline if body and not body.endswith(("\n", "\r")) else "") + line + newline


def _comment_in(entry: str) -> str:
    """It starts at the first # before which the value is whole."""
    whole = _values_of(entry)
    for found in re.finditer(r"[ \t]*#", entry):
        if _values_of(entry[: found.start()]) == whole:
            comment = entry[found.start() :].rstrip()
            return f" {comment}" if comment.startswith("#") else comment
    return ""


def _quoted(secret: str) -> str:
    """Where it can be, also so that a shell reads the same."""
    if re.fullmatch(r"[\w.+/=:@-]+", secret, re.ASCII):
        return secret
    return f'"{secret.translate(_ESCAPES)}"' if re.search(r"['\\\r\n]", secret) else f"'{secret}'"


def _keep_from_git(project: Path) -> None:
    if git := shutil.which("git"):
        listed = subprocess.run([git, "ls-files", _NAME], cwd=project, capture_output=True)
        if listed.stdout:
            cause = "git tracks this file, so a secret in it would be committed"
            raise UsageError(cause, place=_NAME, remedy="Run `git rm --cached .env` first.")
    path = inside(project, ".gitignore")
    content, is_ignored = path.read_bytes() if path.exists() else b"", False
    for line in content.decode(errors="replace").splitlines():
        if fnmatchcase(_NAME, line.rstrip().removeprefix("!").removeprefix("**").removeprefix("/")):
            is_ignored = not line.startswith("!")
    if not is_ignored:
        gap = b"\n" if content and not content.endswith(b"\n") else b""
        path.write_bytes(content + gap + f"{_NAME}\n".encode())
