"""Copy what is new in the hosts' transcripts to the archive. The caller holds the store lock."""

import os
from collections.abc import Callable, Iterable

import msgspec

from subconscious import files, log, parallel
from subconscious.capture import digest, ledger, pending, upgrade
from subconscious.capture.archiving import Archiver
from subconscious.forget.forgotten import Forgotten
from subconscious.records import Problem, count
from subconscious.settings import Settings

Progress = Callable[[str, int, int], None]
_AHEAD = 650_000_000  # What workers read while the scanner first compiles its rules. About a tenth of it is held.
_COMMIT_EVERY = 2000
_MOST_NAMED = 10


class Captured(msgspec.Struct):
    turns: int = 0
    changed: list[str] | None = None  # the archive files that may have changed; None for all
    problems: list[str] = []
    looked_at: int = 0


def capture(
    settings: Settings, forgotten: Forgotten, given: Iterable[str], progress: Progress, *, only: bool = False
) -> Captured:
    """`given` are transcripts that may lie outside the usual folders. With `only`, no other session is looked at."""
    with ledger.opened() as book:
        is_first = book.version() < ledger.READER  # Then the whole history is gone through.
        if is_first:
            upgrade.run(book, settings, forgotten)
        only = only and not is_first
        planner = pending.Planner(settings, book, forgotten, list(given), only)
        archiver = Archiver(settings, book, forgotten, planner)
        tasks = planner.tasks()
        problems = _run(tasks, archiver, book, progress)
        problems += _run(planner.overtaken(tasks), archiver, book, progress) + planner.unreadable
        if is_first:
            book.settle()
    problems += [record.problem for record in planner.records.values() if record.problem]
    filed = (path for record in planner.records.values() for path in record.archives)  # An update may have been killed.
    changed = list({*archiver.changed, *filed}) if only else None
    return Captured(sum(archiver.changed.values()), changed, _shortened(problems), len(planner.records))


def unread(settings: Settings) -> list[str]:
    """List the transcripts that have changed since they were last read."""
    with ledger.opened() as book:
        records = book.records()
    paths = pending.everywhere(settings) if settings.mode != "off" else []
    stamps = {path: stamp for path in paths if (stamp := files.stamp(path))}
    excluded = {path for path, record in records.items() if record.folder in record.withheld}
    read = {path for path, record in records.items() if record.stamp == stamps.get(path)}
    return [path for path in stamps if path not in read and path not in excluded]


def problems() -> list[str]:
    """Say of each file that was taken for a transcript, and is not read, why not."""
    with ledger.opened() as book:
        return [record.problem for path, record in book.records().items() if record.problem and os.path.exists(path)]


def _run(tasks: list[pending.Task], archiver: Archiver, book: ledger.Ledger, progress: Progress) -> list[str]:
    sizes, problems = [task.size for task in tasks], []
    done, total = 0, sum(sizes)
    with parallel.mapped(digest.read, tasks, sizes, _AHEAD) as results:
        for number, (task, result) in enumerate(zip(tasks, results, strict=True), 1):
            try:
                archiver.store(task, result)
            except Problem as problem:
                problems.append(str(problem))
                log.write("capture", f"skipped: {problem}")
            if number % _COMMIT_EVERY == 0:
                book.commit()
            done += task.size
            progress("Reading transcripts", done, total)
    return problems


def _shortened(problems: list[str]) -> list[str]:
    if len(problems) <= _MOST_NAMED + 1:
        return problems
    return [*problems[:_MOST_NAMED], f"{count(len(problems) - _MOST_NAMED, 'more transcript')} are not read."]
