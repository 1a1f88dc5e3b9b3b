"""Put what was read of one transcript in the archive."""

import dataclasses
import itertools

from subconscious import files, log
from subconscious.capture import copies, digest, filing, reading
from subconscious.capture.digest import Digested
from subconscious.capture.ledger import READER, Ledger, Record
from subconscious.capture.placement import Placer
from subconscious.capture.planning import Planner, Task
from subconscious.forget.forgotten import Forgotten
from subconscious.hosts.transcript import Reading
from subconscious.records import Problem, Turn, count
from subconscious.redaction.echoes import Echoes
from subconscious.settings import Settings
from subconscious.store import archive, scope


class Storer:
    def __init__(self, settings: Settings, book: Ledger, forgotten: Forgotten, planner: Planner) -> None:
        self._settings, self._book, self._forgotten, self._planner = settings, book, forgotten, planner
        self.changed: dict[str, int] = {}  # each archive file, with the turns that it gained

    def store(self, task: Task, result: reading.Result | OSError) -> None:
        if isinstance(result, OSError):
            raise Problem(f"{task.path} can't be read ({result.strerror}).")
        record, read = task.record, result.reading
        if result.from_start:
            record.cwd, record.about, record.forgetting = record.folder, record.folder, False
            record.began = read.turns[0].turn.time if read.turns else ""
            withheld = record.withheld.items()
            record.withheld = {at: places for at, places in withheld if scope.matches(self._settings.exclude, places)}
        placer = Placer(task.header, record, self._settings, self._planner.locate)
        homes = [] if task.skipped else placer.place(read.turns, from_start=result.from_start)
        if homes is None:
            return self.store(task, reading.read_whole(task))
        if read.unreadable:
            log.write("capture", f"left out {count(read.unreadable, 'line')} of {task.path}: not JSON, or over 64 MB")
        copied = copies.claim(task, read.turns, self._book, self._forgotten)
        if not task.skipped:
            self._file(task, result, [None if home is None else placer.headers[home] for home in homes], copied)
        record.reader, record.stamp, record.cursor, record.excluded = READER, task.stamp, read.cursor, False
        record.prompts, record.echoes = result.prompts, result.echoes.stored()
        self._book.save(task.path, record)
        if task.is_live and not record.agent:
            archive.note_files(record.session, record.archives)

    def _file(self, task: Task, result: reading.Result, homes: list[archive.Header | None], copied: set[str]) -> None:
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
        parts: dict[str, filing.Part] = {}
        for header, turn in placed:
            if turn.id not in copied and turn.id not in hidden:
                parts.setdefault(header.root, (header, []))[1].append(turn)
        if parent and _was_undone(record, parent):
            parts = {}
        if result.from_start:
            gone = copies.release(task, read.abandoned, self._book)
            stay = hidden | {item.turn.id for item in read.abandoned} - gone  # Only `forget` takes the former out.
            verdict = filing.Verdict(read.times, stay, gone)
            changed = filing.mend(list(parts.values()), earlier, verdict)
            held = [filed.path for filed in earlier]
            record.undone = _undone(read, gone)
            if record.undone and record.reader == READER:  # Otherwise its subagents are still to be read.
                self._drop_undone_subagents(record)
        else:
            changed, held = filing.extend(list(parts.values())), list(record.archives)
        record.archives = {path: stamp for path in (*held, *changed) if (stamp := files.stamp(path))}
        self.changed |= {path: self.changed.get(path, 0) + gained for path, gained in changed.items()}

    def _holders(self, task: Task, read: Reading[Digested]) -> list[filing.Filed]:
        """The files with turns of this transcript. That of a project which is now excluded is left as it is."""
        ids = {item.turn.id for item in (*read.turns, *read.abandoned)}
        found = [filing.Filed.load(path) for path in dict.fromkeys([*task.earlier, *task.record.archives])]
        return [
            filed
            for filed in found
            if any(turn.id in ids or turn.time in read.times for turn in filed.turns)
            and not (filed.header and scope.matches(self._settings.exclude, [filed.header.root]))
        ]

    def _hidden(self, task: Task, placed: list[tuple[archive.Header, Turn]]) -> set[str]:
        """The ids of the turns that the forget list keeps out, whether it names their project or the session's."""
        record, hidden = task.record, set()
        for header, stretch in itertools.groupby(placed, lambda pair: pair[0]):
            turns = [turn for _, turn in stretch]
            both = dataclasses.replace(header, keys=[*header.keys, *task.header.keys])
            admitted, record.forgetting = self._forgotten.admit(turns, both, record.forgetting)
            hidden |= {turn.id for turn in turns} - {turn.id for turn in admitted}
        return hidden

    def _drop_undone_subagents(self, parent: Record) -> None:
        for record in self._planner.records.values():
            if record.agent and parent is self._planner.parents.get(record.session) and _was_undone(record, parent):
                for path in record.archives:
                    files.remove(path)
                    self.changed[path] = 0


def _undone(read: Reading[Digested], gone: set[str]) -> list[tuple[str, str]]:
    """The spans of time from a rewound turn to the next that stands."""
    if not gone:
        return []
    turns: list[Turn] = sorted((item.turn for item in (*read.turns, *read.abandoned)), key=lambda turn: turn.time)
    starts = [next(run) for _, run in itertools.groupby(turns, lambda turn: turn.id in gone)]
    return [(first.time, after.time) for first, after in itertools.pairwise(starts) if first.id in gone]


def _was_undone(subagent: Record, parent: Record) -> bool:
    return any(start <= subagent.began < end for start, end in parent.undone)
