"""When a session starts or is compacted: brief the agent, and catch up in the background."""

from __future__ import annotations

import os
import time

from subconscious import files, hosts, log, state
from subconscious.events import worker
from subconscious.index.damage import Unusable
from subconscious.index.reader import Reader
from subconscious.recall import block, briefing
from subconscious.records import Answer, count, timestamp, within
from subconscious.store import mailbox, notices, scope, sessions, staging

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.records import Event
    from subconscious.settings import Settings
    from subconscious.store.projects import Project


def on_event(event: Event, settings: Settings, project: Project) -> Answer:
    prompts, answer = sessions.Prompts.read(event.session), Answer()
    job: worker.Job = worker.catch_up
    if event.source == "compact":
        prompts.compacted, prompts.shown, prompts.expect_boundary = event.kept_from or timestamp(), [], True
    prompts.forked = event.source == "fork"
    if settings.has_model:
        prompts.mailbox = mailbox.address(event.cwd, event.session)
    out = block.Block(min(briefing.MAX_CHARS, settings.max_chars))
    _offer_merge(out, answer, event.headless)
    still_briefed = prompts.forked or (event.source == "resume" and prompts.count)
    if not still_briefed:
        try:
            prompts.shown += briefing.add(out, Reader(settings, scope.Scope(settings, project)), event.session)
        except Unusable as problem:
            job = worker.mending(problem)
    answer.context = out.text()
    if hosts.get(event.host).BRIEFS_WITH_PROMPT:
        prompts.briefed = len(answer.context) + 1
    if answer.context and not answer.lines and settings.announce:
        answer.lines.append("subconscious briefed the agent on this project (subconscious guidance)")
    _mention_key(settings)
    answer.lines += notices.take()
    prompts.save(event.session)
    size = count(len(answer.context), "character")
    log.write("start", f"{event.source or 'startup'}: briefing of {size}; catching up")
    worker.start(job, event)
    return answer


def _mention_key(settings: Settings) -> None:
    if not settings.has_model and os.environ.get("DEEPSEEK_API_KEY"):
        how = "To let it write notes and memories with DeepSeek, run: subconscious install --model deepseek"
        notices.post("key-found", f"subconscious sees DEEPSEEK_API_KEY, and sends nothing. {how}")


def _offer_merge(out: block.Block, answer: Answer, headless: bool) -> None:
    """A script's run only mentions it, and doesn't use up the day's offer, which nobody would have seen."""
    waiting, offered = staging.read().waiting, state.TOLD.path("merge-offer")
    last = files.read_json(offered)
    if waiting and not (within(last.get("time", 0), 86400) and (headless or last["seen"])):
        what = f"memories from {count(waiting, 'session')} await review"
        offer = "" if headless else " At a natural pause, offer once to run that."
        out.add("", f"New {what} with `subconscious merge`.{offer}")
        answer.lines.append(f"subconscious: {what} (subconscious merge)")
        files.write_json(offered, {"time": time.time(), "seen": not headless})
