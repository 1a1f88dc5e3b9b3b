"""Bring the ledger up to date with what an earlier release left, or with an archive that outlived its ledger.

This runs before the first capture of a release, and again if that is killed, so every step can be repeated. The
archive, the memories and the forget list need no change. What 0.2.0 left is only read again.
"""

import contextlib
import os
import re

import msgspec

from subconscious import files, state
from subconscious.capture import pending
from subconscious.capture.ledger import Ledger, Record
from subconscious.forget.forgotten import Forgotten
from subconscious.hosts import transcript
from subconscious.records import Problem
from subconscious.settings import Settings
from subconscious.store import archive, projects, sessions

_READER_OF_0_2_0 = 3
_TURN_ID = re.compile(r"[0-9a-f]{16}")


def run(book: Ledger, settings: Settings, forgotten: Forgotten) -> None:
    _move_marks_of_skipped_sessions()
    _give_excluded_sessions_places(book, settings)
    _drop_lists_of_secrets(book)
    if book.version() >= _READER_OF_0_2_0:
        return
    _tell_subagents_from_sessions(book, settings, forgotten)
    if not book.has_claims():
        _claim_archived_turns(book)
    _remember_former_repositories()


def _move_marks_of_skipped_sessions() -> None:
    """0.1.0 kept them in state/, which is neither synced nor backed up."""
    for name in files.names(state.SKIPPED.path()):
        files.write(sessions.skip_mark(name), "", durable=True)
        files.remove(state.SKIPPED.path(name))


def _give_excluded_sessions_places(book: Ledger, settings: Settings) -> None:
    """0.1.0 noted only that a session was excluded. If its folder is gone, any of today's globs may have been why."""
    places = [pending.usable(os.path.expanduser(glob.strip())) for glob in settings.exclude]
    for path, record in book.records_of(book.paths_with("excluded")).items():
        if places and not os.path.exists(pending.usable(record.folder)):
            record.withheld = {record.folder: places}
        book.save(path, record)


def _drop_lists_of_secrets(book: Ledger) -> None:
    """0.1.0 kept a bare list for `Echoes`. Reading the transcript again finds them anew."""
    for path, record in book.records().items():
        if isinstance(record.echoes, list):
            record.echoes = None
            book.save(path, record)


def _tell_subagents_from_sessions(book: Ledger, settings: Settings, forgotten: Forgotten) -> None:
    """0.1.0 took every transcript for the session that its rows name, and filed or kept it out under that name."""
    known, archived = book.records(), archive.by_session()
    for path in dict.fromkeys([*known, *pending.everywhere(settings)] if known or archived else ()):
        if not (record := _identified(path)):
            continue
        old = known.get(path, Record())
        if (old.session, old.agent) == (record.session, record.agent):
            continue
        if record.alias and old.session == record.alias and forgotten.keeps_out(record.alias):
            sessions.skip(record.agent or record.session)
        if record.agent and record.agent == record.alias:
            record.archives = dict.fromkeys(archived.get(archive.name_of(record.alias, ""), ()), "")
            book.save(path, record)


def _identified(path: str) -> Record | None:
    try:
        owner = transcript.identify(path) if os.path.isfile(path) else None
    except (OSError, Problem):
        return None  # The capture that follows reports it.
    return msgspec.convert(owner, Record) if owner else None


def _claim_archived_turns(book: Ledger) -> None:
    """What is archived keeps its owner, whichever of a session and its fork is read first."""
    for name, paths in archive.by_session().items():
        for path in paths if "." not in name else ():
            with contextlib.suppress(Problem, OSError):
                header, turns = archive.read(path)
                book.claim(name, header.root, [turn.id for turn in turns if _TURN_ID.fullmatch(turn.id)])


def _remember_former_repositories() -> None:
    """0.1.0 had no projects/, so only each project's latest archive file says which repository was at its path."""
    for name in files.names(archive.folder()):
        times = {path: files.stamp(path).modified for path in files.walk(f"{archive.folder()}/{name}", (".txt",))}
        if latest := max(times, key=times.__getitem__, default=None):
            with contextlib.suppress(Problem, OSError):
                header = archive.read_header(latest)
                projects.remember_former(pending.usable(header.root), header.keys, times[latest])
