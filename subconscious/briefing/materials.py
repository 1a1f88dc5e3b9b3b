"""What a briefing is made from, as the background work leaves it in each shard's folder."""

from __future__ import annotations

from subconscious import files, processes
from subconscious.briefing import spots
from subconscious.fixes import lookup, objections
from subconscious.index import layout, stale
from subconscious.records import Record, within
from subconscious.store import scope, sessions

TYPE_CHECKING = False

SESSIONS, FACTS, OUTLINES = "sessions.json", "facts.json", "outlines"


LEADING_RULE, RULE, REMEMBERED, PROPOSED, PROMOTED = range(5)
"""The ranks of memories. A rule that forbids leads, as does whatever the user had to say again. Of other facts, those
that the user stored come before a model's. The agent probably has a promoted one from the repository already."""
_OPEN_S = 3600  # A session whose process is unknown counts as open for this long after it last wrote.

Remark = tuple[str, float]
"""The user's words, and how likely they are to matter later."""
LastAt = tuple[str, str, str, list[str]]
"""The last session at some spot: the time of its last turn, its archive file, its id, and the spot's marks."""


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
        self.task = ""  # `asked` at more length
        self.plan = ""  # the gist of the last one that was approved
        self.last_words = ""  # of the user's, unless they are the task
        self.is_one_long_prompt = False
        self.is_cut_off = False  # whether its last turn ended with no reply
        self.is_open = False  # Only `read` sets this, and only for a session on another branch.
        self.remarks: list[Remark] = []  # in the order in which they were said
        self.passed_over: list[str] = []  # ids of the user's turns that gave none of them
        self.words: list[str] = []  # each remark's telling ones, with spaces between
        self.edited: list[str] = []  # paths within the checkout
        self.commands: list[str] = []  # that worked, the latest first
        self.ending = ""
        self.told_whole: list[str] = []  # ids of the replies whose exchange has nothing to add to `asked` and `ending`

    def strike(self, outdated: str) -> None:
        """Take out the words that a superseded memory came from."""
        from subconscious.recall.outdated import cut_outdated

        self.remarks = [(text, worth) for text, worth in self.remarks if cut_outdated(text, outdated) == text]
        for name in ("asked", "task", "plan", "last_words", "ending"):
            setattr(self, name, cut_outdated(getattr(self, name), outdated))


class Fact(Record):
    """A memory, without its reason."""

    def __init__(self) -> None:
        self.id = ""
        self.type = ""
        self.text = ""
        self.time = ""
        self.rank = 0  # from LEADING_RULE to PROMOTED; the lowest are given first
        self.told = 1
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
        self.traps: list[lookup.Trap] = []
        self.facts: list[Fact] = []
        self.further_facts = 0  # that no briefing would have room for


def read(settings: Settings, project: Project) -> Materials:
    """Read this project's materials and the global memories, however wide recall's scope is set."""
    keys, visible = [*project.keys, scope.EVERYWHERE], scope.Scope(settings, project)

    def is_visible(item: Outline | Fact) -> bool:
        return any(key in keys for key in item.keys) and visible.allows(item.keys, item.places)

    found, shards, here = Materials(), layout.shards(settings, keys), spots.of_project(project)
    retired: list[tuple[str, str]] = []
    for shard in shards:
        past, facts = (files.read_json(f"{shard.folder}/{name}") for name in (SESSIONS, FACTS))
        outlines = list(map(Outline.of, past.get("outlines", ())))
        if all(map(is_visible, outlines)):  # These are drawn from all of them.
            found.commands += [command for command in past.get("commands", ()) if command not in found.commands]
        found.outlines += filter(is_visible, _with_last_here(outlines, past.get("last_at", []), shard.folder, here))
        found.facts += filter(is_visible, map(Fact.of, facts.get("facts", ())))
        found.further_facts += facts.get("further", 0)
        retired += facts.get("retired", ())
    folders = [shard.folder for shard in shards]
    gone = stale.among([fact.id for fact in found.facts], folders, project.worktree)
    found.facts = [fact for fact in found.facts if fact.id not in gone]
    found.commands, traps = objections.allowed(found.commands, folders), lookup.traps(folders)
    found.traps = [trap for trap in traps if visible.allows(trap.project_keys, trap.places)]
    by_session = {outline.session: outline for outline in found.outlines}
    for session, outdated in retired:
        if session in by_session:
            by_session[session].strike(outdated)
    found.outlines = newest_first(found.outlines)
    for outline in found.outlines:
        outline.is_open = bool(outline.task) and here.is_on_another_branch(outline) and _is_open(outline)
    return found


def _with_last_here(outlines: list[Outline], last_at: list[LastAt], folder: str, here: spots.Spot) -> list[Outline]:
    """Add the last sessions at this spot in full, however many have come since."""
    by_session = {outline.session: outline for outline in outlines}
    for mark in here.marks():
        session = next((session for _, _, session, marks in last_at if mark in marks), "")
        is_in_full = session in by_session and by_session[session].task
        if session and not is_in_full and (saved := files.read_json(outline_file(folder, session))):
            by_session[session] = Outline.of(saved)
    return list(by_session.values())


def _is_open(outline: Outline) -> bool:
    seen = sessions.Seen.read(outline.session)
    if not seen.host or sessions.has_ended(outline.session):
        return False
    return processes.is_alive(seen.pid) if seen.pid else within(files.stamp(seen.transcript).modified, _OPEN_S)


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
    """Sort memories by rank, then by how often they were told, then the newest first."""
    return sorted(sorted(facts, key=lambda fact: fact.time, reverse=True), key=lambda fact: (fact.rank, -fact.told))


if TYPE_CHECKING:
    from subconscious.settings import Settings
    from subconscious.store.projects import Project
