"""The work that hooks leave to a detached process.

Hooks import this module to start a job, and the critic may wait in it for minutes, so each job does its own imports.
"""

from __future__ import annotations

import os
import sys

from subconscious import background, files, hosts, log
from subconscious.index import layout
from subconscious.records import Event
from subconscious.store import version

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from subconscious.settings import Settings

    Job = Callable[[Event, Settings], None]


def start(job: Job, event: Event, *, keep: Sequence[int] = (), busy: bool = True) -> None:
    with files.IfWritable():  # The hook still has its answer to give.
        background.start(__name__, job.__name__, given=files.to_json(event).encode(), keep=keep, busy=busy)


def mending(problem: layout.Unusable) -> Job:
    return catch_up if isinstance(problem, layout.Missing) else rebuild


def catch_up(event: Event, settings: Settings, *, rebuild: bool = False) -> None:
    """Do all that was missed while no session ran."""
    from subconscious import refresh
    from subconscious.analysis import queue

    os.nice(5)
    refresh.catch_up(settings, event.transcript, rebuild=rebuild)
    queue.catch_up(settings)


def rebuild(event: Event, settings: Settings) -> None:
    catch_up(event, settings, rebuild=True)


def after_reply(event: Event, settings: Settings) -> None:
    """A host that waits for the model gets a fresher note with its next prompt."""
    from subconscious import refresh
    from subconscious.advice import pacing
    from subconscious.analysis import queue
    from subconscious.hosts import tail

    tail.wait_for_reply(hosts.get(event.host), event.transcript, event.reply)
    refresh.run(settings, [event.transcript], only=True)
    if event.only_archive:
        return
    queue.catch_up(settings)
    if event.host not in settings.wait_for_model and pacing.note_is_wanted(event, settings):
        from subconscious.advice import note

        note.after_reply(event, settings)


def at_prompt(event: Event, settings: Settings) -> None:
    from subconscious.advice import note

    note.at_prompt(event, settings)


def criticise(event: Event, settings: Settings) -> None:
    from subconscious.advice import settling

    settling.review_when_settled(event, settings)


def criticise_now(event: Event, settings: Settings) -> None:
    from subconscious.advice import settling

    settling.review_reply(event, settings)


def after_end(event: Event, settings: Settings) -> None:
    from subconscious.analysis import queue

    os.nice(5)
    queue.after_end(event.session, settings)


def _run(settings: Settings) -> None:
    import json

    jobs: tuple[Job, ...] = (catch_up, rebuild, after_reply, at_prompt, criticise, criticise_now, after_end)
    job = next(job for job in jobs if job.__name__ == sys.argv[1])
    event = Event.of(json.loads(sys.stdin.buffer.read() or b"{}"))
    log.configure(settings, event.session)
    version.check()
    job(event, settings)


if __name__ == "__main__":
    background.serve(sys.argv[1], _run)
