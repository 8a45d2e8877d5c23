"""Where pandas is installed, pyarrow imports it with its first array. That takes 0.2 s."""

import sys


class _Refusal:
    @staticmethod
    def find_spec(name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def hide() -> None:
    """Only for a process that runs none of the user's code."""
    sys.meta_path.insert(0, _Refusal)


def reveal() -> None:
    sys.meta_path[:] = [each for each in sys.meta_path if each is not _Refusal]
