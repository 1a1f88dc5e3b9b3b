"""Decide which project each turn belongs to, and whether it is kept out."""

import dataclasses
import os
import re
from collections.abc import Callable

from subconscious.capture.digest import Digested
from subconscious.capture.ledger import Record
from subconscious.capture.pending import usable
from subconscious.records import Turn, opens_exchange
from subconscious.settings import Settings
from subconscious.shell import commandline
from subconscious.store import archive, projects, scope
from subconscious.store.archive import Header
from subconscious.store.projects import Project

_CHANGES_FOLDER = ("cd", "pushd")
_AROUND_PATHS = re.compile(r"^-[A-Za-z]|^@|[:,]")  # -I../lib, @../body.json, ../data:/data


class Placer:
    """Follows a session from folder to folder, and keeps `record` up to date with where it is.

    A turn belongs to the repository that the agent is in. From a folder that is none, it belongs to the one below
    that the agent last worked on. All else stays with the project where the session began.
    """

    def __init__(self, start: Header, record: Record, settings: Settings, locate: Callable[[str], Project]) -> None:
        self.headers = {start.root: start}
        self._start, self._record, self._settings, self._locate = start, record, settings, locate
        self._homes: dict[str, str | None] = {}
        self._places: dict[str, list[str]] = {}  # of the paths that actions name

    def place(self, items: list[Digested], *, from_start: bool) -> list[str | None] | None:
        """Give each turn its key in `headers`, or None if it is kept out. Return None if filed turns must move."""
        record, start = self._record, self._start.root
        found: list[str | None] = []
        opened = 0 if from_start else None  # where the exchange began
        left_out: set[str] = set()
        for number, item in enumerate(items):
            if opens_exchange(item.turn, items[number - 1].turn if number else None):
                opened = len(found)
            was_above = not self._is_in_repository(record.about)
            is_allowed = self._follow(item)
            home = self._home(record.about) if is_allowed and item.anchor not in left_out else None
            if home is None:
                left_out.add(item.turn.id)
            elif was_above and home != start and opened != len(found):  # The prompt that led here belongs here too.
                if opened is None:
                    return None
                found[opened:] = [home if earlier == start else earlier for earlier in found[opened:]]
            found.append(home)
        return found

    def _follow(self, item: Digested) -> bool:
        """Note where the turn is. False if it reaches into an excluded folder."""
        record = self._record
        if item.folder and item.folder != record.cwd:
            record.cwd = record.about = item.folder
        if self._home(record.cwd) is None:
            return False
        is_above = not self._is_in_repository(record.cwd)
        excluded = self._project_reached(item.turn, self._settings.exclude)
        if excluded:
            record.withheld.setdefault(excluded, self._locate(excluded).places)
        touched = excluded or (_worked_in(item.turn, record.cwd) if is_above else "")
        if is_above and touched and (touched + "/").startswith(record.cwd.rstrip("/") + "/"):
            record.about = touched if excluded or self._is_in_repository(touched) else record.cwd
        if excluded:
            return False
        home = self._home(record.about)
        if home and (private := self._project_reached(item.turn, self._settings.model.exclude)):
            self.headers[home] = archive.with_places(self.headers[home], self._locate(private).places)
        return True

    def _project_reached(self, turn: Turn, globs: list[str]) -> str:
        """Return the outermost folder that fits a glob and that the action reaches into, or nothing.

        That folder is written down, whereas the rest of the path may itself be private.
        """
        for path in _reached(turn, self._record.cwd) if globs else ():
            found = ""
            while path != found and self._fits(path, globs):
                found, path = path, os.path.dirname(path)
            if found:
                return found
        return ""

    def _fits(self, path: str, globs: list[str]) -> bool:
        if path not in self._places:
            self._places[path] = self._record.withheld.get(path) or projects.identify(path).places
        return scope.matches(globs, self._places[path])

    def _home(self, folder: str) -> str | None:
        if folder not in self._homes:
            self._homes[folder] = None if self._is_excluded(folder) else self._enter(folder)
        return self._homes[folder]

    def _enter(self, folder: str) -> str:
        if folder == self._record.folder:
            return self._start.root
        project, start = self._locate(folder), self._start
        is_elsewhere = project.git and set(project.keys).isdisjoint(start.keys) and project.worktree not in start.places
        root = project.root if is_elsewhere else start.root
        self.headers[root] = archive.with_places(self.headers.get(root) or self._header(project), project.places)
        return root

    def _header(self, project: Project) -> Header:
        """Whoever works from above the repository goes on finding its turns from there."""
        start = self._start
        is_below = project.root.startswith(start.root.rstrip("/") + "/")
        keys = project.keys + start.keys[:1] if is_below else project.keys
        places = list(dict.fromkeys((project.worktree, project.root)))
        header = dataclasses.replace(start, keys=keys, places=places, worktree=project.worktree, root=project.root)
        is_private = scope.matches(self._settings.model.exclude, start.places)
        return archive.with_places(header, start.places) if is_private else header

    def _is_in_repository(self, folder: str) -> bool:
        return bool(self._locate(folder).git)

    def _is_excluded(self, folder: str) -> bool:
        withheld = self._record.withheld
        places = withheld.get(folder) or self._locate(folder).places
        if scope.matches(self._settings.exclude, places):
            withheld[folder] = places
        return folder in withheld


def _worked_in(turn: Turn, cwd: str) -> str:
    """Return the folder of the file that an action used, or the one that its command began by going to."""
    if turn.role == "file":
        path = _absolute(turn.text.partition(" ")[2], cwd)
        return path if os.path.isdir(path) else os.path.dirname(path)
    calls = commandline.calls(turn.text) if turn.role == "ran" else []
    return next((_absolute(folder, cwd) for call in calls[:1] for folder in _folders(call)), "")


def _reached(turn: Turn, cwd: str) -> list[str]:
    """List every path that an action may have used: any word of a command, seen from any folder that it goes to."""
    if turn.role != "ran":
        return [_absolute(turn.text.partition(" ")[2], cwd)] if turn.role == "file" else []
    folders, current = [cwd], cwd
    for call in commandline.calls(turn.text):
        folders += (entered := [_absolute(folder, current) for folder in _folders(call)])
        current = entered[0] if entered and call.program in _CHANGES_FOLDER else current
    words = [word for word in commandline.arguments(turn.text) if "://" not in word.removeprefix("file:")]
    words += [part for word in words for part in _AROUND_PATHS.split(word)]
    paths = [(word, _absolute(word, folder)) for folder in dict.fromkeys(folders) for word in dict.fromkeys(words)]
    # A glob such as `client` fits any folder of that name, so a bare word counts only if it is there.
    return folders[1:] + [path for word, path in paths if word and ("/" in word or os.path.lexists(path))]


def _folders(call: commandline.Call) -> list[str]:
    return call.operands[:1] if call.program in _CHANGES_FOLDER else call.folders


def _absolute(path: str, cwd: str) -> str:
    first, slash, rest = path.partition("/")
    start = {"~": "~", "$HOME": "~", "${HOME}": "~", "$PWD": cwd, "${PWD}": cwd}.get(first)
    path = os.path.expanduser(start) + slash + rest if start else path
    return os.path.normpath(usable(os.path.join(cwd, path)))
