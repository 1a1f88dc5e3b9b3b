"""Bring the archive and the index up to date with everything on disk."""

import os
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from subconscious import files, log
from subconscious.passes import erase
from subconscious.recall import index, indexer
from subconscious.records import Problem, count, within
from subconscious.settings import Settings
from subconscious.store import capture, forgotten, ledger, locks, mailbox, sessions

LOCK_WAIT_S = 600


@dataclass
class Done:
    turns: int
    sources: int
    problems: list[str]


def quietly(stage: str, done: int, total: int) -> None:
    pass


def run(
    settings: Settings,
    transcripts: Iterable[str] = (),
    progress: capture.Progress = quietly,
    *,
    rebuild: bool = False,
    with_capture: bool = True,
    wait_s: float = LOCK_WAIT_S,
) -> Done:
    """Whoever gets the lock does all pending work, so those who waited for it usually find none."""
    with _explained(), locks.locked(locks.STORE, wait_s):
        started, hidden, turns = time.monotonic(), forgotten.load(), 0
        erase.apply_new(settings, hidden)
        if with_capture and settings.mode != "off":
            try:
                turns = capture.capture(settings, hidden, transcripts, progress)
            except ledger.Damaged as problem:
                log.write("capture", str(problem))
                turns = capture.capture(settings, hidden, transcripts, progress)
        update = reindex(settings, hidden, progress, rebuild=rebuild)
    changes = f"archived {count(turns, 'turn')}, indexed {count(update.changed, 'file')}"
    log.write("index", f"{changes if turns or update.changed else 'nothing new'} ({time.monotonic() - started:.1f} s)")
    return Done(turns, update.changed, update.problems)


def reindex(
    settings: Settings,
    hidden: forgotten.Forgotten,
    progress: capture.Progress = quietly,
    *,
    rebuild: bool = False,
    clean: Collection[str] = (),
) -> indexer.Update:
    """The caller holds the store lock."""
    try:
        update = indexer.update(settings, hidden, progress, rebuild=rebuild, clean=clean)
    except BaseException as error:
        if not (isinstance(error, FileNotFoundError | ValueError) or index.is_damage(error)):
            raise
        log.write("index", "the index was deleted or damaged during an update; rebuilding it")
        update = indexer.rebuild_or_explain(settings, hidden, progress)
    if update.holding_forgotten:  # A sync brought them back.
        erase.scrub(update.holding_forgotten, hidden)
        indexer.update(settings, hidden, progress)
    return update


@contextmanager
def _explained() -> Iterator[None]:
    """A failed write, unlike a failed open, names no file."""
    try:
        yield
    except OSError as error:
        advice = "Nothing is lost. Check the disk's free space and permissions, then run `subconscious index`."
        raise Problem(f"{error.filename or files.home()} can't be updated ({error.strerror}). {advice}") from None


def tidy(settings: Settings) -> None:
    """Keep what only the hooks use from piling up."""
    mailbox.sweep(settings)
    with locks.locked(locks.STORE, LOCK_WAIT_S):
        indexer.discard_unused(settings)
    sessions.prune()
    for path in erase.leftovers():
        if os.path.exists(path) and not within(os.path.getmtime(path), 3600):
            files.remove(path)
