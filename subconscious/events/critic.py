"""After each reply: have the talk checked against memory, once it settles."""

from __future__ import annotations

from subconscious.advice import pacing
from subconscious.events import worker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.records import Event
    from subconscious.settings import Settings
    from subconscious.store.projects import Project


def on_event(event: Event, settings: Settings, project: Project) -> None:
    if pacing.critic_is_wanted(event, settings):
        worker.start(worker.criticise, event, busy=False)
