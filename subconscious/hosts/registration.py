"""Changes to a host's files, planned first so that a dry run can show them and a bad file stops them all."""

import os
import shlex
import shutil
import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING

from subconscious import files, hosts

if TYPE_CHECKING:
    from subconscious.hosts import Host

MARKER = "fff-subconscious"


@dataclass(frozen=True)
class Change:
    """Give `path` this text, or remove it if the text is None."""

    path: str
    text: str | None
    backup: bool = False
    mode: int = 0o600


def script(hook: str) -> str:
    return f"{files.ROOT}/hooks/{hook}.py"


def current(path: str) -> str | None:
    try:
        with open(path, encoding="utf-8", errors="replace", newline="") as file:
            return file.read()
    except FileNotFoundError:
        return None


def own_file(path: str, text: str | None, mode: int = 0o600) -> list[Change]:
    """Add, update or remove a file that is wholly ours. One that lacks our marker is someone else's, and stays."""
    old = current(path)
    if old == text or (old is not None and f"{MARKER} manages this file" not in old):
        return []
    return [Change(path, text, mode=mode)]


def skill(config_folder: str, wanted: bool) -> list[Change]:
    text = files.read_text(f"{files.ROOT}/skills/subconscious/SKILL.md")
    return own_file(f"{config_folder}/skills/subconscious/SKILL.md", text if wanted else None)


def launcher_path() -> str:
    return os.path.expanduser("~/.local/bin/subconscious")


def launcher_works() -> bool:
    """Whether there is a command, and, if it is ours, the interpreter that it names."""
    text = current(launcher_path())
    line = (text or "").partition("\nexec ")[2]
    return text is not None and (MARKER not in text or not line or os.path.exists(shlex.split(line)[0]))


def launcher(wanted: bool, python: str = sys.executable) -> list[Change]:
    text = f'#!/bin/sh\n# {MARKER} manages this file.\nexec {shlex.quote(python)} -I -m subconscious "$@"\n'
    return own_file(launcher_path(), text if wanted else None, mode=0o755)


def hosts_found() -> "list[Host]":
    return [host for host in hosts.every() if os.path.isdir(host.config_folder()) or shutil.which(host.NAME)]


def plan(wanted: bool) -> list[Change]:
    """All that installing, or uninstalling, changes outside our own folders."""
    return [change for host in hosts_found() for change in host.registration(wanted)] + launcher(wanted)


def preview(changes: list[Change]) -> str:
    lines = [f"Would {'remove' if change.text is None else 'write'} {change.path}" for change in changes]
    return "\n".join([*lines, "Nothing was changed."])


def apply(change: Change) -> None:
    target = os.path.realpath(change.path)  # Write through a link into the user's dotfiles.
    old = current(target)
    if change.backup and old is not None and not os.path.exists(backup := f"{change.path}.before-subconscious.bak"):
        files.write(backup, old, durable=True)
    if change.text is not None:
        files.write(target, change.text, durable=True, mode=change.mode if old is None else os.stat(target).st_mode)
        return
    files.remove(change.path)
    folder = os.path.dirname(change.path)
    if os.path.basename(folder) == "subconscious" and not os.listdir(folder):
        os.rmdir(folder)
