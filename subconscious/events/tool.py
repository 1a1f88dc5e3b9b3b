"""After each tool call: the fix that worked before, a triggered memory, a note or flag that has become ready.

Nearly every call gets nothing, so what only a delivery needs is imported once there is something to deliver.
"""

from __future__ import annotations

import os

from subconscious import files, locks
from subconscious.fixes import lookup
from subconscious.index import layout
from subconscious.records import is_editing_tool
from subconscious.shell import commandline
from subconscious.store import scope, sessions
from subconscious.triggers import firing, matching

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.events.delivery import Delivery
    from subconscious.fixes.casebook import Episode
    from subconscious.fixes.choice import Fix
    from subconscious.records import Answer, Event
    from subconscious.settings import Settings
    from subconscious.store.mailbox import Mailbox
    from subconscious.store.projects import Project

_MOST_MEMORIES = 2


def on_event(event: Event, settings: Settings, project: Project) -> Answer | None:
    if settings.has_model:
        _start_critic(event, settings)
    folders = layout.folders_of(settings, project)
    result = lookup.Result(event.command, event.output, event.failed, event.has_status)
    edited = _edited(event, project)
    action = matching.Action(event.command, edited, result.lines, event.failed)
    fired = firing.fired(folders, action.weight, action.words)
    fix = lookup.look_up(folders, result, lambda episode: _is_news(episode, event, settings, project))
    # Mail and the rules that are left are for the main agent alone.
    so_far = sessions.Prompts() if event.agent else sessions.Prompts.read(event.session)
    box = _mailbox(so_far.mailbox, settings, project)
    has_rules = bool(_rules_left(so_far)) and bool(edited or commandline.work(event.command))
    if not (fix or fired or box or has_rules):
        return None
    descriptor = locks.wait_for(sessions.AtWork.FILE.path(event.session))
    try:
        at_work, prompts = sessions.AtWork.read(event.session), sessions.Prompts.read(event.session)
        # What only the briefing said may come once more, now that it matters.
        briefed = set() if event.agent else set(prompts.briefed_ids)
        shown = set(at_work.shown.get(event.agent, []) if event.agent else prompts.shown) - briefed
        fix = fix if fix and fix.is_news(shown, briefed) else None
        memories = firing.news(fired, shown, folders, project.worktree, briefed)
        rules = _rules_left(prompts) if has_rules else []
        if not (fix or memories or box or rules):
            return None
        answer, told = _deliver(event, settings, project, prompts, fix, memories, rules, box)
        at_work.add(told, event.agent, prompts.compacted)
        at_work.gave_rules |= bool(rules)
        with files.IfWritable():
            at_work.overwrite(descriptor)
        return answer
    finally:
        os.close(descriptor)


def _rules_left(prompts: sessions.Prompts) -> list[str]:
    """The preferences for which the briefing had no room, until they have come with the first piece of work."""
    shown = set(prompts.shown)
    return [name for name in prompts.rules_left if name not in shown]


def _start_critic(event: Event, settings: Settings) -> None:
    """Have a long turn checked while it lasts. The flag comes with a later result."""
    from subconscious.advice import pacing

    if pacing.check_is_due(event, settings):
        from subconscious.events import worker

        worker.start(worker.criticise, event, busy=False)


def _edited(event: Event, project: Project) -> list[str]:
    """The files that the call changed, from the project's top, which the host may know by a link."""
    if not is_editing_tool(event.tool):
        return []
    paths = [os.path.join(event.cwd, os.path.expanduser(path)) for path in event.paths]
    real = [os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path)) for path in paths]
    return [path.removeprefix(project.worktree + "/") for path in real]


def _is_news(episode: Episode, event: Event, settings: Settings, project: Project) -> bool:
    """Not if the agent lived through it and still has it in its context."""
    if not scope.Scope(settings, project).allows(episode.project_keys, episode.places):
        return False
    if episode.session != event.session:
        return bool(event.agent) or episode.time > sessions.inherited(event.session).get(episode.session, "")
    return episode.agent != event.agent or episode.time < sessions.Prompts.read(event.session).compacted


def _mailbox(address: str, settings: Settings, project: Project) -> Mailbox | None:
    """Only if something waits in it."""
    if not address or not scope.may_use_model(settings, project.places):
        return None
    from subconscious.store.mailbox import Mailbox

    box = Mailbox(settings, address)
    return box if box.has_mail() else None


def _deliver(
    event: Event,
    settings: Settings,
    project: Project,
    prompts: sessions.Prompts,
    fix: Fix | None,
    memories: list[str],
    rules: list[str],
    box: Mailbox | None,
) -> tuple[Answer, list[str]]:
    """Also returns the ids that the agent now has."""
    from subconscious import log
    from subconscious.events.delivery import Delivery
    from subconscious.recall.block import Line

    delivery, before = Delivery(event, settings, project, prompts), len(prompts.shown)
    if box:
        delivery.add_mail(box)
    if fix:
        delivery.add_lines([Line("fix", fix.id, fix.label, fix.text, fix.cure, fix.shown_as)])
    if memories or rules:
        _add_memories(delivery, memories, rules, settings, project)
    if delivery.ids or delivery.mail:
        log.write("tool", f"delivered {', '.join([*delivery.mail, *delivery.ids])}", ids=delivery.ids)
    return delivery.answer(), prompts.shown[before:]


def _add_memories(delivery: Delivery, fired: list[str], rules: list[str], settings: Settings, project: Project) -> None:
    from subconscious.index.reader import Reader  # A fix alone needs no index.
    from subconscious.recall import triggered

    try:
        reader = Reader(settings, scope.Scope(settings, project))
        if fired:
            delivery.add_lines(triggered.lines(fired, reader, _MOST_MEMORIES))
        if rules:
            delivery.add_rules(triggered.lines(rules, reader, len(rules)))
    except layout.Unusable:
        pass  # Recall at a prompt meets the same damage, and has it mended.
