"""Which memories a tool call or a prompt sets off through their `when`.

Every tool call reads a shard's triggers, so each is filed under one of its words, and few are ever tried.
"""

from __future__ import annotations

from subconscious import files
from subconscious.action import habits, matching

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection

EVERYWHERE_SHARE = 0.1
MOST_AT_ONCE = 2
_LEAST_SAMPLE = 60
_NAME = "triggers.json"


class Fired:
    def __init__(self, memory: str, trigger: str, weight: int) -> None:
        self.memory, self.trigger, self.weight = memory, trigger, weight


def save(folder: str, changed: dict[str, tuple[str, list[str]]]) -> None:
    """`changed` has, by file, a memory's id and triggers; none for one that went. The caller holds the store lock."""
    path, sources = f"{folder}/{_NAME}", {files.checksum(source): memory for source, memory in changed.items()}
    old = files.read_json(path)
    rows = [row for rows in old.values() for row in rows if row[2] not in sources]
    for source, (memory, triggers) in sources.items():
        spelt = dict.fromkeys(" ".join(trigger.lower().split()).removeprefix("./") for trigger in triggers)
        rows += [[trigger, memory, source] for trigger in spelt if sum(map(str.isalnum, trigger)) > 1]
    filed: dict[str, list[list[str]]] = {}
    for row in rows:
        filed.setdefault(matching.anchor(row[0]), []).append(row)
    if filed != old:
        files.write_json(path, filed)


def fired(folders: list[str], weight: Callable[[str], int], said: Callable[[], set[str]] | None = None) -> list[Fired]:
    """The most telling first. Given the words at hand, only the triggers that are filed under them are tried."""
    found = []
    for filed in filter(None, [files.read_json(f"{folder}/{_NAME}") for folder in folders]):
        for anchor in filed if said is None else filed.keys() & (said() | {""}):
            found += [Fired(memory, trigger, weight(trigger)) for trigger, memory, _ in filed[anchor]]
    found = [one for one in found if one.weight]
    return sorted(found, key=lambda one: (-one.weight, -len(one.trigger), one.memory))


def news(found: list[Fired], shown: Collection[str], folders: list[str], worktree: str) -> list[str]:
    """The ids of the memories that are not yet in the context, unless their trigger fires everywhere."""
    found = [one for one in found if one.memory not in shown]
    sample = [action for folder in folders for action in habits.Recent(folder).actions()] if found else []
    return list(dict.fromkeys(one.memory for one in found if not _fires_everywhere(one.trigger, sample, worktree)))


def _fires_everywhere(trigger: str, sample: list[list[str]], worktree: str) -> bool:
    anchor, most = matching.anchor(trigger), EVERYWHERE_SHARE * len(sample)
    likely = [(role, text) for role, text in sample if anchor in text.lower()]
    if len(sample) < _LEAST_SAMPLE or len(likely) <= most:
        return False
    return sum(bool(_as_action(role, text, worktree).weight(trigger)) for role, text in likely) > most


def _as_action(role: str, text: str, worktree: str) -> matching.Action:
    if role == "ran":
        return matching.Action(text)
    return matching.Action(path=matching.relative(text.partition(" ")[2], worktree))
