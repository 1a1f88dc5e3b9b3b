"""Store, replace and retire memories on the user's word, with no model."""

from collections.abc import Iterator

from subconscious import locks, refresh, state
from subconscious.analysis import merge, proposals, request
from subconscious.index.reader import Reader
from subconscious.records import Problem
from subconscious.settings import Settings
from subconscious.store import mailbox, memories, memory_file, scope
from subconscious.store.memories import MAX_TRIGGER_CHARS, Memory
from subconscious.store.projects import Project
from subconscious.text import cues, terms
from subconscious.triggers import spelling

_MOST_ALIKE = 3


def remember(memory: Memory, project: Project, settings: Settings, replaces: Memory | None = None) -> Memory:
    """Store `memory`, whose type may be empty, and return it, or the stored one that already says all of it."""
    if scope.matches(settings.exclude, project.places):
        raise Problem(f"{project.folder} is in `exclude`, so nothing is kept for it.")
    _prepare(memory, project, settings)
    if replaces:
        _take_over(memory, replaces)
    with locks.Held(state.STORE):
        hidden = merge.bring_up_to_date(settings)
        if hidden.covers_text(memory.all_text, memory.keys):
            raise Problem("That holds text that you asked to forget, so it was not stored. Say it in other words.")
        kept, outdated = memory, [replaces] if replaces else []
        twin = merge.stored_twin(memory, merge.reader_for(settings, project))
        if twin and twin.id not in memory.supersedes:
            if _adds_nothing(memory, twin):
                kept = twin
            elif memory.is_global or not twin.is_global:
                memory.when = list(dict.fromkeys(twin.when + memory.when))
                memory.before = list(dict.fromkeys(twin.before + memory.before))
                memory.told, memory.told_in, memory.promoted = twin.told, twin.turns + twin.told_in, twin.promoted
                _take_over(memory, twin)
                outdated.append(twin)
        memory.type = memory.type or "learning"
        merge.redact(memory, settings)  # Also what it took over, since people edit those files.
        saved = [memories.save(memory)] if kept is memory else []
        if outdated:
            _withdraw(outdated, kept.id, settings)
        refresh.reindex(settings, hidden, among=(), clean=saved)
    return kept


def unusable_triggers(among: list[Memory]) -> Iterator[str]:
    """Say of each trigger in these memories' files that could never fire why not."""
    for memory in (memory for memory in among if not memory.superseded_by):
        for trigger, holds in [(one, False) for one in memory.when] + [(one, True) for one in memory.before]:
            try:
                spelling.normalise(trigger, memory.places, holds=holds)
            except Problem as problem:
                yield f"{memory.path}: {problem}"


def alike(text: str, reader: Reader) -> list[Memory]:
    """Find the memories that this text may repeat or contradict: those with half of its words, or it half of theirs."""
    said, found = _subject(text), []
    for other in reader.best(dict.fromkeys(said, 1.0), 20, having=request.own_memories(reader), postings=10**9):
        theirs = _subject(other.text)
        shared, fewer = said & theirs, min(len(said), len(theirs))
        is_telling = len(shared) > 1 or bool(shared - cues.COMMON)
        if is_telling and 2 * len(shared) >= fewer and proposals.fact(other.text) != proposals.fact(text):
            found.append(other.source)
    return memories.load_all(lambda problem: None, found[:_MOST_ALIKE])


def _subject(text: str) -> set[str]:
    return {term for term in terms.of(text[: memories.MAX_CHARS]) if term not in cues.STOP and not cues.negates(term)}


def retire(named: list[Memory], settings: Settings) -> None:
    with locks.Held(state.STORE):
        _withdraw(named, memory_file.RETIRED, settings)
        merge.bring_up_to_date(settings)


def _withdraw(olds: list[Memory], by: str, settings: Settings) -> None:
    """Mark memories as superseded, and drop the waiting notes and flags, which may rest on them."""
    for old in olds:
        memories.mark_superseded(old.path, by)
    mailbox.sweep(settings, everything=True)


def _prepare(memory: Memory, project: Project, settings: Settings) -> None:
    if not memory.text.strip() or len(memory.text) > memories.MAX_CHARS:
        raise Problem(f"A memory must have from 1 to {memories.MAX_CHARS:,} characters. Longer text belongs in a note.")
    merge.redact(memory, settings)
    memory.when = _spelt(memory.when, project, "--when")
    memory.before = _spelt(memory.before, project, "--before")
    memory.text, memory.why, memory.quote = memory_file.split_body(memory.text)
    memory.project, memory.places = project.keys, project.places


def _spelt(triggers: list[str], project: Project, option: str) -> list[str]:
    if not all(0 < len(trigger.strip()) <= MAX_TRIGGER_CHARS for trigger in triggers):
        raise Problem(f"{option} takes from 1 to {MAX_TRIGGER_CHARS} characters of a command, a path or an error.")
    roots = [project.worktree, project.root]
    spelt = (form for trigger in triggers for form in spelling.normalise(trigger, roots, holds=option == "--before"))
    return list(dict.fromkeys(spelt))


def _take_over(memory: Memory, old: Memory) -> None:
    """The new memory stands in for the old one, wherever that applied."""
    if old.is_global and not memory.is_global:
        raise Problem(f"{old.id} holds for every project, so only a memory stored with --global can replace it.")
    if not memory.is_global and not set(old.project) & set(memory.project):
        raise Problem(f"{old.id} belongs to another project. Run this in its folder.")
    if old.superseded_by not in ("", memory_file.RETIRED):
        raise Problem(f"{old.id} was already replaced by {old.superseded_by}. Replace that one.")
    memory.type, memory.when, memory.cues = memory.type or old.type, memory.when or old.when, old.cues
    memory.before = memory.before or old.before
    memory.supersedes.append(old.id)


def _adds_nothing(memory: Memory, twin: Memory) -> bool:
    return (
        memory.type in ("", twin.type) and set(memory.when) <= set(twin.when) and set(memory.before) <= set(twin.before)
    )
