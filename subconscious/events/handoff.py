"""The three hooks that give no answer. Each only hands its event to a worker."""

from __future__ import annotations

from subconscious import log
from subconscious.events import worker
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


def critic(event: Event, settings: Settings, project: Project) -> None:
    """After each reply, have the talk checked against memory once it settles."""
    from subconscious.advice import pacing

    if pacing.critic_is_wanted(event, settings):
        worker.start(worker.criticise, event, busy=False)


def analyze(event: Event, settings: Settings, project: Project) -> None:
    """When a session ends, record that, and have it archived and analysed."""
    sessions.end(event.session)
    log.write("analyze", "the session has ended; archiving it" + (" for analysis" if settings.has_model else ""))
    worker.start(worker.after_end, event)
