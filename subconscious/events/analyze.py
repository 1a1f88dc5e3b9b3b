"""When a session ends: record that, and leave the rest to a worker."""

from __future__ import annotations

from subconscious import log
from subconscious.events import worker
from subconscious.store import sessions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.records import Event
    from subconscious.settings import Settings
    from subconscious.store.projects import Project


def on_event(event: Event, settings: Settings, project: Project) -> None:
    sessions.end(event.session)
    log.write("analyze", "the session has ended; archiving it" + (" for analysis" if settings.has_model else ""))
    worker.start(worker.after_end, event)
