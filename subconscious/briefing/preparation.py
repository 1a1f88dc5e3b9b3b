"""Keep a shard's materials for the briefing up to date. The work doesn't grow with the project's history."""

from collections import defaultdict
from collections.abc import Iterator

from subconscious import files
from subconscious.briefing import commands, materials, outlining
from subconscious.briefing.materials import Fact, Outline, Remark
from subconscious.forget.forgotten import Forgotten
from subconscious.index import passage
from subconscious.index.passage import Passage
from subconscious.index.writer import Change
from subconscious.text import cues

REACH = 40
"""How many of the latest sessions a briefing draws on."""
_TOLD_IN_FULL = 8  # Of those before, only a few remarks are kept.
_OLDER_REMARKS = 30
_MOST_FACTS = 60
_MOST_RETIRED = 200
_MOST_REPEATS = 3
_ALIKE = 0.6

Said = tuple[int, frozenset[str]]
"""A remark's words, with how many sessions ago it was made."""


def prepare(change: Change, hidden: Forgotten) -> None:
    kinds = {entry.kind for entry in (*change.changed, *change.gone)}
    if "turn" in kinds:
        outlines = _outlines(change, hidden)
        habits = commands.habits([outline.commands for outline in outlines])
        files.write_json(
            f"{change.shard.folder}/{materials.SESSIONS}", {"outlines": thin(outlines), "commands": habits}
        )
    if "memory" in kinds:
        entries = change.manifest.latest(change.shard.name, "memory")
        stored = [passage.decode(entry.memory.encode()) for entry in entries if entry.memory]
        found = materials.in_order([fact(item) for item in stored if item.kind == "memory"])
        retired = [(item.session, item.outdated) for item in stored if item.kind == "retired" and item.session]
        files.write_json(
            f"{change.shard.folder}/{materials.FACTS}",
            {"facts": found[:_MOST_FACTS], "further": len(found[_MOST_FACTS:]), "retired": retired[:_MOST_RETIRED]},
        )


def _outlines(change: Change, hidden: Forgotten) -> list[Outline]:
    """Outline the latest sessions. Each is saved until its session changes, and serves it after a compaction."""
    changed = {entry.path for entry in change.changed}
    found: dict[str, Outline] = {}
    for entry in change.manifest.real_sessions(change.shard.name, REACH):
        path = materials.outline_file(change.shard.folder, entry.session.id if entry.session else "")
        if path in found:  # The same session, as another machine archived it.
            continue
        saved = {} if entry.path in changed or change.gone else files.read_json(path)
        found[path] = Outline.of(saved) if saved else outlining.of_file(entry.path, hidden)
        if not saved:
            files.write_json(path, found[path])
    for path in set(files.walk(f"{change.shard.folder}/{materials.OUTLINES}")) - found.keys():
        files.remove(path)
    return materials.newest_first(list(found.values()))


def thin(outlines: list[Outline]) -> list[Outline]:
    """Copy outlines with only what a briefing could use. What was said in several sessions counts for more, once."""
    copies = [Outline.of(vars(outline)) for outline in outlines]
    for copy, kept in zip(copies, _with_repeats_counted(outlines), strict=True):
        copy.remarks, copy.words, copy.commands = kept, [], []
    older = copies[_TOLD_IN_FULL:]
    best = sorted((remark for copy in older for remark in copy.remarks), key=lambda remark: -remark[1])[:_OLDER_REMARKS]
    for copy in older:
        copy.remarks, copy.edited, copy.ending = [remark for remark in copy.remarks if remark in best], [], ""
    return copies[:_TOLD_IN_FULL] + [copy for copy in older if copy.remarks]


def _with_repeats_counted(outlines: list[Outline]) -> Iterator[list[Remark]]:
    """Yield each outline's remarks, without those that a later session repeated in much the same words."""
    said = [[frozenset(words.split()) for words in outline.words] for outline in outlines]
    by_word = defaultdict[str, list[Said]](list)
    for age, own in enumerate(said):
        for words in own:
            for word in words:
                by_word[word].append((age, words))
    for age, outline in enumerate(outlines):
        repeats = [_ages_of_alike(words, by_word) | {age} for words in said[age]]
        counted = zip(outline.remarks, repeats, strict=True)
        yield [(text, worth * min(len(ages), _MOST_REPEATS)) for (text, worth), ages in counted if min(ages) == age]


def _ages_of_alike(words: frozenset[str], by_word: dict[str, list[Said]]) -> set[int]:
    """A remark that has enough of these words has one of the rarest, so only those are looked up."""
    holders = sorted(map(by_word.__getitem__, words), key=len)[: int(len(words) * (1 - _ALIKE)) + 1]
    overlaps = [(age, len(words & other), len(other)) for age, other in set().union(*holders)]
    return {age for age, shared, size in overlaps if shared >= _ALIKE * (len(words) + size - shared)}


def fact(item: Passage) -> Fact:
    found = Fact.of(vars(item))
    found.type, found.text = item.type, " ".join(item.text.split())
    if found.type == "preference":
        found.rank = materials.PROHIBITION if cues.negates(found.text) else materials.PREFERENCE
    else:
        found.rank = materials.PROPOSED if item.session else materials.REMEMBERED
    return found
