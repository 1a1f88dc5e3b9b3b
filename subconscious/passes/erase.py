"""Carry out the forget list, here or on a machine that it was synced to. The caller holds the store lock."""

import json
import os
import re
from collections.abc import Iterable, Iterator

from subconscious import files, log
from subconscious.recall import indexer
from subconscious.records import Problem
from subconscious.settings import Settings
from subconscious.store import archive, mailbox, memories, sessions, workspaces
from subconscious.store.forgotten import Forgotten

_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+')


def apply_new(settings: Settings, hidden: Forgotten) -> None:
    """An entry counts as applied only at the end, so an interrupted run is simply repeated."""
    applied = files.state("forgotten-applied.json")
    if not hidden.entries.keys() - set(files.read_json(applied).get("entries", [])):
        return
    indexer.discard_all(settings)
    mailbox.sweep(settings, everything=True)
    for path in [*leftovers(), files.home("report.html")]:
        files.remove(path)
    scrub(archive.paths() + memories.paths(with_conflicts=True), hidden)
    for space in workspaces.every():
        scrub_workspace(space, hidden)
    workspaces.publish()
    _scrub_logs(hidden)
    files.write_json(applied, {"entries": sorted(hidden.entries)})


def leftovers() -> Iterator[str]:
    """Half-written files from processes that were killed."""
    for name in ("archive", "memories", workspaces.OPEN, workspaces.DONE):
        for folder, _, found in os.walk(files.home(name)):
            yield from (f"{folder}/{file}" for file in found if file.startswith(".") and file.endswith(".tmp"))


def scrub(paths: Iterable[str], hidden: Forgotten) -> None:
    for path in paths:
        try:
            if path.endswith(".txt"):
                _scrub_archive(path, hidden)
            elif hidden.covers_memory(memories.read(path)):
                files.remove(path)
        except Problem:  # A file that can't be parsed must not become a hiding place.
            if _holds_text(path, hidden):
                files.remove(path)


def scrub_workspace(space: workspaces.Workspace, hidden: Forgotten) -> None:
    """The workspace itself stays, so that its session is not analysed again."""
    whole = hidden.covers_source(space.session_id, space.keys, space.created)
    touched = whole or not hidden.items.isdisjoint(space.turn_ids())
    scrub(files.walk(space.path("proposed")), hidden)
    remaining = len(files.names(space.path("proposed")))
    chunks = list(files.walk(space.path("chunks")))
    if touched or remaining < space.proposed or any(_holds_text(path, hidden) for path in chunks):
        files.remove(space.path("chunks"))
        files.remove(sessions.path(space.session_id, "summary"))
        space.summary, space.proposed = "", remaining
        if whole:
            files.remove(space.path("proposed"))
            space.proposed = 0
        if whole or (space.status == "ready" and not remaining):
            space.status, space.error = "empty", None
        space.save()


def _scrub_archive(path: str, hidden: Forgotten) -> None:
    header, turns = archive.read(path)
    kept = [turn for turn in turns if not hidden.covers_turn(turn, header)]
    if len(kept) == len(turns):
        return
    files.remove(sessions.path(header.session, "summary"))
    if kept:
        archive.write(path, header, kept)
    else:
        files.remove(path)
        if not os.listdir(os.path.dirname(path)):
            os.rmdir(os.path.dirname(path))


def _holds_text(path: str, hidden: Forgotten) -> bool:
    with open(path, encoding="utf-8", errors="replace") as file:
        return _line_holds_text(file.read(), hidden)


def _line_holds_text(text: str, hidden: Forgotten) -> bool:
    """Also as JSON writes it."""
    unescaped = _ESCAPES.sub(lambda escapes: json.loads(f'"{escapes[0]}"'), text)
    return hidden.covers_text(text) or (unescaped != text and hidden.covers_text(unescaped))


def _scrub_logs(hidden: Forgotten) -> None:
    """A model's note or flag may put what is forgotten in other words, so the text of every one goes."""
    for path in log.paths():
        kept = [line for line in log.read_lines(path) if not _line_holds_text(line, hidden)]
        if path.endswith(".jsonl"):
            rows = log.read_activity(kept)
            kept = [json.dumps({key: value for key, value in row.items() if key != "text"}) for row in rows]
        if os.path.exists(path):
            log.replace_lines(path, kept)
