"""When a session or a subagent starts, or a session is compacted: brief the agent, and catch up in the background."""

from __future__ import annotations

import time

from subconscious import files, hosts, log, state
from subconscious.briefing import handover, materials
from subconscious.events import unfinished, worker
from subconscious.index import layout
from subconscious.records import Answer, count, timestamp, within
from subconscious.store import mailbox, notices, projects, sessions, staging

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.records import Event
    from subconscious.settings import Settings
    from subconscious.store.projects import Project


def on_event(event: Event, settings: Settings, project: Project) -> Answer | None:
    if event.name == "PreCompact":  # The summary takes a while, in which the turns so far get into the briefing.
        worker.start(worker.catch_up, event)
        return None
    if event.agent and not event.source:
        return _for_subagent(event, settings, project)

    prompts, answer = sessions.Prompts.read(event.session), Answer()
    if event.source == "compact":
        prompts.compacted, prompts.expect_boundary = event.kept_from or timestamp(), True
        prompts.shown, prompts.briefed_ids, prompts.rules_left = [], [], []
    prompts.forked = event.source == "fork"
    if settings.has_model:
        prompts.mailbox = mailbox.address(event.cwd, event.session)
    if event.source != "compact":
        unfinished.note_start(event, project)
        unfinished.take_in(event, settings, project)
    briefing = _handover(event, settings, project)
    _offer_merge(briefing, answer, event.headless)
    _fill(briefing, event, settings, project, prompts)
    answer.context = briefing.page.text()
    prompts.shown += briefing.ids
    prompts.briefed_ids += briefing.ids
    prompts.rules_left = briefing.rules_left() or prompts.rules_left
    prompts.given = dict.fromkeys([*briefing.sessions, *prompts.rules_left], timestamp()) | prompts.given
    if hosts.get(event.host).BRIEFS_WITH_PROMPT:
        prompts.briefed = len(answer.context) + 1
    prompts.save(event.session)

    if answer.context and not answer.lines and settings.announce:
        answer.lines.append("subconscious briefed the agent on this project (subconscious guidance)")
    notices.invite(settings)
    answer.lines += notices.take(event.headless)
    _log(event.source or "startup", briefing, project)
    worker.start(worker.catch_up, event)
    return answer


def _handover(event: Event, settings: Settings, project: Project) -> handover.Handover:
    try:
        found = materials.read(settings, project)
    except layout.Missing:
        found = materials.Materials()
    return handover.Handover(found, handover.size(settings))


def _fill(
    briefing: handover.Handover, event: Event, settings: Settings, project: Project, prompts: sessions.Prompts
) -> None:
    """A fork, or a session that we have seen before, still holds its briefing."""
    if event.source == "compact":
        briefing.after_compaction(materials.own_outline(settings, project, event.session))
    elif not prompts.forked and not (event.source == "resume" and prompts.count):
        briefing.at_start(event.session, project.worktree, projects.branch(project), project.folder)


def _for_subagent(event: Event, settings: Settings, project: Project) -> Answer:
    """What it is told doesn't count as told to its parent."""
    briefing, answer = _handover(event, settings, project), Answer()
    briefing.for_subagent()
    answer.context = briefing.page.text()
    if answer.context and settings.announce:
        answer.lines.append("subconscious gave the subagent your preferences and this project's traps")
    _log("subagent", briefing, project)
    return answer


def _log(occasion: str, briefing: handover.Handover, project: Project) -> None:
    size = len(briefing.page.text())
    log.write("start", f"{occasion}: briefing of {count(size, 'character')}")
    if size:
        log.activity("briefing", places=project.places, chars=size, ids=briefing.ids, occasion=occasion)


def _offer_merge(briefing: handover.Handover, answer: Answer, headless: bool) -> None:
    """A script's run only mentions it, and doesn't use up the day's offer, which nobody would have seen."""
    waiting, offered = staging.read().waiting, state.TOLD.path("merge-offer")
    last = files.read_json(offered)
    if waiting and not (within(last.get("time", 0), 86400) and (headless or last["seen"])):
        what = f"memories from {count(waiting, 'session')} await review"
        offer = "" if headless else " At a natural pause, offer once to run that."
        briefing.page.add_footer(f"New {what} with `subconscious merge`.{offer}")
        answer.lines.append(f"subconscious: {what} (subconscious merge)")
        with files.IfWritable():
            files.write_json(offered, {"time": time.time(), "seen": not headless})
