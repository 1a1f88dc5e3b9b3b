"""Copy what is new in the hosts' transcripts to the archive. The caller holds the store lock."""

import dataclasses
import functools
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from subconscious import files, hosts, log, parallel
from subconscious.capture import digest, ledger
from subconscious.hosts import transcript
from subconscious.records import Problem, Turn, count
from subconscious.redaction import redactor
from subconscious.redaction.cleaning import Span
from subconscious.redaction.echoes import Echoes
from subconscious.settings import Settings, folder
from subconscious.store import archive, projects, scope, sessions
from subconscious.store.forgotten import Forgotten

Progress = Callable[[str, int, int], None]
Record = dict[str, Any]
_AHEAD = 650_000_000  # What workers read while the scanner first compiles its rules. About a tenth of it is held.
_COMMIT_EVERY = 200
_LONGEST_PATH = 4096


@dataclass
class _Task:
    path: str
    stamp: files.Stamp
    record: Record
    header: archive.Header
    cursor: transcript.Cursor
    skipped: bool

    @property
    def size(self) -> int:
        return max(0, self.stamp.size - self.cursor.offset)


@dataclass
class _Result:
    reading: transcript.Reading[digest.Digested]
    from_start: bool
    echoes: Echoes
    secrets: list[Span]


def capture(settings: Settings, forgotten: Forgotten, extra: Iterable[str], progress: Progress) -> int:
    """Returns the number of turns added. `extra` are transcripts that may lie outside the usual folders."""
    added = done = 0
    with ledger.opened() as book:
        tasks = _tasks(settings, book, forgotten, extra)
        sizes = [task.size for task in tasks]
        total = sum(sizes)
        with parallel.mapped(_read, tasks, sizes, _AHEAD) as readings:
            for number, (task, result) in enumerate(zip(tasks, readings, strict=True), 1):
                try:
                    if isinstance(result, OSError):
                        raise Problem(f"{task.path} can't be read ({result.strerror}).")
                    added += _store(task, result, book, forgotten, settings)
                except Problem as problem:
                    log.write("capture", f"skipped: {problem}")
                if number % _COMMIT_EVERY == 0:
                    book.commit()
                progress("Reading transcripts", done := done + task.size, total)
    return added


def unread(settings: Settings) -> list[str]:
    """Transcripts that have changed since they were last read."""
    with ledger.opened() as book:
        records = book.records()
    changed = [path for path in _transcripts(settings) if records.get(path, {}).get("stamp") != files.stamp(path)]
    return [path for path in changed if settings.mode != "off" and not records.get(path, {}).get("excluded")]


def _transcripts(settings: Settings) -> list[str]:
    roots = [host.transcripts_folder() for host in hosts.HOSTS.values()] + list(
        map(folder, settings.fff.transcripts_root)
    )
    return [path for root in roots for path in files.walk(root, (".jsonl",))]


def _tasks(settings: Settings, book: ledger.Ledger, forgotten: Forgotten, extra: Iterable[str]) -> list[_Task]:
    records, tasks = book.records(), []
    identify = functools.cache(projects.identify)
    starts = {r["session"]: r["folder"] for r in records.values() if "session" in r and not r["agent"]}
    changed = _changed([*_transcripts(settings), *filter(None, extra), *records], records, book)
    # Subagents come last: they belong where their session began, wherever they ran.
    for path, stamp, record in sorted(changed, key=lambda found: bool(found[2]["agent"])):
        session = record["session"]
        seen = sessions.Seen.read(session)
        record["folder"] = starts.setdefault(session, seen.cwd or record["folder"])
        project = identify(_usable(record["folder"]))
        if scope.matches(settings.exclude, project.places):
            book.save(path, {**record, "excluded": True})
            continue
        record.pop("excluded", None)
        headless = record["headless"] or seen.headless
        header = archive.header_for(session, record["host"], project, record["agent"], headless)
        grown = (
            _is_intact(record) and stamp.size > files.Stamp(record.get("stamp", "")).size
        )  # Otherwise it was rewritten.
        cursor = transcript.Cursor(**record.get("cursor", {})) if grown else transcript.Cursor()
        skipped = sessions.is_skipped(session) or session in forgotten.sessions
        tasks.append(_Task(path, stamp, record, header, cursor, skipped))
    # A fork copies its parent's turns, and the first session read keeps them.
    return sorted(tasks, key=lambda task: (not task.skipped, task.stamp.modified))


def _changed(
    paths: list[str], records: dict[str, Record], book: ledger.Ledger
) -> Iterator[tuple[str, files.Stamp, Record]]:
    """The path, stamp and record of each transcript that needs reading."""
    for path in dict.fromkeys(paths):
        record = records.get(path, {})
        try:
            if not (stamp := files.stamp(path)):
                book.drop(path)
                continue
            if record.get("stamp") == stamp and _is_intact(record):
                continue
            owner: Any = transcript.identify(path) if os.path.isfile(path) and not record.get("excluded") else record
        except OSError as error:
            log.write("capture", f"skipped {path}: {error.strerror}")
            continue
        if owner and "session" in owner and len(owner["session"] + owner["folder"]) <= _LONGEST_PATH:
            yield path, stamp, record if record.get("session") == owner["session"] else owner
            continue
        if not record and stamp.size:
            log.write("capture", f"skipped {path}: no row of it names a session of Claude Code or pi")
        book.save(path, {"stamp": stamp})


def _is_intact(record: Record) -> bool:
    """Whether the archive's file is as the last capture left it."""
    return "archive" not in record or files.stamp(record["archive"]) == record["archive_stamp"]


def _usable(path: str) -> str:
    """A relative folder, or one from Windows, must not be taken for part of the project that we are run in."""
    return os.path.join("/", re.sub(r"[\0\ud800-\udc7f\udd00-\udfff]", "?", path))


def _read(task: _Task) -> _Result | OSError:
    """The part that can run in a worker."""
    from_start = not task.cursor.offset
    echoes = Echoes.load(None if from_start else task.record.get("echoes"))
    digester = digest.Digester(task.stamp.modified, echoes, delegated=bool(task.header.agent))
    try:
        reading = transcript.read(task.path, hosts.get(task.header.host), task.cursor, digester)
    except OSError as error:
        return error
    if not reading:
        return _read(dataclasses.replace(task, cursor=transcript.Cursor()))
    reading.turns = digest.in_order(reading.turns)
    secrets = [] if task.skipped else redactor.recognise([item.turn.text for item in reading.turns])
    return _Result(reading, from_start, echoes, secrets)


def _store(task: _Task, result: _Result, book: ledger.Ledger, forgotten: Forgotten, settings: Settings) -> int:
    header, record, reading = task.header, task.record, result.reading
    if reading.unreadable:
        log.write("capture", f"left out {count(reading.unreadable, 'line')} of {task.path}: not JSON, or over 64 MB")
    turns = [item.turn for item in reading.turns]
    # A skipped session claims its turns too, so that a fork can't bring them in.
    copied = book.claim(header.session, header.root, turns)
    _note_shared(header.session, turns, copied)
    turns = [] if task.skipped else turns
    digest.finish(turns, settings, result.echoes, result.secrets)
    new = [t for t in turns if t.id not in copied and not forgotten.covers_turn(t, header)]
    dropped = book.release(header.session, header.root, [item.turn for item in reading.abandoned])
    target = record.get("archive") or archive.path_for(header)
    if not os.path.exists(target):
        if new:
            archive.write(target, header, new, durable=False)  # Until it is safely on disk, the transcript is.
    elif result.from_start:
        new = archive.mend(target, header, new, dropped)
    elif new:
        archive.append(target, new)
    record.update(stamp=task.stamp, cursor=dataclasses.asdict(reading.cursor), echoes=result.echoes.stored())
    book.save(task.path, {**record, "archive": target, "archive_stamp": files.stamp(target)})
    return len(new)


def _note_shared(session: str, turns: list[Turn], copied: dict[str, str]) -> None:
    """Turns copied by a fork are in this session's context too, so recall must not offer them."""
    if copied:
        sessions.inherit(session, {copied[turn.id]: turn.time for turn in turns if turn.id in copied})
