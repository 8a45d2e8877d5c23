"""The files of pipelines/ or flows/, by name."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Literal

from lakeway.core.errors import UsageError, suggest
from lakeway.definitions.yaml_file import YamlFile, read_text

Kind = Literal["pipelines", "flows"]
Drafts = Mapping[str, str]  # unsaved texts, by KIND/NAME


class Folder:
    def __init__(self, project: Path, kind: Kind, drafts: Drafts) -> None:
        self._path, self.kind, self._drafts = project / kind, kind, drafts

    @cached_property
    def files(self) -> dict[str, Path]:
        files: dict[str, Path] = {}
        for path in sorted(self._path.glob("[!.]*")):
            is_yaml = path.suffix.lower() in (".yml", ".yaml")
            if is_yaml and files.setdefault(path.stem, path) != path:
                cause = f"two files in {self.kind}/ are named {path.stem}"
                raise UsageError(cause, remedy="Keep one.")
        return files

    def require(self, name: str) -> Path:
        if name not in self.files:
            remedy = suggest(Path(name).stem, self.files)
            raise UsageError(
                f"there is no {self.kind.removesuffix('s')} {name}",
                remedy=remedy or f"Define it in {self.kind}/{name}.yml.",
            )
        return self.files[name]

    def saved_text(self, name: str) -> str:
        return read_text(self.require(name), self.place_of(name))

    def read(self, name: str) -> YamlFile:
        draft = self._drafts.get(f"{self.kind}/{name}")
        return YamlFile(self.saved_text(name) if draft is None else draft, self.place_of(name))

    def place_of(self, name: str) -> str:
        return f"{self.kind}/{self.require(name).name}"
