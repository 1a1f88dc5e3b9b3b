"""The worker that turns a workspace's turns into proposed memories, one saved chunk at a time."""

import dataclasses
import time
from typing import Any

from subconscious import files, log, processes
from subconscious.model import call
from subconscious.model.errors import Postponed, TimedOut
from subconscious.passes import analysis_prompt, chunks, erase, jobs, merge, proposals, upkeep
from subconscious.recall import index, query
from subconscious.recall.passage import Passage
from subconscious.recall.splitting import pieces
from subconscious.records import Problem, Turn, clip, count
from subconscious.settings import Settings
from subconscious.store import (
    archive,
    digest,
    forgotten,
    locks,
    memories,
    project,
    redaction,
    scope,
    sessions,
    workspaces,
)
from subconscious.store.workspaces import Workspace

SUMMARY_CHARS = 1500
_MOST_RELATED = 40


def run(name: str, settings: Settings) -> None:
    """Starts with the workspace whose lock it inherited, then takes others that are due."""
    tried, space = set(), workspaces.load(name)
    while space:
        tried.add(space.id)
        if space.status in ("queued", "running", "postponed") and not _work(space, settings):
            return
        due = (other for other in workspaces.every((workspaces.OPEN,)) if other.id not in tried and jobs.is_due(other))
        space = next((workspaces.load(other.id) for other in due if processes.hold(other.lock) is not None), None)


def _work(space: Workspace, settings: Settings) -> bool:
    """False if the model can't be used just now."""
    log.configure(settings, space.session_id)
    space.status, space.error = "running", None
    space.setbacks += 1  # Taken back below, unless this process is killed.
    space.save()
    known = forgotten.load().entries.keys()
    try:
        _analyse(space, settings)
        space.setbacks -= 1
    except Postponed as problem:
        space.status, space.error, space.setbacks = "postponed", str(problem), space.setbacks - 1
    except TimedOut as problem:
        space.status, space.error = "postponed" if space.setbacks < jobs.MOST_SETBACKS else "failed", str(problem)
    except (Problem, OSError) as problem:
        space.status, space.error = "failed", str(problem)
    space.save()
    if (hidden := forgotten.load()).entries.keys() != known:
        erase.scrub_workspace(space, hidden)
    outcome = space.error or count(space.proposed, "proposed memory", "proposed memories")
    log.write("analyze", f"{space.id} is {space.status}: {outcome}")
    if space.status == "empty":
        space.move(workspaces.DONE)
    workspaces.publish()
    if space.status == "ready" and settings.analysis.auto_merge:
        merge.merge([space], settings)
    return space.status != "postponed"


def _analyse(space: Workspace, settings: Settings) -> None:
    if not scope.may_use_model(settings, space.places):
        raise Problem("Its project is in `exclude` or `model.exclude`, or no model is configured.")
    wanted = set(space.turn_ids())
    header, turns = archive.turns_of(space.session_id)
    parts = list(chunks.split([turn for turn in turns if turn.id in wanted], space.chunk_chars))
    if not header or not parts:
        raise Problem("Its turns are no longer in the archive.")
    place = project.Project(header.places[0], header.worktree, header.root, header.keys)
    visible = scope.Scope(settings, place, for_model=True)
    space.chunks, space.finished = len(parts), 0
    found: list[memories.Memory] = []
    summary, failures = "", []
    for number, chunk in enumerate(parts, 1):
        processes.set_deadline(settings.timeout_ms / 500 + upkeep.LOCK_WAIT_S)
        saved = space.path("chunks", f"{number:03}-{digest.identify(chunks.render(chunk))}")
        try:
            result = files.read_json(saved + ".json") or _ask(chunk, summary, found, saved, visible, settings)
        except (Postponed, TimedOut):
            raise
        except Problem as problem:
            failures.append(f"chunk {number} of {len(parts)}: {problem}")
            continue
        found += [memories.Memory(**fields) for fields in result["memories"]]
        summary = result["summary"] or summary
        space.finished += 1
        space.save()
    if failures:
        raise Problem("; ".join(failures[:3]) + (f" (and {len(failures) - 3} more)" if failures[3:] else ""))
    _propose(space, merge.not_stored(proposals.distinct(found), _reader(settings, visible)), summary)
    sessions.write(space.session_id, "summary", {"text": summary, "until": parts[-1][-1].time})


def _ask(
    chunk: list[Turn],
    summary: str,
    earlier: list[memories.Memory],
    saved: str,
    visible: scope.Scope,
    settings: Settings,
) -> dict[str, Any]:
    body = chunks.render(chunk)
    shown = _related(body, _reader(settings, visible))
    shown |= {
        m.id: Passage(id=m.id, who=m.type, text=m.text, keys=m.keys, time=m.date) for m in earlier[-_MOST_RELATED:]
    }
    listed = "\n".join(f"- id {m.id} ({m.who}, {m.date}): {clip(m.text, 300)}" for m in shown.values())
    request = f"Stored memories:\n{listed or '(none)'}\n\n"
    request += f"Summary of the session before this part:\n{summary}\n\n" if summary else ""
    deadline = time.monotonic() + settings.timeout_ms / 500
    text = call.ask(settings, "analyze", analysis_prompt.current(), f"{request}Session:\n{body}", 4000, deadline)
    files.write(saved + ".reply.txt", redaction.redact(text, settings))
    answer = _redacted(proposals.parse(text), settings)
    kept = proposals.grounded(answer["memories"], chunk, shown)
    if dropped := len(answer["memories"]) - len(kept):
        log.write("analyze", f"dropped {count(dropped, 'memory', 'memories')}: no such quote, or not the user's words")
    result = {"summary": clip(answer["summary"], SUMMARY_CHARS), "memories": [dataclasses.asdict(m) for m in kept]}
    files.write_json(saved + ".json", result, durable=True)
    return result


def _redacted(value: Any, settings: Settings) -> Any:
    """After parsing: redacting the raw text could break its JSON."""
    if isinstance(value, dict):
        return {key: _redacted(item, settings) for key, item in value.items() if not isinstance(item, dict)}
    if isinstance(value, list):
        return [_redacted(item, settings) for item in value if not isinstance(item, list)]
    return redaction.redact(value, settings) if isinstance(value, str) else value


def _reader(settings: Settings, visible: scope.Scope) -> index.Reader:
    with locks.locked(locks.STORE, upkeep.LOCK_WAIT_S):
        upkeep.reindex(settings, forgotten.load())
        return index.Reader(settings, visible)


def _related(body: str, reader: index.Reader) -> dict[str, Passage]:
    """The stored memories that fit each stretch of the text best, then the newest."""
    found: dict[str, Passage] = {}
    for piece in pieces(body, max(1500, len(body) // 30)):
        weights = query.build(reader, piece, []).weights
        found |= {m.id: m for m in reader.best(weights, 3, having=[["kind:memory"]], postings=10**9)}
    for memory in reader.tagged(["kind:memory"], limit=10, newest=True):
        found.setdefault(memory.id, memory)
    return dict(list(found.items())[-_MOST_RELATED - 10 :])


def _propose(space: Workspace, found: list[memories.Memory], summary: str) -> None:
    files.remove(space.path("proposed"))
    hidden, kept = forgotten.load(), []
    for memory in found:
        memory.session, memory.project, memory.places = space.session_id, space.keys, space.places
        if not hidden.covers_memory(memory):
            space.written[memory.id] = files.stamp(memories.save(memory, space.path("proposed")))
            kept.append(memory)
    space.summary, space.proposed = summary, len(kept)
    space.supersedes = [old for memory in kept for old in memory.supersedes]
    space.status = "ready" if kept else "empty"
