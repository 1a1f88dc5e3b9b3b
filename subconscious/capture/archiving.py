"""Put what was read of one transcript in the archive, without what is copied, forgotten or rewound.

A fork, and some subagents, begin with a copy of their parent. The first to claim a turn in the ledger stores it.
"""

import dataclasses
import itertools

from subconscious import files, log
from subconscious.capture import archive_files, digest, turn_ids
from subconscious.capture.digest import Digested
from subconscious.capture.ledger import READER, Ledger, Record
from subconscious.capture.pending import Planner, Task
from subconscious.capture.turn_projects import Placer
from subconscious.forget.forgotten import Forgotten
from subconscious.hosts.transcript import Reading
from subconscious.records import SPEAKERS, Problem, Turn, count
from subconscious.redaction.echoes import Echoes
from subconscious.settings import Settings
from subconscious.store import archive, scope, sessions


class Archiver:
    """Stores one transcript's reading after another, and notes in the ledger how far each got."""

    def __init__(self, settings: Settings, book: Ledger, forgotten: Forgotten, planner: Planner) -> None:
        self._settings, self._book, self._forgotten, self._planner = settings, book, forgotten, planner
        self.changed: dict[str, int] = {}  # each archive file, with the turns that it gained

    def store(self, task: Task, result: digest.Result | OSError | Problem) -> None:
        if isinstance(result, OSError):
            raise Problem(f"{task.path} can't be read ({result.strerror}).")
        if isinstance(result, Problem):  # Trying again is of no use until the file changes.
            self._planner.records[task.path] = failed = Record(READER, task.stamp, str(result))
            return self._book.save(task.path, failed)
        record, read = task.record, result.reading
        if result.from_start:
            record.cwd, record.about, record.forgetting = record.folder, record.folder, False
            record.began = read.turns[0].turn.time if read.turns else ""
            withheld = record.withheld.items()
            record.withheld = {at: places for at, places in withheld if scope.matches(self._settings.exclude, places)}
        placer = Placer(task.header, record, self._settings, self._planner.locate)
        homes = [] if task.skipped else placer.place(read.turns, from_start=result.from_start)
        if homes is None:
            return self.store(task, digest.read_whole(task))
        if read.unreadable:
            log.write("capture", f"left out {count(read.unreadable, 'line')} of {task.path}: not JSON, or over 64 MB")
        copied = _claim(task, read.turns, self._book, self._forgotten)
        if not task.skipped:
            self._file(task, result, [None if home is None else placer.headers[home] for home in homes], copied)
        record.reader, record.stamp, record.cursor = READER, task.stamp, read.cursor
        record.prompts, record.echoes = result.prompts, result.echoes.stored()
        self._book.save(task.path, record)
        if task.is_live and not record.agent:
            archive.note_files(record.session, record.archives)

    def _file(self, task: Task, result: digest.Result, homes: list[archive.Header | None], copied: set[str]) -> None:
        record, read = task.record, result.reading
        parent = self._planner.parents.get(record.session) if record.agent else None
        if parent:
            result.echoes.inherit(Echoes.load(parent.echoes))
        digest.finish([item.turn for item in read.turns], self._settings, result.echoes, result.secrets)
        earlier = self._holders(task, read) if result.from_start else []
        if not record.agent:
            copied -= {turn.id for filed in earlier for turn in filed.turns}
        placed = [(header, item.turn) for header, item in zip(homes, read.turns, strict=True) if header]
        hidden = self._hidden(task, placed) if self._forgotten.entries else set()
        hidden |= {item.turn.id for item in read.turns if item.anchor in hidden}
        hidden |= self._errors_perhaps_forgotten(read.turns, earlier)
        parts: dict[str, archive_files.Part] = {}
        for header, turn in placed:
            if turn.id not in copied and turn.id not in hidden:
                kept = [part for part in digest.without_blocks(turn) if part.id not in self._forgotten.items]
                parts.setdefault(header.root, (header, []))[1].extend(kept)
        if parent and _was_undone(record, parent):
            parts = {}
        if result.from_start:
            gone = _release(task, read.abandoned, self._book)
            stay = hidden | {item.turn.id for item in read.abandoned} - gone  # Only `forget` takes the former out.
            verdict = archive_files.Verdict(read.times, stay | set(map(turn_ids.of_attached, stay)), gone)
            changed = archive_files.mend(list(parts.values()), earlier, verdict)
            held = [filed.path for filed in earlier]
            record.undone = _undone(read, gone)
            if record.undone and record.reader == READER:  # Otherwise its subagents are still to be read.
                self._drop_undone_subagents(record)
        else:
            changed, held = archive_files.extend(list(parts.values())), list(record.archives)
        record.archives = {path: stamp for path in (*held, *changed) if (stamp := files.stamp(path))}
        self.changed |= {path: self.changed.get(path, 0) + gained for path, gained in changed.items()}

    def _holders(self, task: Task, read: Reading[Digested]) -> list[archive_files.Filed]:
        """Load the files with turns of this transcript. That of a project which is now excluded is left alone."""
        ids = {item.turn.id for item in (*read.turns, *read.abandoned)}
        found = [archive_files.Filed.load(path) for path in dict.fromkeys([*task.earlier, *task.record.archives])]
        return [
            filed
            for filed in found
            if any(turn.id in ids or turn.time in read.times for turn in filed.turns)
            and not (filed.header and scope.matches(self._settings.exclude, [filed.header.root]))
        ]

    def _hidden(self, task: Task, placed: list[tuple[archive.Header, Turn]]) -> set[str]:
        """Return the ids of the turns that the forget list keeps out, in their project or in the session's."""
        record, hidden = task.record, set()
        # A session that is known by its origin may have been forgotten under its folder.
        keys = task.header.keys + (self._planner.locate(record.folder).keys if record.origin else [])
        for header, stretch in itertools.groupby(placed, lambda pair: pair[0]):
            turns = [turn for _, turn in stretch]
            both = dataclasses.replace(header, keys=[*header.keys, *keys])
            admitted, record.forgetting = self._forgotten.admit(turns, both, record.forgetting)
            hidden |= {turn.id for turn in turns} - {turn.id for turn in admitted}
        return hidden

    def _errors_perhaps_forgotten(self, items: list[Digested], earlier: list[archive_files.Filed]) -> set[str]:
        """An error's id changes when other lines are picked from its output, and the forget list has the old one.

        So a command that is archived without an error gains none from before the project's last `forget`.
        """
        if not self._forgotten.items:
            return set()
        keys = [key for filed in earlier if filed.header for key in filed.header.keys]
        until = self._forgotten.last_by_id(keys)
        archived = [turn for filed in earlier for turn in filed.turns]
        commands = {turn.id for turn in archived if turn.role == "ran"}
        times_of_errors = {turn.time for turn in archived if turn.role == "error"}
        errors = [item.turn for item in items if item.turn.role == "error" and item.anchor in commands]
        return {turn.id for turn in errors if turn.time <= until and turn.time not in times_of_errors}

    def _drop_undone_subagents(self, parent: Record) -> None:
        for record in self._planner.records.values():
            if record.agent and parent is self._planner.parents.get(record.session) and _was_undone(record, parent):
                for path in record.archives:
                    files.remove(path)
                    self.changed[path] = 0


def _undone(read: Reading[Digested], gone: set[str]) -> list[tuple[str, str]]:
    """Return the spans of time from a rewound turn to the next that stands."""
    if not gone:
        return []
    turns: list[Turn] = sorted((item.turn for item in (*read.turns, *read.abandoned)), key=lambda turn: turn.time)
    starts = [next(run) for _, run in itertools.groupby(turns, lambda turn: turn.id in gone)]
    return [(first.time, after.time) for first, after in itertools.pairwise(starts) if first.id in gone]


def _was_undone(subagent: Record, parent: Record) -> bool:
    return any(start <= subagent.began < end for start, end in parent.undone)


def _claim(task: Task, items: list[Digested], book: Ledger, forgotten: Forgotten) -> set[str]:
    """Return the ids of the turns that another holds. A skipped session claims too, so no fork brings its turns in."""
    owners = book.claim(_claimant(task), task.header.root, [item.shared_id for item in items])
    copied = [item for item in items if item.shared_id in owners]
    if task.record.agent:
        # A subagent's own actions may be claimed in its session's name, so only speech shows a copy.
        is_copy = any(item.turn.role in SPEAKERS and item.shared_id != item.turn.id for item in copied)
        return {item.turn.id for item in copied} if is_copy or task.record.alias == task.record.agent else set()
    if task.record.forked_from and items and not task.cursor.offset:
        sessions.inherit(task.record.session, {task.record.forked_from: items[0].turn.time})
    if not copied:
        return set()
    parents = {owners[item.shared_id]: item.turn.time for item in copied}
    sessions.inherit(task.record.session, parents)  # They are in its context too, so recall must not offer them.
    hidden = {name for name in parents if forgotten.keeps_out(name)}
    if hidden:  # All up to the fork was theirs, even what they never claimed.
        last = max(at for at, item in enumerate(items) if owners.get(item.shared_id) in hidden)
        copied += items[:last]
    return {item.turn.id for item in copied}


def _release(task: Task, items: list[Digested], book: Ledger) -> set[str]:
    """Give up rewound turns, and return the ids of those that no fork holds."""
    free = book.release(_claimant(task), task.header.root, [item.shared_id for item in items]) if items else set()
    return {item.turn.id for item in items if item.shared_id in free}


def _claimant(task: Task) -> str:
    record = task.record
    if record.agent and record.agent == record.alias:
        return files.safe_name(record.alias)
    return archive.name_of(record.session, record.agent)
