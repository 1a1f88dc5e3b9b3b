"""Bring the store up to date: erase what is forgotten, capture, and then derive the index, fixes and briefing."""

import os
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

import msgspec

from subconscious import derive, files, locks, log, state
from subconscious.capture import ledger, pending, transcripts
from subconscious.forget import forgotten
from subconscious.index import layout, writer
from subconscious.index.loading import Loader
from subconscious.records import Problem, count, within
from subconscious.settings import Settings
from subconscious.store import mailbox, sessions

_LONG_HISTORY = 3000  # transcripts
_SURVEY_GAP_S = 1800


class Done(msgspec.Struct):
    turns: int
    sources: int
    problems: list[str]
    transcripts: int  # that were looked at


def quietly(stage: str, done: int, total: int) -> None:
    pass


def run(
    settings: Settings,
    extra: Iterable[str] = (),
    progress: transcripts.Progress = quietly,
    *,
    rebuild: bool = False,
    with_capture: bool = True,
    only: bool = False,
    wait_s: float | None = None,
) -> Done:
    """`extra` are transcripts that may lie outside the usual folders. With `only`, no other session is looked at."""
    with _explained(), locks.Held(state.STORE, wait_s):
        started, hidden = time.monotonic(), forgotten.load()
        if hidden.entries or os.path.exists(state.FORGETS_APPLIED.path()):  # Otherwise `forget` has never run.
            from subconscious.forget import erase

            erase.apply_new(settings, hidden, with_strays=not only)
        got = _capture(settings, hidden, extra, progress, only) if with_capture else transcripts.Captured()
        update = reindex(settings, hidden, progress, among=got.changed, rebuild=None if rebuild else ())
    changes = f"archived {count(got.turns, 'turn')}, indexed {count(update.changed, 'file')}"
    outcome = changes if got.turns or update.changed else "nothing new"
    log.write("index", f"{outcome} ({time.monotonic() - started:.1f} s)")
    return Done(got.turns, update.changed, got.problems + update.problems, got.looked_at)


def catch_up(settings: Settings, transcript: str, *, rebuild: bool = False) -> None:
    """Take in what the hooks missed. A long history is gone through only now and then: that grows with its length."""
    surveyed = files.stamp(state.SURVEYED.path()).modified
    if within(surveyed, _SURVEY_GAP_S) and not rebuild:
        run(settings, [transcript, *pending.changed_beside(transcript, surveyed)], only=True)
        with _explained(), locks.Held(state.STORE):
            if damaged := writer.damaged(settings):
                reindex(settings, forgotten.load(), among=(), rebuild=damaged)
        return
    started = time.time()
    done = run(settings, [transcript], rebuild=rebuild)
    _tidy(settings)
    if done.transcripts > _LONG_HISTORY:
        files.write(state.SURVEYED.path(), "")
        os.utime(state.SURVEYED.path(), (started, started))


def reindex(
    settings: Settings,
    hidden: forgotten.Forgotten,
    progress: transcripts.Progress = quietly,
    *,
    among: Collection[str] | None = None,
    rebuild: Collection[str] | None = (),
    clean: Collection[str] = (),
) -> writer.Update:
    """The caller holds the store lock. `among` are the only archive files that may have changed, and `rebuild` the
    shards to make anew; None means all. `clean` are memory files that we have just redacted and saved.
    """

    def update(among: Collection[str] | None, rebuild: Collection[str] | None) -> writer.Update:
        return derive.update(Loader(settings, hidden, clean), progress, among, rebuild)

    try:
        done = update(among, rebuild)
    except (layout.Unusable, FileNotFoundError):
        log.write("index", "the index was deleted or damaged during an update; rebuilding it")
        layout.discard(layout.folder(settings))
        try:
            done = update(None, ())
        except layout.Unusable as error:  # How tantivy and SQLite report a full disk, among other things.
            advice = "Nothing is lost. Check the disk's free space, then run `subconscious index`."
            raise Problem(f"The index in {settings.cache_dir} can't be written ({error.__cause__}). {advice}") from None
    if done.holding_forgotten:  # A sync brought them back.
        from subconscious.forget import erase

        erase.scrub(done.holding_forgotten, hidden)
        update(None, ())
    return done


def _capture(
    settings: Settings, hidden: forgotten.Forgotten, extra: Iterable[str], progress: transcripts.Progress, only: bool
) -> transcripts.Captured:
    if settings.mode == "off":
        return transcripts.Captured()
    try:
        return transcripts.capture(settings, hidden, extra, progress, only=only)
    except ledger.Damaged as problem:  # It has been reset, so everything is read again.
        log.write("capture", str(problem))
        return transcripts.capture(settings, hidden, extra, progress)


@contextmanager
def _explained() -> Iterator[None]:
    """A failed write, unlike a failed open, names no file."""
    try:
        yield
    except OSError as error:
        advice = "Nothing is lost. Check the disk's free space and permissions, then run `subconscious index`."
        raise Problem(f"{error.filename or files.home()} can't be updated ({error.strerror}). {advice}") from None


def _tidy(settings: Settings) -> None:
    """Keep what only the hooks use from piling up."""
    from subconscious.forget import strays

    mailbox.sweep(settings)
    with locks.Held(state.STORE):
        layout.discard_others(settings)
    sessions.prune()
    for path in strays.leftovers():
        if os.path.exists(path) and not within(os.path.getmtime(path), 3600):
            files.remove(path)
