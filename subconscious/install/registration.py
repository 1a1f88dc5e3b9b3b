"""What installing adds outside our folders: each host's hooks and skill, and the `subconscious` command."""

import contextlib
import os
import shlex
import shutil
import sys
from typing import TYPE_CHECKING, Protocol

from subconscious import background, files, hosts
from subconscious.install import claude_setup, codex_setup, edits, launch, pi_setup
from subconscious.install.edits import Change
from subconscious.records import Problem

if TYPE_CHECKING:
    from subconscious.hosts import Host
    from subconscious.hosts.rows import Row


class Setup(Protocol):
    """The members of a host's `*_setup` module, which is apart so that no hook has to load it."""

    TITLE: str

    def plan(self, wanted: bool) -> list[Change]: ...
    def registered(self) -> list[launch.Registered]: ...
    def is_written(self) -> bool:
        """Whether `install` has registered any version with this host."""

    def left_to_do(self) -> str:
        """What the user must still do before the host runs the registered hooks."""

    def package_removals(self) -> list[str]:
        """The command that removes each copy that the host installed by itself."""

    def sample(self, event: str, session: str, cwd: str) -> "Row": ...


_SETUPS: dict[str, Setup] = {"claude": claude_setup, "pi": pi_setup, "codex": codex_setup}
NO_HOST = "None of Claude Code, pi and Codex was found."


def setup(host: "Host") -> Setup:
    return _SETUPS[host.NAME]


def hosts_found() -> "list[Host]":
    return [host for host in hosts.every() if os.path.isdir(host.config_folder()) or shutil.which(host.NAME)]


def plan(wanted: bool) -> list[Change]:
    """All that installing, or uninstalling, changes. Raises if any part of it can't be done."""
    skill, planned = files.read_text(f"{files.ROOT}/skills/subconscious/SKILL.md") if wanted else None, []
    for host in hosts_found():
        if wanted and _is_packaged() and setup(host).package_removals():
            continue  # As for `install --model`, run by someone who has the plugin: its hooks are there already.
        planned += setup(host).plan(wanted) + edits.own_file(skill_path(host), skill)
    planned += launcher(sys.executable if wanted else None)
    for change in planned:
        edits.check(change)
    return planned


def follow() -> None:
    """After a plugin's update, point the hooks that its command registered with other hosts at this copy."""
    for other in map(setup, hosts_found()):
        with contextlib.suppress(Problem, OSError):  # `doctor` names a file that can't be read or written.
            for change in other.plan(True) if other.is_written() and not other.package_removals() else []:
                edits.apply(change)


def _is_packaged() -> bool:
    return sys.executable.startswith(environments())


def environments() -> str:
    """Where the plugin and the pi package build theirs. hooks/run.sh names it too."""
    return files.home("envs")


def skill_path(host: "Host") -> str:
    return host.config_folder() + "/skills/subconscious/SKILL.md"


def launcher_path() -> str:
    return os.path.expanduser("~/.local/bin/subconscious")


def launcher(python: str | None) -> list[Change]:
    line = shlex.join(background.command(python or "", "subconscious"))
    text = python and f'#!/bin/sh\n# {edits.OWNED}\nexec {line} "$@"\n'
    return edits.own_file(launcher_path(), text, mode=0o755)


def launcher_python() -> str:
    """The interpreter that our command runs, or nothing if there is no such command."""
    if edits.is_foreign(launcher_path()):
        return ""
    line = (edits.current(launcher_path()) or "").partition("\nexec ")[2]
    return shlex.split(line)[0] if line else ""


if __name__ == "__main__":
    follow()
