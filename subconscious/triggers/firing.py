"""Which memories a tool call or a prompt sets off through their `when`.

Every tool call reads a shard's triggers, so each is filed under one of its words, and few are ever tried.
"""

from __future__ import annotations

from subconscious import files
from subconscious.index import layout
from subconscious.records import is_editing_tool
from subconscious.triggers import matching

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable

    from subconscious.index.passage import Passage
    from subconscious.records import Turn

MOST_AT_ONCE = 2
EVERYWHERE_SHARE = 0.25
_LEAST_FIRINGS = 8
_FEW_MEMORIES = 6


class Fired:
    """A few memories may all hang on routine commands, and all come again after the briefing. Of many, only
    preferences may, or each session gets them all.

    `allowed` is the share of a project's tool calls on which this trigger may fire before it is ignored.
    """

    def __init__(self, memory: str, trigger: str, weight: int, kind: str, among: int) -> None:
        self.memory, self.trigger, self.weight = memory, trigger, weight
        self.allowed = EVERYWHERE_SHARE if kind == "preference" else min(1 / among, EVERYWHERE_SHARE)
        self.follows_briefing = kind == "preference" or among <= _FEW_MEMORIES


def save(folder: str, changed: dict[str, Passage | None]) -> None:
    """`changed` is by file, with None for one that is gone. The caller holds the store lock."""
    from subconscious.triggers import holding

    holding.save(folder, changed)
    path, sources = layout.triggers_file(folder), {files.checksum(source): memory for source, memory in changed.items()}
    old = files.read_json(path)
    rows = [row for rows in old.get("filed", {}).values() for row in rows if row[-1] not in sources]
    for source, memory in sources.items():
        rows += [[trigger, memory.id, memory.type, source] for trigger in _spelt(memory.when)] if memory else []
    filed: dict[str, list[list[str]]] = {}
    for row in rows:
        filed.setdefault(matching.anchor(row[0]), []).append(row)
    if filed != old.get("filed", {}):
        files.write_json(path, {"memories": len({row[1] for row in rows}), "filed": filed})


def _spelt(when: list[str]) -> list[str]:
    """Without those that say next to nothing, such as `**/*`."""
    triggers = dict.fromkeys(" ".join(trigger.lower().split()).removeprefix("./") for trigger in when)
    return [trigger for trigger in triggers if sum(map(str.isalnum, trigger)) > ("*." not in trigger)]


def fired(folders: list[str], weight: Callable[[str], int], said: Callable[[], set[str]] | None = None) -> list[Fired]:
    """The most telling first. Given the words at hand, only the triggers that are filed under them are tried."""
    found = []
    for saved in filter(None, [files.read_json(layout.triggers_file(folder)) for folder in folders]):
        filed = saved["filed"]
        anchors = filed if said is None else filed.keys() & (said() | {""})
        for trigger, memory, kind, _ in [row for anchor in anchors for row in filed[anchor]]:
            if strength := weight(trigger):
                found.append(Fired(memory, trigger, strength, kind, saved["memories"]))
    return sorted(found, key=lambda one: (-one.weight, -len(one.trigger), one.memory))


def news(
    found: list[Fired], shown: Collection[str], folders: list[str], worktree: str, briefed: Collection[str] = ()
) -> list[str]:
    """The ids of the memories that are not yet in the context, unless their trigger fires too widely.

    `briefed` are those that only the briefing gave, and that are not among the `shown`.
    """
    found = [one for one in found if one.memory not in shown and (one.follows_briefing or one.memory not in briefed)]
    sample = [action for folder in folders for action in Recent(folder).actions()] if found else []
    return list(dict.fromkeys(one.memory for one in found if not _fires_too_widely(one, sample, worktree)))


def _fires_too_widely(one: Fired, sample: list[list[str]], worktree: str) -> bool:
    anchor, most = matching.anchor(one.trigger), max(one.allowed * len(sample), _LEAST_FIRINGS)
    likely = [(role, text) for role, text in sample if anchor in text.lower()]
    if len(likely) <= most:
        return False
    return sum(bool(_as_action(role, text, worktree).weight(one.trigger)) for role, text in likely) > most


def _as_action(role: str, text: str, worktree: str) -> matching.Action:
    if role == "ran":
        return matching.Action(text)
    tool, _, path = text.partition(" ")
    return matching.Action(paths=[path.removeprefix(worktree + "/")] if is_editing_tool(tool) else [])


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
