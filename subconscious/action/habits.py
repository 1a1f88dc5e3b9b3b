"""A sample of what agents lately did in a project, against which a trigger is seen to fire everywhere."""

from __future__ import annotations

from subconscious import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from subconscious.records import Turn

_NAME = "recent-actions.json"
MOST_SESSIONS = 15
_MOST_EACH, _ACTION_CHARS = 30, 160


class Recent:
    def __init__(self, folder: str) -> None:
        self._path = f"{folder}/{_NAME}"
        self._saved = files.read_json(self._path)
        # By archive file: the time of its last action, and the role and text of some of them.
        self._sessions: dict[str, tuple[str, list[list[str]]]] = dict(self._saved)

    def actions(self) -> list[list[str]]:
        return [action for _, actions in self._sessions.values() for action in actions]

    def add(self, source: str, turns: list[Turn]) -> None:
        done = [turn for turn in turns if turn.role in ("ran", "file")]
        self.drop([source])
        if done:
            spread = done[:: 1 + len(done) // _MOST_EACH]
            self._sessions[source] = done[-1].time, [[turn.role, turn.text[:_ACTION_CHARS]] for turn in spread]
        if len(self._sessions) > MOST_SESSIONS:
            del self._sessions[min(self._sessions, key=lambda path: self._sessions[path][0])]

    def drop(self, sources: Iterable[str]) -> None:
        for source in sources:
            self._sessions.pop(source, None)

    def save(self) -> None:
        if self._sessions != self._saved:
            files.write_json(self._path, self._sessions)
