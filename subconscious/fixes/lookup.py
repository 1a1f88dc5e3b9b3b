"""Look up what solved a failure before. `folders` are those that hold a project's fixes and triggers.

Most results match nothing, so the casebook and all that reads it are imported only once a key is known to be there.
"""

from __future__ import annotations

import os

from subconscious import files
from subconscious.records import Record
from subconscious.shell import commandline, signatures

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from subconscious.fixes.choice import Fix
    from subconscious.fixes.episode import Episode

KEYS = "fix-keys"  # a folder with an empty file for each key that has a fix
TRAPS = "traps.json"


class Trap(Record):
    """A fix that several sessions needed."""

    def __init__(self) -> None:
        self.id = ""
        self.text = ""
        self.project_keys: list[str] = []
        self.places: list[str] = []


def traps(folder: str) -> list[Trap]:
    """Best first."""
    return [Trap.of(saved) for saved in files.read_json(f"{folder}/{TRAPS}").get("traps", [])]


class Result:
    """What a command printed. `lines` are those that may be about an error."""

    def __init__(self, command: str, output: str, failed: bool) -> None:
        self.command, self.output, self.failed = command, output, failed
        is_suspect = bool(command) and (failed or commandline.may_hide_failure(command))
        self.lines = signatures.trouble(output, failed) if is_suspect else []


def look_up(
    folders: list[str], result: Result, usable: Callable[[Episode], bool] = bool, before: str = ""
) -> Fix | None:
    """`before` is for seeing what an earlier moment would have got."""
    folders = [folder for folder in folders if result.lines and os.path.isdir(f"{folder}/{KEYS}")]
    if not folders:
        return None
    keys = {key for line in signatures.keys(result.lines, result.command) for key in line}
    folders = [folder for folder in folders if any(os.path.exists(f"{folder}/{KEYS}/{key}") for key in keys)]
    if not folders:
        return None
    from subconscious.fixes import casebook, choice

    episodes = casebook.gather(folders, lambda book: book.with_keys(keys, before))
    fix = choice.choose(list(filter(usable, episodes)), keys, result.command)
    return fix if fix and not choice.is_beside_the_point(fix, result.command, result.output, result.failed) else None
