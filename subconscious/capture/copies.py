"""Store once what several transcripts hold: a fork, and some subagents, begin with a copy of their parent."""

import contextlib
import re

from subconscious import files
from subconscious.capture.digest import Digested
from subconscious.capture.ledger import Ledger
from subconscious.capture.planning import Task
from subconscious.forget.forgotten import Forgotten
from subconscious.records import SPEAKERS, Problem
from subconscious.store import archive, sessions

_TURN_ID = re.compile(r"[0-9a-f]{16}")


def claim(task: Task, items: list[Digested], book: Ledger, forgotten: Forgotten) -> set[str]:
    """Returns the ids of those that belong to another. A skipped session claims too, so no fork brings its turns in."""
    owners = book.claim(_name(task), task.header.root, [item.shared_id for item in items])
    copied = [item for item in items if item.shared_id in owners]
    if task.record.agent:
        # Earlier releases claimed a subagent's actions in its session's name, so only speech shows a copy.
        is_copy = any(item.turn.role in SPEAKERS and item.shared_id != item.turn.id for item in copied)
        return {item.turn.id for item in copied} if is_copy or task.record.alias == task.record.agent else set()
    if task.record.forked_from and items and not task.cursor.offset:
        sessions.inherit(task.record.session, {task.record.forked_from: items[0].turn.time})
    if not copied:
        return set()
    parents = {owners[item.shared_id]: item.turn.time for item in copied}
    sessions.inherit(task.record.session, parents)  # They are in its context too, so recall must not offer them.
    hidden = {name for name in parents if sessions.is_skipped(name) or name in forgotten.sessions}
    if hidden:  # All up to the fork was theirs, even what they never claimed.
        last = max(at for at, item in enumerate(items) if owners.get(item.shared_id) in hidden)
        copied += items[:last]
    return {item.turn.id for item in copied}


def release(task: Task, items: list[Digested], book: Ledger) -> set[str]:
    """Of rewound turns, the ids of those that no fork holds."""
    free = book.release(_name(task), task.header.root, [item.shared_id for item in items]) if items else set()
    return {item.turn.id for item in items if item.shared_id in free}


def reclaim(book: Ledger) -> None:
    """After the ledger was lost, what is archived keeps its owner."""
    for name, paths in archive.by_session().items():
        for path in paths:
            with contextlib.suppress(Problem, OSError):
                header, turns = archive.read(path)
                if "." not in name:
                    book.claim(name, header.root, [turn.id for turn in turns if _TURN_ID.fullmatch(turn.id)])


def _name(task: Task) -> str:
    record = task.record
    if record.agent and record.agent == record.alias:
        return files.safe_name(record.alias)
    return archive.name_of(record.session, record.agent)
