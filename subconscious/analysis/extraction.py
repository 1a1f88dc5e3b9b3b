"""The worker that turns a workspace's turns into proposed memories, one saved chunk at a time."""

import dataclasses
import functools
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from subconscious import files, locks, log, processes, state
from subconscious.analysis import chunks, merge, pool, prompt_file, proposals, related
from subconscious.index.passage import Passage
from subconscious.index.reader import Reader
from subconscious.model import call
from subconscious.model.errors import Postponed, TimedOut
from subconscious.records import Problem, Turn, clip, count, timestamp
from subconscious.redaction import redactor
from subconscious.settings import Settings
from subconscious.store import archive, forgotten, memories, scope, sessions, workspaces
from subconscious.store.memories import Memory
from subconscious.store.workspaces import Workspace
from subconscious.upkeep import erase, refresh

SUMMARY_CHARS = 1500
_REPLY_TOKENS = 4000


class _Outdated(Exception):
    """Something was forgotten since the turns were read."""


@dataclasses.dataclass
class _Job:
    space: Workspace
    settings: Settings
    hidden: forgotten.Forgotten
    summary: str
    found: list[Memory] = dataclasses.field(default_factory=list)

    @contextmanager
    def store(self) -> Iterator[None]:
        """Text is only written in here, so `forget` either finds it on disk or stops it from getting there."""
        with locks.Held(state.STORE):
            if self.hidden.is_outdated():
                raise _Outdated
            yield

    def reader(self) -> Reader:
        """The caller holds the store lock."""
        refresh.reindex(self.settings, self.hidden)
        return Reader(self.settings, scope.Scope(self.settings, self.space.project, for_model=True))


def run(slot: int, settings: Settings) -> None:
    for space in pool.work_for(slot):
        if why := _work(space, settings):
            return pool.postpone(why)


def _work(space: Workspace, settings: Settings) -> str:
    """Returns why the model can't be used just now, if it can't."""
    processes.set_deadline(2 * state.STORE.wait_s)
    log.configure(settings, space.session_id)
    space.status, space.error, space.tried, paused = "running", None, timestamp(), ""
    space.setbacks += 1  # Taken back below, unless this process is killed.
    space.save()
    try:
        while space.status == "running":
            with suppress(_Outdated):
                _analyse(space, settings)
    except Postponed as problem:
        space.status, space.error, space.setbacks = "postponed", (paused := str(problem)), space.setbacks - 1
    except (TimedOut, processes.Overdue) as problem:
        space.status, space.error = "postponed" if space.setbacks < pool.MOST_SETBACKS else "failed", str(problem)
    except (Problem, OSError) as problem:
        space.status, space.error = "failed", str(problem)
    if space.error:
        space.save()
    outcome = space.error or count(space.proposed, "proposed memory", "proposed memories")
    log.write("analyze", f"{space.id} is {space.status}: {outcome}")
    workspaces.publish()
    if space.awaits_merge and settings.analysis.auto_merge:
        try:
            merge.merge([space], settings)
        except Problem as problem:  # It stays ready, and the queue goes on.
            log.failure("analyze", problem)
    return paused


def _analyse(space: Workspace, settings: Settings) -> None:
    if not scope.may_use_model(settings, space.places):
        raise Problem("Its project is in `exclude` or `model.exclude`, or no model is configured.")
    job, parts = _begin(space, settings)
    prompt, failures = prompt_file.current(), []
    for number, chunk in enumerate(parts, 1):
        processes.set_deadline(_call_seconds(settings) + state.STORE.wait_s)
        saved = space.path("chunks", f"{number:03}-{archive.make_id(chunks.render(chunk))}")
        try:
            result = files.read_json(saved + ".json") or _ask(job, prompt, chunk, saved)
        except (Postponed, TimedOut):
            raise
        except Problem as problem:
            failures.append(f"chunk {number} of {len(parts)}: {problem}")
            continue
        job.found += [Memory(**fields) for fields in result["memories"]]
        job.summary = result["summary"] or job.summary
        space.finished += 1
        space.save()
    if failures:
        raise Problem("; ".join(failures[:3]) + (f" (and {len(failures) - 3} more)" if failures[3:] else ""))
    with job.store():
        _propose(job, parts[-1][-1].time if parts else "")


def _begin(space: Workspace, settings: Settings) -> tuple[_Job, list[list[Turn]]]:
    """A resumed session starts from the summary of its earlier part."""
    wanted = set(space.turn_ids())
    with locks.Held(state.STORE):
        erase.apply_new(settings, hidden := forgotten.load())
        turns = [turn for turn in archive.turns_of(space.session_id)[1] if turn.id in wanted]
        earlier = [other.summary for other in workspaces.of_session(space.session_id) if other.created < space.created]
    if not turns and not hidden.entries:
        raise Problem("Its turns are no longer in the archive.")
    parts = list(chunks.split(turns, space.chunk_chars))
    space.chunks, space.finished, space.summary = len(parts), 0, ""
    space.save()
    return _Job(space, settings, hidden, earlier[-1] if earlier and turns else ""), parts


def _ask(job: _Job, prompt: str, chunk: list[Turn], saved: str) -> dict[str, Any]:
    body, clean = chunks.render(chunk), functools.partial(redactor.redact, settings=job.settings)
    with job.store():
        shown = related.to(body, job.reader(), job.space, job.found)
    deadline = time.monotonic() + _call_seconds(job.settings)
    request = _request(shown, job.summary, chunk[-1].time[:10], body)
    text = call.ask(job.settings, "analyze", prompt, request, _REPLY_TOKENS, deadline)
    reply = clean(text)
    with job.store():
        files.write(saved + ".reply.txt", reply)
        summary, items = proposals.parse(text)  # Redacting first could break its JSON.
        kept = proposals.grounded(items, chunk, shown, clean)
        result = {"summary": clip(clean(summary), SUMMARY_CHARS), "memories": list(map(dataclasses.asdict, kept))}
        files.write_json(saved + ".json", result, durable=True)
    if dropped := len(items) - len(kept):
        log.write("analyze", f"dropped {count(dropped, 'memory', 'memories')}: no such quote, or not the user's words")
    return result


def _request(shown: dict[str, Passage], summary: str, day: str, body: str) -> str:
    listed = "\n".join(f"- id {m.id} ({m.who}, {m.date}): {clip(m.text, 300)}" for m in shown.values())
    before = f"Summary of the session before this part:\n{summary}\n\n" if summary else ""
    return f"Stored memories:\n{listed or '(none)'}\n\n{before}Date: {day}\nSession:\n{body}"


def _call_seconds(settings: Settings) -> float:
    return 2 * settings.timeout_ms / 1000


def _propose(job: _Job, until: str) -> None:
    space, kept = job.space, []
    files.remove(space.path("proposed"))
    for memory in merge.not_stored(proposals.distinct(job.found), job.reader()) if job.found else ():
        memory.session, memory.project, memory.places = space.session_id, space.keys, space.places
        if not job.hidden.covers_memory(memory):
            space.written[memory.id] = files.stamp(memories.save(memory, space.path("proposed")))
            kept.append(memory)
    if job.summary and until >= sessions.Summary.read(space.session_id).until:
        sessions.Summary(job.summary, until).save(space.session_id)
    space.summary, space.proposed, space.setbacks = job.summary, len(kept), 0
    space.supersedes = [old for memory in kept for old in memory.supersedes]
    space.status = "ready" if kept else "empty"
    space.save()
    if not kept:
        space.move(workspaces.DONE)
