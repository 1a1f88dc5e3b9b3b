"""Turn a workspace's turns into proposed memories, one saved chunk at a time."""

import dataclasses
import functools
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec

from subconscious import files, locks, log, processes, refresh, state
from subconscious import settings as configuration
from subconscious.analysis import chunks, merge, prompt_file, proposals, request, tellings
from subconscious.analysis.tellings import Telling
from subconscious.forget import erase, forgotten
from subconscious.index.reader import Reader
from subconscious.model import call
from subconscious.model.errors import Postponed, TimedOut, TooLong
from subconscious.records import Problem, Turn, clip, count
from subconscious.redaction import redactor
from subconscious.settings import Settings
from subconscious.store import archive, memories, scope, sessions, workspaces
from subconscious.store.memories import Memory
from subconscious.store.workspaces import Dropped, Workspace

SUMMARY_CHARS = 1500
_REPLY_TOKENS = 4000


class _Excluded(Problem):
    """The session's project may not go to a model."""


class _Outdated(Exception):
    """Something was forgotten since the turns were read."""


@dataclasses.dataclass
class _Result:
    """What the model made of one chunk."""

    summary: str
    memories: list[Memory]
    dropped: list[Dropped] = dataclasses.field(default_factory=list)
    again: list[Telling] = dataclasses.field(default_factory=list)


@dataclasses.dataclass
class _Job:
    space: Workspace
    settings: Settings
    hidden: forgotten.Forgotten
    prompt: str
    summary: str
    is_in_one_project: bool  # If not, its summary is not saved: the other project's briefing would show it too.
    found: list[Memory] = dataclasses.field(default_factory=list)
    dropped: list[Dropped] = dataclasses.field(default_factory=list)
    again: list[Telling] = dataclasses.field(default_factory=list)

    @contextmanager
    def store(self) -> Iterator[None]:
        """Text is only written in here, so `forget` either finds it on disk or stops it from getting there."""
        with locks.Held(state.STORE):
            if self.hidden.is_outdated():
                raise _Outdated
            yield

    def reader(self) -> Reader:
        """Open the index, up to date. The caller holds the store lock."""
        refresh.reindex(self.settings, self.hidden, among=())
        return Reader(self.settings, scope.Scope(self.settings, self.space.project, for_model=True))

    def room(self) -> request.Room:
        return request.Room(call.room(self.settings, self.prompt, _REPLY_TOKENS))


def analyse(space: Workspace, settings: Settings) -> None:
    while space.status == "running":
        with suppress(_Outdated):
            _attempt(space, settings)


def _attempt(space: Workspace, settings: Settings) -> None:
    job, parts = _begin(space, settings)
    failures, position = [], 0
    while position < len(parts):
        processes.set_deadline(_call_seconds(settings) + state.STORE.wait_s)
        try:
            if not _take(job, parts[position], position + 1):
                parts[position : position + 1] = request.split_to_fit(parts[position], job.room())
                space.chunks = len(parts)
                continue
        except (Postponed, TimedOut, _Excluded):
            raise
        except Problem as problem:
            failures.append(f"chunk {position + 1} of {len(parts)}: {problem}")
        position += 1
    if failures:
        raise Problem("; ".join(failures[:3]) + (f" (and {len(failures) - 3} more)" if failures[3:] else ""))
    with job.store():
        _propose(job, [turn for part in parts for turn in part])


def _begin(space: Workspace, settings: Settings) -> tuple[_Job, list[list[Turn]]]:
    """Read and split the turns. A resumed session starts from the summary of its earlier part."""
    wanted = set(space.turn_ids())
    with locks.Held(state.STORE):
        erase.apply_new(settings, hidden := forgotten.load())
        by_project = archive.parts_of(space.session_id)
        others = [other for other in workspaces.of_session(space.session_id) if other.is_about(space.keys)]
    turns = list({turn.id: turn for _, own in by_project for turn in own if turn.id in wanted}.values())
    earlier = [other.summary for other in others if other.created < space.created]
    if not turns and not hidden.entries:
        raise Problem("Its turns are no longer in the archive.")
    parts = list(chunks.split(chunks.abridged(turns), space.chunk_chars))
    space.chunks, space.finished, space.summary = len(parts), 0, ""
    space.save()
    summary = earlier[-1] if earlier and turns else ""
    return _Job(space, settings, hidden, prompt_file.current(), summary, len(by_project) == 1), parts


def _take(job: _Job, chunk: list[Turn], number: int) -> bool:
    """Add the chunk's result to the job. False if the model's window is, or turns out to be, too small for it."""
    saved, room = job.space.path("chunks", f"{number:03}-{archive.make_id(chunks.render(chunk))}"), job.room()
    if fields := files.read_json(saved + ".json"):
        result = msgspec.convert(fields, _Result)
    elif not request.fits(chunk, room):
        return False
    else:
        try:
            result = _ask(job, chunk, room, saved)
        except TooLong:
            if job.room().total >= room.total:
                raise
            return False
    job.found += result.memories
    job.dropped += result.dropped
    job.again += result.again
    job.summary = result.summary or job.summary
    job.space.finished += 1
    job.space.save()
    return True


def _ask(job: _Job, chunk: list[Turn], room: request.Room, saved: str) -> _Result:
    clean = functools.partial(redactor.redact, settings=job.settings)
    with job.store():
        job.settings = settings_now(job.space)
        reader = job.reader()
        shown = request.related_memories(chunk, reader, job.found, room, is_backlog=job.space.is_backlog)
        messages = request.earlier_messages(chunk, job.space.session_id, reader, room)
    job.settings = settings_now(job.space)  # Again, since updating the index may have taken long.
    deadline = time.monotonic() + _call_seconds(job.settings)
    asked = request.render(shown, messages, job.summary, chunk, room)
    text = call.ask(job.settings, "analyze", job.prompt, asked, _REPLY_TOKENS, deadline)
    reply = clean(text)
    with job.store():
        files.write(saved + ".reply.txt", reply)
        summary, items, again = proposals.parse(text)  # Redacting first could break its JSON.
        kept, dropped = proposals.grounded(items, chunk, shown, clean, messages, job.space.places[-1:])
        result = _Result(clip(clean(summary), SUMMARY_CHARS), kept, dropped, proposals.told_again(again, chunk, shown))
        for memory in kept:  # What supersedes a rule that was told again widens it.
            widened = set(memory.supersedes) & {telling.memory for telling in result.again}
            memory.merged = sorted(widened) if memory.type == "preference" else []
        files.write_json(saved + ".json", result, durable=True)
    if result.dropped:
        reasons = "; ".join(dict.fromkeys(dropped.why for dropped in result.dropped))
        log.write("analyze", f"dropped {count(len(result.dropped), 'memory', 'memories')}: {reasons}")
    return result


def settings_now(space: Workspace) -> Settings:
    """Read the settings again, as the user may change them. Raise if the session may no longer be sent."""
    settings = configuration.load()
    if settings.problems:
        raise Postponed(" ".join(settings.problems))
    if settings.mode == "off" or settings.model.identity != space.model:
        raise Postponed("Stopped, because mode was set to off or the model was changed.")
    if not scope.may_use_model(settings, space.places):
        raise _Excluded("Its project is in `exclude` or `model.exclude`.")
    return settings


def _call_seconds(settings: Settings) -> float:
    return 2 * settings.timeout_ms / 1000


def _propose(job: _Job, turns: list[Turn]) -> None:
    space, kept, until = job.space, [], turns[-1].time if turns else ""
    files.remove(space.path("proposed"))
    for memory in _news(job, turns) if job.found or job.again else ():
        memory.session, memory.project, memory.places = space.session_id, space.keys, space.places_for_memories
        if not job.hidden.covers_memory(memory):
            space.written[memory.id] = files.stamp(memories.save(memory, space.path("proposed")))
            kept.append(memory)
    if job.summary and job.is_in_one_project and until >= sessions.Summary.read(space.session_id).until:
        sessions.Summary(job.summary, until).save(space.session_id)
    space.summary, space.proposed, space.setbacks = job.summary, len(kept), 0
    space.supersedes = [old for memory in kept for old in memory.supersedes]
    if job.dropped:
        space.set_dropped(job.dropped)
    if kept:
        space.status = "ready"
    else:
        space.status = "dropped" if job.dropped else "empty"
    space.save()
    if space.status == "empty":
        space.move(workspaces.DONE)


def _news(job: _Job, turns: list[Turn]) -> list[Memory]:
    """Count what the user told again, and return the memories that are not stored yet."""
    found, reader, again = proposals.distinct(job.found), job.reader(), list(job.again)
    for memory in found:
        if memory.type == "preference" and (twin := merge.stored_twin(memory, reader)):
            again += [proposals.telling(twin.id, turn, turns) for turn in memory.turns + memory.told_in]
    own = {memory.id: memory for memory in found}
    for telling in again:
        if telling.memory in own:
            tellings.count(own[telling.memory], telling)
        elif (old := merge.find(telling.memory)) and tellings.count(old, telling):
            merge.save_count(old)
    news = merge.not_stored(found, job.reader())  # The index takes in the new counts.
    for memory in news:
        merge.carry_on(memory, list(filter(None, map(merge.find, memory.merged))), [memory])
    return news
