"""After each reply: archive it, and with a model, write a note if the prompt set none off."""

from __future__ import annotations

from subconscious.events import worker
from subconscious.store import sessions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.records import Event
    from subconscious.settings import Settings
    from subconscious.store.projects import Project


def on_event(event: Event, settings: Settings, project: Project) -> None:
    if settings.has_model:
        event.number = sessions.Prompts.read(event.session).count  # The next prompt may come before the worker looks.
    worker.start(worker.after_reply, event)
