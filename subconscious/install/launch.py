"""The command line that runs a hook of this installation. The pi extension builds the same from `pins`."""

import os
import site
import sys
from typing import NamedTuple

from subconscious import files


class Registered(NamedTuple):
    """A hook that a host will run, however it was installed."""

    hook: str
    event: str
    command: list[str]


def pins() -> list[str]:
    """The interpreter, the folder that holds hooks/, and where to import from."""
    folders = [os.path.dirname(os.path.dirname(files.__file__)), *filter(os.path.isdir, site.getsitepackages())]
    return [sys.executable, files.ROOT, *dict.fromkeys(folders)]


def command(hook: str, host: str, pid: str, python: str, root: str, *folders: str) -> list[str]:
    return [python, "-I", "-S", f"{root}/hooks/{hook}.py", host, pid, *folders]
