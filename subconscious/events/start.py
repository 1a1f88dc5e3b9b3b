"""When a session starts or is compacted: brief the agent, and catch up in the background."""

from __future__ import annotations

import os
import time

from subconscious import files, hosts, log, processes
from subconscious.index import layout
from subconscious.index.reader import Reader, is_damage
from subconscious.recall import block, briefing
from subconscious.records import Answer, count, timestamp, within
from subconscious.store import mailbox, notices, scope, sessions, staging

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.records import Event
    from subconscious.settings import Settings
    from subconscious.store.projects import Project


def on_event(event: Event, settings: Settings, project: Project) -> Answer:
    state, answer, job = sessions.read(event.session, "prompts"), Answer(), "upkeep"
    if event.source == "compact":
        state.update(compacted=event.kept_from or timestamp(), shown=[], expect_boundary=True)
    state["forked"] = event.source == "fork"
    if settings.has_model:
        state["mailbox"] = mailbox.address(event.cwd, event.session)
    out = block.Block(min(briefing.MAX_CHARS, settings.max_chars))
    _offer_merge(out, answer, event.headless)
    ids: list[str] = []
    if event.source != "fork" and not (event.source == "resume" and state.get("count")):  # Those still hold theirs.
        try:
            ids = briefing.add(out, Reader(settings, scope.Scope(settings, project)), event.session)
        except BaseException as error:
            if not is_damage(error):
                raise
            job = "rebuild" if os.path.exists(layout.folder(settings)) else job
    answer.context = out.text()
    state["shown"] = [*state.get("shown", []), *ids]
    if hosts.get(event.host).BRIEFS_WITH_PROMPT:
        state["briefed"] = len(answer.context) + 1
    if answer.context and not answer.lines and settings.announce:
        answer.lines.append("subconscious briefed the agent on this project (subconscious guidance)")
    if not settings.has_model and os.environ.get("DEEPSEEK_API_KEY"):
        how = "To let it write notes and memories with DeepSeek, run: subconscious install --model deepseek"
        notices.post("key-found", f"subconscious sees DEEPSEEK_API_KEY, and sends nothing. {how}")
    answer.lines += notices.take()
    sessions.write_prompts(event.session, state)
    log.write(
        "start", f"{event.source or 'startup'}: briefing of {count(len(answer.context), 'character')}; catching up"
    )
    processes.spawn(job, event.transcript)
    return answer


def _offer_merge(out: block.Block, answer: Answer, headless: bool) -> None:
    """A script's run only mentions it, and doesn't use up the day's offer, which nobody would have seen."""
    waiting, offered = staging.read()["waiting"], files.state("merge-offered.json")
    last = files.read_json(offered)
    if waiting and not (within(last.get("time", 0), 86400) and (headless or last["seen"])):
        what = f"memories from {count(waiting, 'session')} await review"
        offer = "" if headless else " At a natural pause, offer once to run that."
        out.add("", f"New {what} with `subconscious merge`.{offer}")
        answer.lines.append(f"subconscious: {what} (subconscious merge)")
        files.write_json(offered, {"time": time.time(), "seen": not headless})
