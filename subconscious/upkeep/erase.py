"""Carry out the forget list, here or on a machine that it was synced to. The caller holds the store lock."""

import json
import os
import re
from collections.abc import Iterable, Iterator

from subconscious import files, log, state
from subconscious.index import discarding
from subconscious.records import Problem
from subconscious.settings import Settings
from subconscious.store import archive, mailbox, memories, sessions, workspaces
from subconscious.store.forgotten import Forgotten

_STRAY = re.compile(r"(?<!^readme)\.(?:md|txt)\b", re.I)
_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+')


def apply_new(settings: Settings, hidden: Forgotten) -> None:
    """An entry counts as applied only at the end, so an interrupted run is simply repeated."""
    applied = state.FORGETS_APPLIED.path()
    if not hidden.entries:
        return
    scrub(strays(), hidden)  # A sync may bring these at any time, and the index never reads them.
    if not hidden.entries.keys() - set(files.read_json(applied).get("entries", [])):
        return
    discard_derived(settings)
    scrub(archive.paths() + memories.paths(), hidden)
    _scrub_session_records(hidden)
    for space in workspaces.every():
        _scrub_workspace(space, hidden)
    workspaces.publish()
    _scrub_logs(hidden)
    files.write_json(applied, {"entries": sorted(hidden.entries)})


def discard_derived(settings: Settings) -> None:
    """All that can be made again, or done without."""
    discarding.discard_all(settings)
    mailbox.sweep(settings, everything=True)
    for path in [*leftovers(), files.home("report.html")]:
        files.remove(path)


def strays() -> Iterator[str]:
    """What editors and sync tools leave among our files: backups, conflict copies and old versions."""
    for root, is_ours in ((memories.folder(), memories.is_memory_file), (archive.folder(), _is_archive_file)):
        for folder, folders, found in os.walk(root):
            folders[:] = [name for name in folders if name != ".git"]
            unseen = "/." in folder[len(root) :]
            for name in found:
                if _STRAY.search(name) and (unseen or name[0] == "." or not is_ours(name)):
                    yield f"{folder}/{name}"


def leftovers() -> Iterator[str]:
    """Half-written files from processes that were killed."""
    for name in ("archive", "memories", workspaces.OPEN, workspaces.DONE):
        for folder, _, found in os.walk(files.home(name)):
            yield from (f"{folder}/{file}" for file in found if file.startswith(".") and file.endswith(".tmp"))


def scrub(paths: Iterable[str], hidden: Forgotten) -> None:
    for path in paths:
        try:
            if path.startswith(archive.folder() + "/"):
                _scrub_archive(path, hidden)
            elif hidden.covers_memory(memories.read(path)):
                files.remove(path)
        except FileNotFoundError:
            continue  # A sync tool has just moved it.
        except Problem:  # A file that can't be parsed must not become a hiding place.
            if names_or_holds(path, hidden):
                files.remove(path)


def names_or_holds(path: str, hidden: Forgotten) -> bool:
    """For a file that can't be parsed."""
    name = os.path.basename(path).lstrip(".").partition(".")[0]
    return name in hidden.items or name in map(files.safe_name, hidden.sessions) or _holds_text(path, hidden)


def _is_archive_file(name: str) -> bool:
    return name.endswith(".txt")


def _scrub_workspace(space: workspaces.Workspace, hidden: Forgotten) -> None:
    """The workspace itself stays, so that its session is not analysed again. A worker in it starts afresh."""
    whole = hidden.covers_source(space.session_id, space.keys, space.created)
    scrub(files.walk(space.path("proposed")), hidden)
    if not (
        whole
        or len(space.proposal_paths()) < space.proposed
        or not hidden.items.isdisjoint(space.turn_ids())
        or hidden.covers_text(space.summary)
        or any(_holds_text(path, hidden) for path in files.walk(space.path("chunks")))
    ):
        return
    for path in (space.path("chunks"), state.SUMMARY.path(space.session_id)):
        files.remove(path)
    if whole:
        files.remove(space.path("proposed"))
    left = memories.load_all(lambda problem: None, paths := space.proposal_paths())
    with workspaces.claimed(space.id) as idle:
        space = idle or workspaces.load(space.id) or space
        space.summary, space.proposed = "", len(paths)
        space.supersedes = [old for memory in left for old in memory.supersedes]
        if (whole and idle) or (space.status == "ready" and not paths):
            space.status, space.error = "empty", None
        space.save()
        if space.status == "empty" and space.shelf == workspaces.OPEN:
            space.move(workspaces.DONE)


def _scrub_session_records(hidden: Forgotten) -> None:
    """The two that hold a model's words."""
    for session in sessions.known():
        for path in (state.SUMMARY.path(session), state.REVIEWS.path(session)):
            if _holds_text(path, hidden):
                files.remove(path)


def _scrub_archive(path: str, hidden: Forgotten) -> None:
    header, turns = archive.read(path)
    if not (gone := {turn.id for turn in turns if hidden.covers_turn(turn, header)}):
        return
    hidden.items |= gone  # Another machine's `forget` can't have known this one's turns, or its workspaces.
    files.remove(state.SUMMARY.path(header.session))
    if kept := [turn for turn in turns if turn.id not in gone]:
        archive.write(path, header, kept)
    else:
        files.remove(path)
        if not os.listdir(os.path.dirname(path)):
            os.rmdir(os.path.dirname(path))


def _holds_text(path: str, hidden: Forgotten) -> bool:
    if not os.path.isfile(path):
        return False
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
