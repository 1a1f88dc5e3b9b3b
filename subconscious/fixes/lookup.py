"""What the hooks ask of a project's fixes. `folders` are those of its shards.

Most results match nothing, so the casebook and all that reads it are imported only once a key is known to be there.
"""

from __future__ import annotations

from subconscious import files
from subconscious.records import Record
from subconscious.shell import commandline, signatures

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from subconscious.fixes.casebook import Episode
    from subconscious.fixes.choice import Fix

KEYS = "fix-keys.txt"  # the keys of the errors that have a harmless fix, a line each
TRAPS = "traps.json"


class Trap(Record):
    """A fix that several sessions needed, as the briefing tells it."""

    def __init__(self) -> None:
        self.id = ""
        self.text = ""
        self.sessions = 0
        self.project_keys: list[str] = []
        self.places: list[str] = []
        self.change = ""
        self.names: list[str] = []


class Result:
    """What a command printed. `lines` are those that may be about an error of its own."""

    def __init__(self, command: str, output: str, failed: bool, has_status: bool = True) -> None:
        self.command, self.output, self.failed = command, output, failed
        is_unknown = not has_status and bool(commandline.work(command))  # What a command only read is no error.
        is_suspect = bool(command) and (failed or is_unknown or commandline.may_hide_failure(command))
        self.lines = signatures.trouble(output, failed) if is_suspect else []


def look_up(
    folders: list[str], result: Result, usable: Callable[[Episode], bool] = bool, before: str = ""
) -> Fix | None:
    """The fix for a result, if it has one. `before` is for seeing what an earlier moment would have got."""
    known = {folder: text for folder in folders if result.lines and (text := known_keys(folder))}
    keys = {key for line in signatures.keys(result.lines, result.command) for key in line} if known else set()
    for folder in [folder for folder, text in known.items() if any(key in text for key in keys)]:
        from subconscious.fixes import casebook, choice, objections

        if not casebook.exists(folder):
            continue
        with casebook.Casebook(folder, before=before) as book:
            for fix in choice.for_error(book, keys, result.command, usable):
                trap = as_trap(fix)
                if not objections.is_ruled_out(folders, trap.project_keys, trap.change, trap.names):
                    return (
                        None if choice.is_beside_the_point(fix, result.command, result.output, result.failed) else fix
                    )
    return None


def known_keys(folder: str) -> str:
    try:
        return files.read_text(f"{folder}/{KEYS}")
    except FileNotFoundError:
        return ""


def traps(folders: list[str], before: str = "") -> list[Trap]:
    """The best first, without those that a rule or `retire` has stopped since they were worked out."""
    if before:
        found = [trap for folder in folders for trap in _traps_before(folder, before)]
    else:
        found = [Trap.of(one) for folder in folders for one in files.read_json(f"{folder}/{TRAPS}").get("traps", [])]
    if not found:
        return []
    from subconscious.fixes import objections

    return [one for one in found if not objections.is_ruled_out(folders, one.project_keys, one.change, one.names)]


def as_trap(fix: Fix) -> Trap:
    trap = Trap.of(vars(fix.episode))
    trap.id, trap.text = fix.id, f"[{fix.sessions} sessions, last {fix.date}, id {fix.id}] {fix.text}"
    trap.sessions = fix.sessions
    trap.names = trap.names + fix.episode.tools  # A rule may forbid the very tool.
    return trap


def _traps_before(folder: str, before: str) -> list[Trap]:
    from subconscious.fixes import casebook, choice

    if not casebook.exists(folder):
        return []
    with casebook.Casebook(folder, before=before) as book:
        return list(map(as_trap, choice.traps(book)))
