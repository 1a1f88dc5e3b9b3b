"""What a briefing is made from, as the background work leaves it in each shard's folder."""

from __future__ import annotations

from subconscious import files
from subconscious.fixes import lookup, objections
from subconscious.index import layout
from subconscious.records import Record
from subconscious.store import scope

TYPE_CHECKING = False

SESSIONS, FACTS, OUTLINES = "sessions.json", "facts.json", "outlines"


PROHIBITION, PREFERENCE, REMEMBERED, PROPOSED = range(4)
"""The ranks of memories: preferences, those that forbid first; then what the user stored; then a model's."""

Remark = tuple[str, float]
"""The user's words, and how likely they are to matter later."""


class Outline(Record):
    """What a session was about."""

    def __init__(self) -> None:
        self.session = ""
        self.host = ""
        self.keys: list[str] = []
        self.places: list[str] = []
        self.worktree = ""
        self.branch = ""
        self.last = ""  # the time of its last turn
        self.written = ""  # when its file last changed, by this machine's clock
        self.asked = ""
        self.remarks: list[Remark] = []  # in the order in which they were said
        self.words: list[str] = []  # each remark's telling ones, with spaces between
        self.edited: list[str] = []
        self.commands: list[str] = []  # that worked, the latest first
        self.ending = ""
        self.told_whole: list[str] = []  # ids of the replies whose exchange has nothing to add to `asked` and `ending`

    def strike(self, outdated: str) -> None:
        """Take out the words that a superseded memory came from."""
        from subconscious.recall.outdated import cut_outdated

        self.remarks = [(text, worth) for text, worth in self.remarks if cut_outdated(text, outdated) == text]
        self.asked, self.ending = cut_outdated(self.asked, outdated), cut_outdated(self.ending, outdated)


class Fact(Record):
    """A memory, without its reason."""

    def __init__(self) -> None:
        self.id = ""
        self.type = ""
        self.text = ""
        self.time = ""
        self.rank = 0  # from PROHIBITION to PROPOSED; the lowest are given first
        self.turns: list[str] = []
        self.keys: list[str] = []
        self.places: list[str] = []
        self.source = ""
        self.stamp = ""


class Materials:
    """All that one briefing may draw on."""

    def __init__(self) -> None:
        self.outlines: list[Outline] = []  # newest first
        self.commands: list[str] = []
        self.traps: list[tuple[str, str]] = []  # (id, text)
        self.facts: list[Fact] = []
        self.further_facts = 0  # that no briefing would have room for


def read(settings: Settings, project: Project) -> Materials:
    """Read this project's materials and the global memories, however wide recall's scope is set."""
    keys, visible = [*project.keys, scope.EVERYWHERE], scope.Scope(settings, project)

    def is_visible(item: Outline | Fact) -> bool:
        return any(key in keys for key in item.keys) and visible.allows(item.keys, item.places)

    found, shards = Materials(), layout.shards(settings, keys)
    retired: list[tuple[str, str]] = []
    for shard in shards:
        sessions, facts = (files.read_json(f"{shard.folder}/{name}") for name in (SESSIONS, FACTS))
        outlines = list(map(Outline.of, sessions.get("outlines", ())))
        found.outlines += filter(is_visible, outlines)
        if all(map(is_visible, outlines)):  # These are drawn from all of them.
            found.commands += [command for command in sessions.get("commands", ()) if command not in found.commands]
        found.facts += filter(is_visible, map(Fact.of, facts.get("facts", ())))
        found.further_facts += facts.get("further", 0)
        retired += facts.get("retired", ())
    folders = [shard.folder for shard in shards]
    found.commands, traps = objections.allowed(found.commands, folders), lookup.traps(folders)
    found.traps = [(trap.id, trap.text) for trap in traps if visible.allows(trap.project_keys, trap.places)]
    by_session = {outline.session: outline for outline in found.outlines}
    for session, outdated in retired:
        if session in by_session:
            by_session[session].strike(outdated)
    found.outlines = newest_first(found.outlines)
    return found


def own_outline(settings: Settings, project: Project, session: str) -> Outline | None:
    try:
        shards = layout.shards(settings, project.keys)
    except layout.Missing:
        return None
    saved = [files.read_json(outline_file(shard.folder, session)) for shard in shards]
    return next(map(Outline.of, filter(None, saved)), None)


def outline_file(shard_folder: str, session: str) -> str:
    return f"{shard_folder}/{OUTLINES}/{files.safe_name(session)}.json"


def newest_first(outlines: list[Outline]) -> list[Outline]:
    """Sort sessions. One dated well after its file was written had a wrong clock, and goes by that file instead."""

    def is_sane(outline: Outline) -> bool:
        return outline.last[:10] <= outline.written[:10]

    def time(outline: Outline) -> tuple[str, str]:
        if is_sane(outline):
            return outline.last, ""
        earlier = [other.last for other in outlines if is_sane(other) and other.written <= outline.written]
        return max(earlier, default=""), outline.written

    return sorted(outlines, key=time, reverse=True)


def in_order(facts: list[Fact]) -> list[Fact]:
    """Sort memories by rank, and the newest of a rank first."""
    return sorted(sorted(facts, key=lambda fact: fact.time, reverse=True), key=lambda fact: fact.rank)


if TYPE_CHECKING:
    from subconscious.settings import Settings
    from subconscious.store.projects import Project
