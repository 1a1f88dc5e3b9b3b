"""When the model's live passes may run."""

from __future__ import annotations

import time

from subconscious import files, locks, log, state
from subconscious.records import Record, is_editing_tool, within
from subconscious.store import mailbox, projects, scope, sessions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.records import Event
    from subconscious.settings import Settings


class Run(Record):
    """A session's last generate run. It is in the cache, so that deleting that forces a fresh one."""

    def __init__(self, time: float = 0, conversation: str = "", number: int = 0) -> None:
        self.time = time
        self.conversation = conversation
        self.number = number  # of the prompt whose turn it was for


class Reviews(sessions.SessionRecord):
    """The critic's progress, rate limit and the points that it raised."""

    FILE = state.REVIEWS

    def __init__(self) -> None:
        self.checked = ""  # the id of the last turn that it read
        self.during = 0  # the number of the prompt in whose turn that was
        self.calls = 0  # that it made during that turn
        self.time = 0.0  # of the last flag
        self.prompts = 0  # how many there had been by then
        self.raised: list[list[list[str]]] = []

    def calls_during(self, prompt: int) -> int:
        return self.calls if prompt == self.during else 0


def may_send(event: Event, settings: Settings) -> bool:
    """Tell whether a model may see both the project where the session began and the one where the agent is now."""
    if settings.mode == "off" or not settings.has_model:
        return False
    if not (settings.exclude or settings.model.exclude):
        return True
    folders = {event.cwd, event.folder or event.cwd}
    return all(scope.may_use_model(settings, projects.identify(folder).places) for folder in folders)


def note_is_wanted(event: Event, settings: Settings) -> bool:
    if not settings.has_model:
        reason = "no model"
    elif not settings.generate.enabled:
        reason = "generate.enabled is false"
    elif not may_send(event, settings):
        reason = "the project is in model.exclude"
    else:
        return True
    log.write("generate", f"no note: {reason}")
    return False


def critic_is_wanted(event: Event, settings: Settings) -> bool:
    return settings.critic.enabled and may_send(event, settings)


def check_is_due(event: Event, settings: Settings) -> bool:
    """Note that the turn goes on, and tell whether this tool result should start a critic, which waits its delay."""
    if event.agent or not (event.command or is_editing_tool(event.tool)) or not critic_is_wanted(event, settings):
        return False
    with files.IfWritable():
        files.remove(state.REPLIED.path(event.session))
        return not locks.is_taken(state.CRITIC.path(event.session))
    return False


def sends_back(event: Event, settings: Settings) -> bool:
    """Tell whether this reply waits for the critic, whose flag then gives the agent one more turn."""
    if not settings.critic.send_back or event.headless or not critic_is_wanted(event, settings):
        return False
    last = files.read_json(state.SENT_BACK.path(event.session)).get("prompt")
    return last != sessions.Prompts.read(event.session).count


def take_send_back(event: Event, settings: Settings) -> mailbox.Flag | None:
    """Take the waiting flag, if there is one, and record that this prompt has had its one more turn."""
    flag = mailbox.Mailbox(settings, mailbox.address(event.cwd, event.session)).take(mailbox.Flag)
    if flag:
        files.write_json(state.SENT_BACK.path(event.session), {"prompt": sessions.Prompts.read(event.session).count})
    return flag


def last_run(event: Event, settings: Settings) -> Run:
    return Run.of(files.read_json(_run_file(event, settings)))


def record_run(event: Event, settings: Settings, conversation: str) -> None:
    files.write_json(_run_file(event, settings), Run(time.time(), conversation, event.number))
    if settings.mode == "first":
        files.write(state.NOTED.path(event.session), "")


def turn_has_run(event: Event, settings: Settings) -> str:
    """Give the reason if this turn has paid for a run. A reply's worker may start after the next prompt's."""
    return "this turn has had its run" if 0 < event.number <= last_run(event, settings).number else ""


def too_soon(event: Event, settings: Settings) -> str:
    if settings.mode == "first" and files.stamp(state.NOTED.path(event.session)):
        return "mode = first, and this session has had its note"
    recent = within(last_run(event, settings).time, settings.cooldown_ms / 1000)
    return "cooldown_ms has not passed" if recent else ""


def _run_file(event: Event, settings: Settings) -> str:
    known = sessions.Prompts.read(event.session).mailbox  # Working it out would load hashlib on every prompt.
    return mailbox.Mailbox(settings, known or mailbox.address(event.cwd, event.session)).path("run.json")
