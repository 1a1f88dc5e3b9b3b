"""Erase what a model made of forgotten text: summaries, workspaces, waiting notes, the logs and the report."""

import json
import os
from collections.abc import Callable

from subconscious import files, log, state
from subconscious.index.manifest import Entry
from subconscious.settings import Settings
from subconscious.store import mailbox, memories, workspaces
from subconscious.store.forgotten import Forgotten
from subconscious.store.workspaces import Workspace
from subconscious.upkeep import strays
from subconscious.upkeep.reach import Reach


def drop_session_records(concerned: Reach, affected: set[str], hidden: Forgotten) -> list[Entry]:
    """Returns the archive files whose summary went for its words alone, as a briefing may have been made from it."""
    outdated = []
    for source in concerned.of_kind("turn"):
        session = os.path.basename(source.path).partition(".")[0]
        summary = state.SUMMARY.path(session)
        if strays.holds_text(summary, hidden, source.keys):
            outdated.append(source)
            files.remove(summary)
        # The critic keeps the stems of its points, which can't be matched against a phrase.
        for path in (state.REVIEWS.path(session), *strays.leftovers(os.path.dirname(summary))):
            files.remove(path)
    for session in affected | hidden.sessions:
        files.remove(state.SUMMARY.path(session))
        files.remove(state.REVIEWS.path(session))
    return outdated


def scrub(settings: Settings, hidden: Forgotten, is_concerned: Callable[[list[str]], bool]) -> None:
    mailbox.sweep(settings, everything=True)
    files.remove(files.home("report.html"))
    for space in workspaces.every():
        if is_concerned(space.keys):
            _scrub_workspace(space, hidden)
    workspaces.publish()
    _scrub_logs(hidden)


def _scrub_workspace(space: Workspace, hidden: Forgotten) -> None:
    """The workspace itself stays, so that its session is not analysed again. A worker in it starts afresh."""
    whole = hidden.covers_source(space.session_id, space.keys, space.created)
    for path in [*strays.leftovers(space.path()), *_forgotten_proposals(space, hidden)]:
        files.remove(path)
    if not (whole or _is_touched(space, hidden)):
        return
    files.remove(space.path("chunks"))
    files.remove(state.SUMMARY.path(space.session_id))
    if whole:
        files.remove(space.path("proposed"))
    paths = space.proposal_paths()
    left = memories.load_all(lambda problem: None, paths)
    with workspaces.claimed(space.id) as idle:
        space = idle or workspaces.load(space.id) or space
        space.summary, space.proposed = "", len(paths)
        space.supersedes = [old for memory in left for old in memory.supersedes]
        if (whole and idle) or (space.status == "ready" and not paths):
            space.status, space.error = "empty", None
        space.save()
        if space.status == "empty" and space.shelf == workspaces.OPEN:
            space.move(workspaces.DONE)


def _forgotten_proposals(space: Workspace, hidden: Forgotten) -> list[str]:
    paths = list(files.walk(space.path("proposed")))
    parsed = {memory.path: memory for memory in memories.load_all(lambda problem: None, paths)}
    return [
        path
        for path in paths
        if (hidden.covers_memory(parsed[path]) if path in parsed else strays.names_or_holds(path, hidden))
    ]


def _is_touched(space: Workspace, hidden: Forgotten) -> bool:
    return (
        len(space.proposal_paths()) < space.proposed
        or not hidden.items.isdisjoint(space.turn_ids())
        or hidden.covers_text(space.summary, space.keys)
        or any(strays.holds_text(path, hidden, space.keys) for path in files.walk(space.path("chunks")))
    )


def _scrub_logs(hidden: Forgotten) -> None:
    """A model's note or flag may put what is forgotten in other words, so the text of every one goes."""
    for path in filter(os.path.exists, dict.fromkeys(log.paths())):
        kept = log.read_lines(path)
        if hidden.has_text:
            kept = [line for line in kept if not strays.is_in_raw(line, hidden)]
        if path.endswith(".jsonl"):
            rows = log.read_activity(kept)
            kept = [json.dumps({key: value for key, value in row.items() if key != "text"}) for row in rows]
        log.replace_lines(path, kept)
