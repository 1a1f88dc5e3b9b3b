"""Keep a shard's materials for the briefing up to date. The work doesn't grow with the project's history."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from subconscious import files
from subconscious.briefing import commands, materials, outlining, spots
from subconscious.briefing.materials import Fact, LastAt, Outline, Remark
from subconscious.forget.forgotten import Forgotten
from subconscious.index import passage
from subconscious.index.manifest import Entry
from subconscious.index.passage import Passage
from subconscious.index.writer import Change
from subconscious.store import archive
from subconscious.text import cues

REACH = 40
"""How many of the latest sessions a briefing draws on."""
_TOLD_IN_FULL = 8  # Of those before, only a few remarks are kept.
_OLDER_REMARKS = 30
_MOST_SPOTS = 100  # sessions that are kept for being the last on a branch or in a package
_FURTHEST = 2000  # sessions back that those are sought when a history is first read
_MOST_RULES, _MOST_OTHERS = 70, 30  # of each rank, and of its TODOs
_MOST_RETIRED = 200
_MANY_RUNS, _RUN_CHARS = 3, 50
_MOST_REPEATS = 3
_ALIKE = 0.6

Said = tuple[int, frozenset[str]]
"""A remark's words, with how many sessions ago it was made."""


def prepare(change: Change, hidden: Forgotten) -> None:
    kinds = {entry.kind for entry in (*change.changed, *change.gone)}
    if "turn" in kinds:
        _prepare_sessions(change, hidden)
    if "memory" in kinds:
        _prepare_facts(change)


def _prepare_sessions(change: Change, hidden: Forgotten) -> None:
    """Outline the latest sessions, and the last at each spot. An outline is saved until its session changes."""
    folder, changed = change.shard.folder, {entry.path for entry in change.changed}

    def outline(path: str, session: str) -> Outline:
        saved = {} if change.gone else files.read_json(materials.outline_file(folder, session))
        if saved and path not in changed:
            return Outline.of(saved)
        found = outlining.of_file(path, hidden, saved.get("passed_over", ()))
        files.write_json(materials.outline_file(folder, session), found)
        return found

    paths: dict[str, str] = {}  # Another machine may have archived the same session.
    for entry in change.manifest.real_sessions(change.shard.name, REACH):
        paths.setdefault(entry.session.id if entry.session else "", entry.path)
    latest = {path: outline(path, session) for session, path in paths.items()}
    last_at = _last_at_each_spot(change, latest)
    for _, path, session, _ in last_at:
        if session not in paths and (path in changed or change.gone):
            outline(path, session)
    kept = {materials.outline_file(folder, session) for session in [*paths, *(row[2] for row in last_at)]}
    for path in set(files.walk(f"{folder}/{materials.OUTLINES}")) - kept:
        files.remove(path)
    outlines = materials.newest_first(talks(list(latest.values())))
    habits = commands.habits([one.commands for one in outlines])
    files.write_json(
        f"{folder}/{materials.SESSIONS}", {"outlines": thin(outlines), "commands": habits, "last_at": last_at}
    )


def _last_at_each_spot(change: Change, latest: dict[str, Outline]) -> list[LastAt]:
    """Bring the list up to date, newest first. Only when a session is removed are those before it looked at again."""
    told = talks(list(latest.values()))
    rows = [(one.last, path, one.session, spots.of_outline(one).marks()) for path, one in latest.items() if one in told]
    if change.gone:
        unread = change.manifest.real_sessions(change.shard.name, _FURTHEST)
    else:
        unread = sorted(change.changed, key=lambda entry: entry.last)[-_FURTHEST:]
        known = files.read_json(f"{change.shard.folder}/{materials.SESSIONS}").get("last_at", [])
        outdated = {*latest, *(entry.path for entry in change.changed)}
        rows += [tuple(row) for row in known if row[1] not in outdated]
    rows += [_at(entry) for entry in unread if entry.session and entry.session.real and entry.path not in latest]
    found, taken = [], set[str]()
    for row in sorted(rows, reverse=True):
        if not taken.issuperset(row[3]):
            found.append(row)
            taken.update(row[3])
    return found[:_MOST_SPOTS]


def _at(entry: Entry) -> LastAt:
    """Tell where a session was from its header and its last turn, which costs far less than its outline."""
    with open(entry.path, "rb") as file:
        data = file.read()
    header = archive.parse_header(data, entry.path)
    branch = "".join(turn.branch for _, turn in archive.parse_turns(data, max(0, data.rfind(b"\n## "))))
    return entry.last, entry.path, header.session, spots.Spot(header.worktree, branch, *header.places[:1]).marks()


def _prepare_facts(change: Change) -> None:
    entries = change.manifest.latest(change.shard.name, "memory")
    stored = [passage.decode(entry.memory.encode()) for entry in entries if entry.memory]
    found, further = facts([item for item in stored if item.kind == "memory"])
    retired = [(item.session, item.outdated) for item in stored if item.kind == "retired" and item.session]
    files.write_json(
        f"{change.shard.folder}/{materials.FACTS}",
        {"facts": found, "further": further, "retired": retired[:_MOST_RETIRED]},
    )


def talks(outlines: list[Outline]) -> list[Outline]:
    """Leave out another tool's runs, which have one long prompt each, and begin alike."""
    runs = Counter(outline.asked[:_RUN_CHARS] for outline in outlines if outline.is_one_long_prompt)
    return [one for one in outlines if not one.is_one_long_prompt or runs[one.asked[:_RUN_CHARS]] < _MANY_RUNS]


def thin(outlines: list[Outline]) -> list[Outline]:
    """Copy outlines with only what a briefing could use. What was said in several sessions counts for more, once."""
    copies = [Outline.of(vars(outline)) for outline in outlines]
    for copy, kept in zip(copies, _with_repeats_counted(outlines), strict=True):
        copy.remarks, copy.words, copy.commands, copy.passed_over = kept, [], [], []
    older = copies[_TOLD_IN_FULL:]
    best = sorted((remark for copy in older for remark in copy.remarks), key=lambda remark: -remark[1])[:_OLDER_REMARKS]
    for copy in older:
        copy.remarks, copy.edited = [remark for remark in copy.remarks if remark in best], []
        copy.task = copy.plan = copy.last_words = copy.ending = ""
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


def facts(memories: list[Passage]) -> tuple[list[Fact], int]:
    """Choose the memories that a briefing may have room for, and count the rest. No rank crowds out another."""
    wanted = materials.in_order([fact(item) for item in memories if item.brief])
    chosen, taken = [], Counter[tuple[int, bool]]()
    for one in wanted:
        taken[kind := (one.rank, one.type == "todo")] += 1
        if taken[kind] <= (_MOST_RULES if one.rank <= materials.RULE else _MOST_OTHERS):
            chosen.append(one)
    return chosen, len(wanted) - len(chosen)


def fact(item: Passage) -> Fact:
    found = Fact.of(vars(item))
    found.text = " ".join(item.text.split())
    if item.promoted:
        found.rank = materials.PROMOTED
    elif item.told > 1 and item.type != "todo":
        found.rank = materials.LEADING_RULE
    elif item.type == "preference":
        found.rank = materials.LEADING_RULE if cues.negates(found.text) else materials.RULE
    else:
        found.rank = materials.PROPOSED if item.session else materials.REMEMBERED
    return found
