"""When the model's live passes may run."""

from __future__ import annotations

import time

from subconscious import files, state
from subconscious.records import Record, within
from subconscious.store import mailbox, scope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.records import Event
    from subconscious.settings import Settings
    from subconscious.store.projects import Project


class Run(Record):
    """A session's last generate run. It is in the cache, so that deleting that forces a fresh one."""

    def __init__(self, time: float = 0, conversation: str = "") -> None:
        self.time = time
        self.conversation = conversation


def critic_is_wanted(settings: Settings, project: Project) -> bool:
    return settings.critic.enabled and settings.mode != "off" and scope.may_use_model(settings, project.places)


def last_run(event: Event, settings: Settings) -> Run:
    return Run.of(files.read_json(_run_file(event, settings)))


def record_run(event: Event, settings: Settings, conversation: str) -> None:
    files.write_json(_run_file(event, settings), Run(time.time(), conversation))
    if settings.mode == "first":
        files.write(state.NOTED.path(event.session), "")


def too_soon(event: Event, settings: Settings) -> str:
    if settings.mode == "first" and files.stamp(state.NOTED.path(event.session)):
        return "mode = first, and this session has had its note"
    recent = within(last_run(event, settings).time, settings.cooldown_ms / 1000)
    return "cooldown_ms has not passed" if recent else ""


def _run_file(event: Event, settings: Settings) -> str:
    return mailbox.Mailbox(settings, mailbox.address(event.cwd, event.session)).path("run.json")
