"""The three hooks that hand their event to a worker. Only the critic's may wait for it, if the user chose that."""

from __future__ import annotations

import os

from subconscious import log
from subconscious.events import dispatch, worker
from subconscious.records import Answer
from subconscious.store import sessions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.records import Event
    from subconscious.settings import Settings
    from subconscious.store.projects import Project


def generate(event: Event, settings: Settings, project: Project) -> None:
    """After each reply, have it archived. With a model, have a note written if the prompt set none off."""
    if settings.has_model:
        event.number = sessions.Prompts.read(event.session).count  # The next prompt may come before the worker looks.
    worker.start(worker.after_reply, event)


def critic(event: Event, settings: Settings, project: Project) -> Answer | None:
    """After each reply, have the talk checked: at once if a flag may send it back, or else once it settles."""
    from subconscious.advice import pacing

    if not event.sent_back and pacing.sends_back(event, settings):
        return _send_back(event, settings, project)
    if pacing.critic_is_wanted(event, settings):
        worker.start(worker.criticise, event, busy=False)
    return None


def _send_back(event: Event, settings: Settings, project: Project) -> Answer | None:
    """Whatever the agent is told at its reply gives it one more turn."""
    from subconscious.advice import pacing
    from subconscious.recall import block

    done, running = os.pipe()
    worker.start(worker.criticise_now, event, keep=[running])
    if not dispatch.wait_for_worker(done, event, settings):
        log.write("critic", "the check took longer than wait_ms; a flag would come with the next prompt")
    flag = pacing.take_send_back(event, settings)
    if not flag:
        return None
    told, answer = block.Block(block.HOST_CAP, brief=True), Answer()
    told.add(flag.label, flag.text)
    answer.context, answer.lines = told.text(), [flag.chip]
    log.write("critic", "sent the reply back with a flag")
    log.activity("flag", places=project.places, at="reply", text=flag.message)
    return answer


def analyze(event: Event, settings: Settings, project: Project) -> None:
    """When a session ends, record that, and have it archived and analysed."""
    sessions.end(event.session)
    log.write("analyze", "the session has ended; archiving it" + (" for analysis" if settings.has_model else ""))
    worker.start(worker.after_end, event)
