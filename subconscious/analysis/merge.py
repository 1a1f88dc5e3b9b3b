"""Move proposed memories into the store. Every step can be repeated, so an interrupted merge is just run again."""

import os
from dataclasses import dataclass, field

from subconscious import files, locks, refresh, state
from subconscious.analysis import proposals, request, tellings
from subconscious.forget import erase, forgotten
from subconscious.index.reader import Reader
from subconscious.redaction import redactor
from subconscious.settings import Settings
from subconscious.store import mailbox, memories, memory_file, projects, scope, workspaces
from subconscious.store.memories import Memory
from subconscious.store.workspaces import Workspace
from subconscious.text import terms

_MOST_CUES = 20


@dataclass
class Choice:
    """What the user made of the proposals, by their paths. All others are kept."""

    dropped: set[str] = field(default_factory=set)
    later: set[str] = field(default_factory=set)
    shown: set[str] = field(default_factory=set)  # Only these may bring a new hold.


@dataclass
class Merged:
    added: list[Memory] = field(default_factory=list)
    superseded: list[Memory] = field(default_factory=list)
    retold: list[Memory] = field(default_factory=list)
    set_aside: int = 0
    put_off: int = 0  # verdicts whose evidence still waits for review


def merge(spaces: list[Workspace], settings: Settings, choice: Choice) -> Merged:
    done = store(spaces, settings, choice)
    workspaces.publish()
    return done


def store_unseen(space: Workspace, settings: Settings) -> None:
    """Store proposals with no review, except for a conflict and those that would retire the user's own word.

    Only the user's next word does that unseen: a preference from a session, unless that may be older than a `remember`.
    """

    def needs_the_user(proposal: Memory) -> bool:
        own = [old for old in map(find, proposal.supersedes) if old and ("preference" in old.type or not old.session)]
        if space.is_tidy or "preference" not in proposal.type:
            return bool(own) or (space.is_tidy and proposal.type == workspaces.CONFLICT)
        return space.is_backlog and any(old.date > proposal.date for old in own)

    later = {proposal.path for proposal in space.proposals() if needs_the_user(proposal)}
    store([space], settings, Choice(later=later))


def store(spaces: list[Workspace], settings: Settings, choice: Choice) -> Merged:
    """Store the proposals. The dropped ones go first, so that repeating a merge can't bring them in."""
    done = Merged()
    with locks.Held(state.STORE):
        for path in choice.dropped:
            files.remove(path)
        hidden = bring_up_to_date(settings)
        spaces = sorted(filter(None, (workspaces.load(space.id) for space in spaces)), key=lambda s: s.is_tidy)
        for space in spaces:
            if (space.status, space.shelf) == ("dropped", workspaces.OPEN):
                space.move(workspaces.DONE)
        # A tidy's proposals are tested against the memories as they are before any of this.
        for space, proposed in [(space, standing(space)) for space in spaces if space.awaits_merge]:
            reader, chosen = reader_for(settings, space.project), [m for m in proposed if m.path not in choice.later]
            now = [memory for memory in chosen if not (space.is_verdict(memory) and _evidence_waits(memory))]
            done.put_off += len(chosen) - len(now)
            for memory in now:
                if hidden.covers_memory(memory):
                    continue
                if space.is_verdict(memory):
                    _carry_out(memory, done)
                    continue
                _take_holds(memory, is_shown=memory.path in choice.shown)
                if space.was_edited(memory) or memory.merged:
                    redact(memory, settings)
                _keep(memory, reader, done)
            _close(space, now, [memory for memory in proposed if memory not in now])
        if done.superseded:
            mailbox.sweep(settings, everything=True)  # A waiting note or flag may rest on one of them.
        if done.added or done.superseded or done.retold or done.set_aside:
            refresh.reindex(settings, hidden, among=(), clean=[memory.path for memory in done.added])
    return done


def standing(space: Workspace) -> list[Memory]:
    """List a workspace's proposals, without those of a tidy whose memories have changed or gone since."""
    found = []
    for proposal in space.proposals():
        if space.is_tidy and not _is_under_way(proposal):
            olds = {name: find(name) for name in proposal.supersedes + proposal.merged if name in space.based_on}
            if not all(old and _is_as_seen(old, space, proposal) for old in olds.values()):
                continue
            if not space.is_verdict(proposal):  # They may have been told again since.
                tellings.pool(proposal, [old for name in proposal.supersedes if (old := olds.get(name))])
        found.append(proposal)
    return found


def _evidence_waits(verdict: Memory) -> bool:
    return any(later and not _is_stored(later) for later in map(find, verdict.merged))


def _is_under_way(proposal: Memory) -> bool:
    return os.path.exists(memories.path_for(proposal.id))


def _is_as_seen(old: Memory, space: Workspace, proposal: Memory) -> bool:
    """A memory that is only the evidence may have been merged with others by the same tidy."""
    is_evidence = old.id not in proposal.supersedes and old.superseded_by in space.written
    return content_stamp(old) == space.based_on[old.id] and (is_evidence or not old.superseded_by)


def content_stamp(memory: Memory) -> str:
    return files.checksum(repr((memory.text, memory.type, memory.is_global, sorted({*memory.when, *memory.before}))))


def carry_on(memory: Memory, olds: list[Memory], with_own: list[Memory]) -> None:
    """Give a memory that stands in for others their counts, cues, triggers and holds, and those of `with_own`."""
    if not olds:
        return
    among = [*olds, *with_own]
    tellings.pool(memory, among)
    memory.cues = list(dict.fromkeys(cue for old in among for cue in old.cues))[:_MOST_CUES]
    memory.when = list(dict.fromkeys(trigger for old in among for trigger in old.when))
    memory.before = list(dict.fromkeys(command for old in among for command in old.before))
    memory.merged = list(dict.fromkeys(name for old in olds for name in (old.id, *old.merged)))


def _take_holds(memory: Memory, *, is_shown: bool) -> None:
    """Make a plain trigger of each hold that the user has not seen, here or on a memory that this one carries on."""
    if memory.before and not is_shown:
        olds = [old for old in map(find, memory.merged) if old and _is_stored(old)]
        memory.loosen([command for command in memory.before if not any(command in old.before for old in olds)])


def _keep(memory: Memory, reader: Reader, done: Merged) -> None:
    """Save a memory unless it has a twin, also among this merge's changes, which the index doesn't know yet."""
    retired = {old.id for old in done.superseded}
    twin = next((m for m in done.added + done.retold if m.id not in retired and _is_twin(memory, m.text, m.keys)), None)
    twin = twin or stored_twin(memory, reader)
    if not twin or twin.id in memory.supersedes or memory.merged:
        twin = memory
        if not _is_under_way(memory):
            memories.save(memory)
            done.added.append(memory)
    elif memory.type == "preference" and not memory.superseded_by:
        _add_to_twin(memory, twin)
        done.retold.append(twin)
    for name in memory.supersedes:
        paths = [old.source for old in reader.tagged(["id:" + name], ["kind:memory"], limit=10)]
        for path in paths or [old.path for old in [find(name)] if old and not old.superseded_by]:
            if memory.is_global or not memories.read(path).is_global:  # Either may have been edited.
                done.superseded.append(memories.mark_superseded(path, twin.id))


def _add_to_twin(memory: Memory, twin: Memory) -> None:
    if sum(tellings.count(twin, tellings.Telling(twin.id, turn)) for turn in memory.turns + memory.told_in):
        save_count(twin)
    if not set(memory.before) <= set(twin.before):
        twin.before = memories.amend(twin.path, before=list(dict.fromkeys(twin.before + memory.before))).before


def _carry_out(verdict: Memory, done: Merged) -> None:
    if not (old := find(verdict.supersedes[0])):
        return
    if verdict.type == workspaces.ASIDE:
        _amend(old, brief=False)
        done.set_aside += 1
    else:
        done.superseded.append(memories.mark_superseded(old.path, memory_file.RETIRED))


def _close(space: Workspace, stored: list[Memory], later: list[Memory]) -> None:
    """Put a workspace away, or if some proposals were left for later, keep it open with only those."""
    if later:
        for path in set(space.proposal_paths()) - {memory.path for memory in later}:
            files.remove(path)
        space.supersedes = [] if space.is_tidy else [name for memory in later for name in memory.supersedes]
    space.status, space.proposed = "ready" if later else "merged", len(later or stored)
    space.save()
    if not later:
        space.move(workspaces.DONE)


def save_count(memory: Memory) -> None:
    _amend(memory, told=memory.told, told_in=memory.told_in, brief=memory.brief)


def _amend(memory: Memory, **fields: object) -> None:
    """Set fields of a stored memory, or of a waiting one, which doesn't count as edited for that."""
    space = None if _is_stored(memory) else workspaces.load(memory.path.split("/")[-3])
    is_untouched = space and not space.was_edited(memory)
    memories.amend(memory.path, **fields)
    if space and is_untouched:
        space.written[memory.id] = files.stamp(memory.path)
        space.save()


def _is_stored(memory: Memory) -> bool:
    return memory.path.startswith(memories.folder() + "/")


def not_stored(found: list[Memory], reader: Reader) -> list[Memory]:
    """Leave out repeats of stored memories, unless they supersede another, and what was superseded since."""
    fresh = [m for m in found if not (twin := stored_twin(m, reader)) or set(m.supersedes) - {twin.id}]
    return [memory for memory in fresh if not _was_retired(memory, reader)]


def stored_twin(memory: Memory, reader: Reader) -> Memory | None:
    """Find a stored memory that says the same."""
    weights = dict.fromkeys(terms.of(memory.text), 1.0)
    for other in reader.best(weights, 20, having=request.own_memories(reader), postings=10**9):
        if _is_twin(memory, other.text, other.keys):
            return memories.read(other.source)
    return None


def _is_twin(memory: Memory, text: str, keys: list[str]) -> bool:
    reaches = scope.EVERYWHERE in keys or (not memory.is_global and (not memory.project or {*keys} & {*memory.project}))
    return bool(reaches) and proposals.fact(memory.text) == proposals.fact(text)


def _was_retired(memory: Memory, reader: Reader) -> bool:
    """Analysing a session again must not revive a decision that was reversed later."""
    retired = reader.tagged(["from:" + turn for turn in memory.turns], ["kind:retired"], limit=50)
    return any(
        proposals.fact(old.text) == proposals.fact(memory.text) or (old.type, old.quote) == (memory.type, memory.quote)
        for old in memories.load_all(lambda problem: None, [item.source for item in retired])
    )


def find(name: str) -> Memory | None:
    """Find a stored or waiting memory by its id, though its file may have been renamed."""

    def among(paths: list[str]) -> Memory | None:
        return next((memory for memory in memories.load_all(lambda problem: None, paths) if memory.id == name), None)

    return among([memories.path_for(name)]) or among(_staged_paths(name)) or among(memories.paths())


def _staged_paths(name: str) -> list[str]:
    folders = [files.home(workspaces.OPEN, space, "proposed") for space in files.names(files.home(workspaces.OPEN))]
    return [path for folder in folders if os.path.exists(path := memories.path_for(name, folder))]


def bring_up_to_date(settings: Settings) -> forgotten.Forgotten:
    erase.apply_new(settings, hidden := forgotten.load())
    refresh.reindex(settings, hidden, among=())
    return hidden


def reader_for(settings: Settings, project: projects.Project) -> Reader:
    return Reader(settings, scope.Scope(settings, project))


def redact(memory: Memory, settings: Settings) -> None:
    memory.text, memory.why, memory.quote = (
        redactor.redact(t, settings) for t in (memory.text, memory.why, memory.quote)
    )
    memory.cues = [redactor.redact(cue, settings) for cue in memory.cues]
    memory.when = [redactor.redact(trigger, settings) for trigger in memory.when]
    memory.before = [redactor.redact(command, settings) for command in memory.before]
