"""Which memories a tool call or a prompt sets off through their `when`.

Every tool call reads a shard's triggers, so each is filed under one of its words, and few are ever tried. A word's
triggers stay one text until then, with a line for each. It has, between tabs: the trigger, a mark if a command that
worked doesn't count, how often its memory was told if that is a rule or else 0, the memory's id, and a checksum
of its file.
"""

from __future__ import annotations

from subconscious import files
from subconscious.index import layout
from subconscious.records import is_editing_tool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable

    from subconscious.index.passage import Passage
    from subconscious.records import Turn

EVERYWHERE_SHARE = 0.25
MOST_SESSIONS = 15
_LEAST_FIRINGS = 8
_FEW_MEMORIES = 6
_MOST_EACH, _ACTION_CHARS = 30, 160


class Fired:
    """A trigger that was set off. With few memories every one counts. With many, each session would get them all."""

    def __init__(self, row: str, weight: int, among: int) -> None:
        from subconscious.triggers import matching  # Most prompts set nothing off, and never load it.

        self.trigger, is_too_late, told, self.memory, _ = row.split("\t")
        self.told, self.weight = int(told), weight
        is_rule, is_among_few = bool(self.told), among <= _FEW_MEMORIES
        is_only_named = weight == matching.NAMED and matching.is_pattern(self.trigger)
        self.counts = is_among_few or not (is_only_named or (is_too_late and weight == matching.COMMAND))
        # It is ignored if it fires on more than this share of tool calls.
        self.allowed = EVERYWHERE_SHARE if is_rule else min(1 / max(among, 1), EVERYWHERE_SHARE)
        # Whether it comes although the briefing gave it.
        has_run = weight in (matching.NAMED, matching.COMMAND, matching.FAILURE)
        self.follows_briefing = is_among_few or (is_rule and not has_run)


def save(folder: str, changed: dict[str, Passage | None]) -> None:
    """`changed` is by file, with None for one that is gone. The caller holds the store lock."""
    from subconscious.triggers import holding

    holding.save(folder, changed)
    path, sources = layout.triggers_file(folder), {files.checksum(source): memory for source, memory in changed.items()}
    old = files.read_json(path)
    filings = [(word, row) for word, rows in old.get("filed", {}).items() for row in rows.split("\n")]
    filings = [(word, row) for word, row in filings if row.rpartition("\t")[2] not in sources]
    for source, memory in sources.items():
        filings += _filings(memory, source) if memory else []
    rows: dict[str, list[str]] = {}
    for word, row in filings:
        rows.setdefault(word, []).append(row)
    filed = {word: "\n".join(lines) for word, lines in rows.items()}
    if filed != old.get("filed", {}):
        with_triggers = {row.rpartition("\t")[2] for word, row in filings if ":" not in word}
        files.write_json(path, {"memories": len(with_triggers), "filed": filed})


def _filings(memory: Passage, source: str) -> list[tuple[str, str]]:
    """A held command is a trigger too. The text of what `remember` stored, or of a rule with none, may name an act."""
    from subconscious.triggers import matching, requests, spelling

    triggers = spelling.usable(memory.when + memory.before, memory.places)
    triggers = [trigger.removeprefix("~") for trigger in triggers]  # An edit's path has the home folder spelt out.
    is_rule = memory.type == "preference" or bool(memory.before)
    found = [(matching.anchor(trigger), trigger) for trigger in triggers]
    is_as_remembered = not memory.session and memory.clues == ", ".join(memory.when + memory.before)  # It has no cues.
    found += requests.filings(triggers, memory.text if is_as_remembered or (is_rule and not triggers) else "")
    rest = f"{memory.told * is_rule}\t{' '.join(memory.id.split())}\t{source}"
    return [(word, f"{trigger}\t{'late' * _is_too_late(memory, trigger)}\t{rest}") for word, trigger in found]


def _is_too_late(memory: Passage, trigger: str) -> bool:
    """Tell whether a memory has nothing left to say once this command has worked. The user's own triggers always count.

    That is so for a tip on how to run that very command, and for a rule on a pull request, which is seldom made twice.
    """
    from subconscious.triggers import requests

    is_tip = memory.type != "preference" and f"`{trigger}" in memory.text.lower()
    return bool(memory.session) and (is_tip or "pr" in requests.acts_of(trigger))


def fired(folders: list[str], weight: Callable[[str], int], said: Callable[[], set[str]]) -> list[Fired]:
    """List the most telling first. Only the triggers that are filed under the words at hand are tried."""
    found = []
    for saved in filter(None, [files.read_json(layout.triggers_file(folder)) for folder in folders]):
        filed = saved["filed"]
        for row in [row for word in filed.keys() & (said() | {""}) for row in filed[word].split("\n")]:
            if strength := weight(row.partition("\t")[0]):
                found.append(Fired(row, strength, saved["memories"]))
    found.sort(key=lambda one: (-one.weight, -one.told, -len(one.trigger), one.memory))
    return [one for one in found if one.counts]


def news(
    found: list[Fired], shown: Collection[str], folders: list[str], worktree: str, briefed: Collection[str] = ()
) -> list[str]:
    """The ids of the memories that are not yet in the context, unless they are stale or fire too widely.

    `briefed` are those that only the briefing gave, and that are not among the `shown`.
    """
    found = [one for one in found if one.memory not in shown and (one.follows_briefing or one.memory not in briefed)]
    sample = [action for folder in folders for action in Recent(folder).actions()] if found else []
    ids = list(dict.fromkeys(one.memory for one in found if not _fires_too_widely(one, sample, worktree)))
    if not ids:
        return []
    from subconscious.index import stale

    gone = stale.among(ids, folders, worktree)
    return [name for name in ids if name not in gone]


def _fires_too_widely(one: Fired, sample: list[list[str]], worktree: str) -> bool:
    from subconscious.triggers import matching

    anchor, most = matching.anchor(one.trigger), max(one.allowed * len(sample), _LEAST_FIRINGS)
    likely = [(role, text) for role, text in sample if anchor in text.lower()]
    if len(likely) <= most:
        return False
    edits = [text.partition(" ") for role, text in likely if role == "file"]
    paths = [path.removeprefix(worktree + "/") for tool, _, path in edits if is_editing_tool(tool)]
    actions = [matching.Action(text) for role, text in likely if role == "ran"]
    actions += [matching.Action(paths=[path]) for path in paths]
    return sum(bool(action.weight(one.trigger)) for action in actions) > most


class Recent:
    """A sample of the actions in a shard's latest sessions, by which a trigger is seen to fire too widely."""

    def __init__(self, folder: str) -> None:
        self._path = f"{folder}/recent-actions.json"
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
