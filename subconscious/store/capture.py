"""Copy what is new in the hosts' transcripts to the archive. The caller holds the store lock."""

import dataclasses
import functools
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from subconscious import files, hosts, log, parallel
from subconscious.hosts import transcript
from subconscious.records import Problem, Turn, count
from subconscious.settings import Settings, folder
from subconscious.store import archive, digest, ledger, project, scope, sessions
from subconscious.store.forgotten import Forgotten

Progress = Callable[[str, int, int], None]
_AHEAD = 400_000_000
_COMMIT_EVERY = 200


@dataclass
class _Task:
    path: str
    stamp: str
    record: dict[str, Any]
    header: archive.Header
    cursor: transcript.Cursor
    skipped: bool

    @property
    def size(self) -> int:
        return max(0, int(self.stamp.partition(":")[0]) - self.cursor.offset)


def capture(settings: Settings, forgotten: Forgotten, extra: Iterable[str], progress: Progress) -> int:
    """Returns the number of turns added. `extra` are transcripts that may lie outside the usual folders."""
    added = done = 0
    with ledger.opened() as book:
        tasks = _tasks(settings, book, forgotten, extra)
        sizes = [task.size for task in tasks]
        with parallel.mapped(_read, tasks, sizes, _AHEAD) as readings:
            for number, (task, result) in enumerate(zip(tasks, readings, strict=True), 1):
                try:
                    if isinstance(result, OSError):
                        raise Problem(f"{task.path} can't be read ({result.strerror}).")
                    added += _store(task, *result, book, forgotten, settings)
                except Problem as problem:
                    log.write("capture", f"skipped: {problem}")
                if number % _COMMIT_EVERY == 0:
                    book.commit()
                progress("Reading transcripts", done := done + task.size, sum(sizes))
    return added


def unread(settings: Settings) -> list[str]:
    """Transcripts that have changed since they were last read."""
    with ledger.opened() as book:
        records = book.records()
    changed = [path for path in _transcripts(settings) if records.get(path, {}).get("stamp") != files.stamp(path)]
    return [path for path in changed if settings.mode != "off" and not records.get(path, {}).get("excluded")]


def _transcripts(settings: Settings) -> list[str]:
    roots = [host.transcripts_folder() for host in hosts.every()] + list(map(folder, settings.fff.transcripts_root))
    return [path for root in roots for path in files.walk(root, (".jsonl",))]


def _tasks(settings: Settings, book: ledger.Ledger, forgotten: Forgotten, extra: Iterable[str]) -> list[_Task]:
    records, tasks = book.records(), []
    identify = functools.cache(project.identify)
    starts = {r["session"]: r["folder"] for r in records.values() if "session" in r and not r["agent"]}
    for path in dict.fromkeys([*_transcripts(settings), *filter(None, extra), *records]):
        record = records.get(path, {})
        try:
            if not (stamp := files.stamp(path)):
                book.drop(path)
                continue
            intact = "archive" not in record or files.stamp(record["archive"]) == record["archive_stamp"]
            if record.get("stamp") == stamp and intact:
                continue
            owner = transcript.identify(path) if os.path.isfile(path) and not record.get("excluded") else record
        except OSError as error:
            log.write("capture", f"skipped {path}: {error.strerror}")
            continue
        if not owner or "session" not in owner:
            book.save(path, {"stamp": stamp})
            continue
        session = owner["session"]
        record = record if record.get("session") == session else owner
        seen = sessions.read(session, "seen")
        record["folder"] = starts.setdefault(session, seen.get("cwd") or record["folder"])
        place = identify(record["folder"].replace("\0", ""))
        headless = record["headless"] or bool(seen.get("headless"))
        header = archive.header_for(session, record["host"], place, record["agent"], headless)
        if scope.matches(settings.exclude, place.places):
            book.save(path, {**record, "excluded": True})
            continue
        record.pop("excluded", None)
        cursor = transcript.Cursor(**record.get("cursor", {})) if intact else transcript.Cursor()
        skipped = sessions.is_skipped(session) or session in forgotten.sessions
        tasks.append(_Task(path, stamp, record, header, cursor, skipped))
    # A fork copies its parent's turns, and the first session read keeps them.
    return sorted(tasks, key=lambda task: (not task.skipped, int(task.stamp.partition(":")[2])))


def _read(task: _Task) -> tuple[transcript.Reading, list[str]] | OSError:
    digester = digest.Digester(task.record.get("commands", []), int(task.stamp.partition(":")[2]) / 1e9)
    try:
        reading = transcript.read(task.path, hosts.get(task.header.host), task.cursor, digester)
    except OSError as error:
        return error
    return reading, list(digester.commands)[-20:]


def _store(
    task: _Task,
    reading: transcript.Reading,
    commands: list[str],
    book: ledger.Ledger,
    forgotten: Forgotten,
    settings: Settings,
) -> int:
    header, record = task.header, task.record
    if reading.unreadable:
        log.write("capture", f"left out {count(reading.unreadable, 'line')} of {task.path}: not JSON, or over 64 MB")
    # A skipped session claims its turns too, so that a fork can't bring them in.
    copied = book.claim(header.session, header.root, reading.turns)
    _note_shared(header.session, reading.turns, copied)
    new = [] if task.skipped else list({turn.id: turn for turn in reading.turns if turn.id not in copied}.values())
    new = [turn for turn in digest.finish(new, settings) if not forgotten.covers_turn(turn, header)]
    target = record.get("archive") or archive.path_for(header)
    if not os.path.exists(target):
        if new:
            archive.write(target, header, new, durable=False)  # Until it is safely on disk, the transcript is.
    elif reading.from_start:
        new = _merge(target, header, new, reading.abandoned)
    elif new:
        archive.append(target, new)
    record.update(stamp=task.stamp, cursor=dataclasses.asdict(reading.cursor), commands=commands)
    book.save(task.path, {**record, "archive": target, "archive_stamp": files.stamp(target)})
    return len(new)


def _merge(target: str, header: archive.Header, turns: list[Turn], abandoned: list[Turn]) -> list[Turn]:
    """After a full reading. What a rewritten or truncated transcript no longer holds stays archived."""
    try:
        header, old = archive.read(target)
    except archive.NoHeader:
        old = []
    known, dropped = {turn.id: turn.text for turn in old}, {turn.id for turn in abandoned}
    merged = {turn.id: turn for turn in old if turn.id not in dropped} | {turn.id: turn for turn in turns}
    if {key: turn.text for key, turn in merged.items()} != known:
        archive.write(target, header, list(merged.values()))
    return [turn for turn in turns if turn.id not in known]


def _note_shared(session: str, turns: list[Turn], copied: dict[str, str]) -> None:
    """Turns copied by a fork are in this session's context too, so recall must not offer them."""
    if copied:
        shared = sessions.read(session, "inherited")
        sessions.write(session, "inherited", shared | {copied[t.id]: t.time for t in turns if t.id in copied})
