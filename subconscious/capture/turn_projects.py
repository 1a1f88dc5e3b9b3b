"""Which project each turn belongs to, and whether it is kept out."""

import dataclasses
import os
import re
from collections.abc import Callable

from subconscious.capture.digest import Digested
from subconscious.capture.ledger import Record
from subconscious.capture.pending import usable
from subconscious.records import Turn
from subconscious.settings import Settings
from subconscious.store import archive, scope
from subconscious.store.archive import Header
from subconscious.store.projects import Project

_CHANGE_OF_FOLDER = re.compile(r"""\(?(?:cd|pushd|git -C) +(?:"([^"`]+)"|'([^']+)'|([^\s;&|<>()`-][^\s;&|<>()`]*))""")


class Placer:
    """Follows a session from folder to folder, and keeps `record` up to date with where it is.

    A turn belongs to the repository that the agent is in. From a folder that is none, it belongs to the one below
    that the agent last worked on. All else stays with the project where the session began.
    """

    def __init__(self, start: Header, record: Record, settings: Settings, locate: Callable[[str], Project]) -> None:
        self.headers = {start.root: start}
        self._start, self._record, self._settings, self._locate = start, record, settings, locate
        self._homes: dict[str, str | None] = {}

    def place(self, items: list[Digested], *, from_start: bool) -> list[str | None] | None:
        """Each turn's key in `headers`, or None if it is kept out. Nothing, if turns already filed must move."""
        record, start = self._record, self._start.root
        found: list[str | None] = []
        opened = 0 if from_start else None  # where the exchange began
        left_out: set[str] = set()
        for item in items:
            if item.turn.role in ("user", "task", "plan") and not item.anchor:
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
        if not (is_above or self._settings.exclude or self._settings.model.exclude):
            return True
        touched = _touched(item.turn, record.cwd)
        if not touched:
            return True
        is_excluded = self._is_excluded(touched)
        if is_above and (touched + "/").startswith(record.cwd.rstrip("/") + "/"):
            record.about = touched if is_excluded or self._is_in_repository(touched) else record.cwd
        home, places = self._home(record.about), self._locate(touched).places
        if home and not is_excluded and scope.matches(self._settings.model.exclude, places):
            self.headers[home] = archive.with_places(self.headers[home], places)
        return not is_excluded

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


def _touched(turn: Turn, cwd: str) -> str:
    """The folder of the file that an action used, or the one that its command began by going to."""
    if turn.role == "file":
        path = turn.text.partition(" ")[2]
    elif turn.role == "ran" and (change := _CHANGE_OF_FOLDER.match(turn.text)):
        path = change[1] or change[2] or change[3]
    else:
        return ""
    first, slash, rest = path.partition("/")
    path = os.path.expanduser("~") + slash + rest if first in ("~", "$HOME", "${HOME}") else path
    path = os.path.normpath(usable(os.path.join(cwd, path)))
    return path if turn.role == "ran" or os.path.isdir(path) else os.path.dirname(path)
