"""Changes to files outside our folders, planned first so that a dry run can show them and a bad file stops them all."""

import os
from dataclasses import dataclass

from subconscious import files
from subconscious.hosts.hook_lines import MARKER
from subconscious.records import Problem

OWNED = f"{MARKER} manages this file."
UNCHANGED = "Nothing was changed."


@dataclass(frozen=True)
class Change:
    """Give `path` this text, or remove it if the text is None. `mode` is for a new file."""

    path: str
    text: str | None
    mode: int = 0o600


def current(path: str) -> str | None:
    try:
        with open(path, encoding="utf-8", errors="replace", newline="") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None


def is_foreign(path: str) -> bool:
    """Whether someone else's file is where one of ours would go."""
    text = current(path)
    return text is not None and OWNED not in text


def own_file(path: str, text: str | None, mode: int = 0o600) -> list[Change]:
    """Add, update or remove a file that is wholly ours. Someone else's stays."""
    return [] if current(path) == text or is_foreign(path) else [Change(path, text, mode)]


def check(change: Change) -> None:
    target = change.path if change.text is None else os.path.realpath(change.path)
    folder = os.path.dirname(target)
    while not os.path.exists(folder):
        folder = os.path.dirname(folder)
    if not os.path.isdir(folder):
        raise Problem(f"{change.path} can't be written, as {folder} is a file. {UNCHANGED} Move it and run again.")
    for path in filter(os.path.exists, (folder, target)):
        if not os.access(path, os.W_OK):
            raise Problem(f"{path} is read-only. {UNCHANGED} Make it writable and run again.")


def preview(changes: list[Change]) -> str:
    lines = [f"Would {'remove' if change.text is None else 'write'} {change.path}" for change in changes]
    return "\n".join([*lines, UNCHANGED])


def apply(change: Change) -> None:
    if change.text is not None:
        target = os.path.realpath(change.path)  # Write through a link into the user's dotfiles.
        mode = os.stat(target).st_mode if os.path.exists(target) else change.mode
        return files.write(target, change.text, durable=True, mode=mode)
    files.remove(change.path)
    if os.path.basename(folder := os.path.dirname(change.path)) == "subconscious":
        remove_if_empty(folder)


def remove_if_empty(folder: str) -> None:
    if os.path.isdir(folder) and not os.path.islink(folder) and not os.listdir(folder):
        os.rmdir(folder)
