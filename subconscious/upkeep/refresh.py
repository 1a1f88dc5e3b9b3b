"""Bring the archive and the index up to date with everything on disk."""

import os
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from subconscious import files, locks, log, state
from subconscious.capture import ledger, transcripts
from subconscious.index import damage, writer
from subconscious.index.damage import Unusable
from subconscious.records import Problem, count, within
from subconscious.settings import Settings
from subconscious.store import forgotten, mailbox, sessions
from subconscious.upkeep import erase


@dataclass
class Done:
    turns: int
    sources: int
    problems: list[str]


def quietly(stage: str, done: int, total: int) -> None:
    pass


def run(
    settings: Settings,
    extra: Iterable[str] = (),
    progress: transcripts.Progress = quietly,
    *,
    rebuild: bool = False,
    with_capture: bool = True,
    wait_s: float | None = None,
) -> Done:
    """Whoever gets the lock does all pending work, so those who waited for it usually find none."""
    with _explained(), locks.Held(state.STORE, wait_s):
        started, hidden, turns = time.monotonic(), forgotten.load(), 0
        sessions.move_old_skips()
        erase.apply_new(settings, hidden)
        if with_capture and settings.mode != "off":
            try:
                turns = transcripts.capture(settings, hidden, extra, progress)
            except ledger.Damaged as problem:
                log.write("capture", str(problem))
                turns = transcripts.capture(settings, hidden, extra, progress)
        update = reindex(settings, hidden, progress, rebuild=rebuild)
    changes = f"archived {count(turns, 'turn')}, indexed {count(update.changed, 'file')}"
    log.write("index", f"{changes if turns or update.changed else 'nothing new'} ({time.monotonic() - started:.1f} s)")
    return Done(turns, update.changed, update.problems)


def reindex(
    settings: Settings,
    hidden: forgotten.Forgotten,
    progress: transcripts.Progress = quietly,
    *,
    rebuild: bool = False,
    clean: Collection[str] = (),
) -> writer.Update:
    """The caller holds the store lock."""
    try:
        with damage.Watch():
            update = writer.update(settings, hidden, progress, rebuild=rebuild, clean=clean)
    except (Unusable, FileNotFoundError):
        log.write("index", "the index was deleted or damaged during an update; rebuilding it")
        update = writer.rebuild_or_explain(settings, hidden, progress)
    if update.holding_forgotten:  # A sync brought them back.
        erase.scrub(update.holding_forgotten, hidden)
        writer.update(settings, hidden, progress)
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
    with locks.Held(state.STORE):
        writer.discard_unused(settings)
    sessions.prune()
    for path in erase.leftovers():
        if os.path.exists(path) and not within(os.path.getmtime(path), 3600):
            files.remove(path)
