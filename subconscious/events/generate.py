"""After each reply: archive it, and with a model, write the note for the next prompt."""

from __future__ import annotations

from subconscious.events import worker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.records import Event
    from subconscious.settings import Settings
    from subconscious.store.projects import Project


def on_event(event: Event, settings: Settings, project: Project) -> None:
    worker.start(worker.after_reply, event)
