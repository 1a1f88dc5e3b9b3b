"""Before each prompt: local recall, plus whatever the model left waiting. What few prompts need is imported late."""

from __future__ import annotations

import itertools
import os
import time

from subconscious import files, hosts, locks, log, state
from subconscious.briefing import recap
from subconscious.events import dispatch
from subconscious.events.delivery import Delivery
from subconscious.hosts import tail
from subconscious.index import layout
from subconscious.recall import prompt as recall
from subconscious.recall.context import Context
from subconscious.records import count, timestamp
from subconscious.store import notices, scope, sessions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.records import Answer, Event, Turn
    from subconscious.settings import Settings
    from subconscious.store.projects import Project

_MOST_SHOWN = 600
_MOST_WATCHED = 50  # memory files, so that a prompt costs the same however many there are


def on_event(event: Event, settings: Settings, project: Project) -> Answer | None:
    started = time.perf_counter() - time.process_time()  # Python's own start counts too.
    if event.machine_made:
        log.write("inject", "silent: the prompt is the host's, not the user's")
        return None
    prompts, ending = sessions.Prompts.read(event.session), tail.read(event.transcript)
    event.number = prompts.count = prompts.count + 1
    _notice_compaction(event, prompts, ending)
    history = _history(event, settings, ending)
    context = _context(event, project, prompts)
    with_model = scope.may_use_model(settings, project.places)
    is_eligible = not recall.why_not(event.prompt, history, context, settings)
    if recap.is_asked(event.prompt, event.number):
        from subconscious.events import unfinished

        unfinished.take_in(event, settings, project)
    thinking = _start_model(event, settings) if with_model and is_eligible else None
    found = _recall(event, history, context, recall.Knowledge(settings, project))
    prompts.recalled = context.has_recalled
    if thinking is not None and not dispatch.wait_for_worker(thinking, event, settings):
        log.write("inject", "the model took longer than wait_ms; its note will come later")

    delivery = Delivery(event, settings, project, prompts)
    if with_model:
        _collect_mail(delivery, event, settings, prompts)
    delivery.add_lines(found.lines)
    answer = delivery.answer()
    answer.lines += notices.take(event.headless)
    _remember(event, project, prompts, found, delivery, (time.perf_counter() - started) * 1000)
    return answer


def _notice_compaction(event: Event, prompts: sessions.Prompts, ending: bytes) -> None:
    """The transcript tells of a compaction even if the start hook missed it."""
    boundary = tail.last_compaction(hosts.get(event.host), ending)
    if boundary <= prompts.boundary:
        return
    if not prompts.expect_boundary:
        prompts.compacted, prompts.shown, prompts.briefed_ids = boundary, [], []
    prompts.boundary, prompts.expect_boundary = boundary, False


def _history(event: Event, settings: Settings, ending: bytes) -> list[Turn]:
    """List the messages before this prompt."""
    said = tail.last_messages(hosts.get(event.host), ending, max(2, settings.min_messages))
    return said[:-1] if said and said[-1].role == "user" and said[-1].text == event.prompt else said


def _context(event: Event, project: Project, prompts: sessions.Prompts) -> Context:
    context = Context(event.session, prompts)
    folders = map(hosts.get(event.host).memory_folder, project.places)
    context.host_memory = tuple([folder + "/" for folder in folders if folder])
    # A fork has no transcript until its first reply, so which turns it already holds is unknown.
    context.no_turns = prompts.forked and not os.path.exists(event.transcript)
    return context


def _recall(event: Event, history: list[Turn], context: Context, known: recall.Knowledge) -> recall.Recalled:
    try:
        found = recall.for_prompt(event.prompt, history, context, known)
    except layout.Unusable as problem:
        _start_repair(event, problem)
        return recall.Recalled(f"{problem}; rebuilding it in the background")
    if known.is_stale() or _memory_was_edited(known.settings):
        _start_repair(event)
    return found


def _memory_was_edited(settings: Settings) -> bool:
    """The folder's time tells of a file that was added or replaced. Any edit that this misses waits for the reply."""
    folder = files.home("memories")
    try:
        with os.scandir(folder) as entries:
            paths = [folder, *[entry.path for entry in itertools.islice(entries, _MOST_WATCHED)]]
        indexed, now = os.path.getmtime(layout.manifest_file(settings)), time.time()
        return any(indexed < os.path.getmtime(path) <= now for path in paths)
    except OSError:
        return False


def _collect_mail(delivery: Delivery, event: Event, settings: Settings, prompts: sessions.Prompts) -> None:
    from subconscious.store import mailbox

    prompts.mailbox = prompts.mailbox or mailbox.address(event.cwd, event.session)
    delivery.add_mail(mailbox.Mailbox(settings, prompts.mailbox))


def _start_repair(event: Event, problem: layout.Unusable | None = None) -> None:
    from subconscious.events import worker

    with files.IfWritable():
        lock = locks.take(state.REPAIR.path())
        if lock is not None:
            worker.start(worker.mending(problem) if problem else worker.catch_up, event, keep=[lock])


def _start_model(event: Event, settings: Settings) -> int | None:
    """Start the generate pass on this very prompt. If it is waited for, returns a pipe that closes at its end."""
    from subconscious.advice import pacing
    from subconscious.events import worker

    if not settings.generate.enabled or pacing.too_soon(event, settings):
        return None
    is_mid_turn = event.name == "input"  # pi's must not wait, or it would come too late to steer.
    if is_mid_turn or event.host not in settings.wait_for_model:
        worker.start(worker.at_prompt, event)
        return None
    done, running = os.pipe()
    worker.start(worker.at_prompt, event, keep=[running])
    return done


def _remember(
    event: Event, project: Project, prompts: sessions.Prompts, found: recall.Recalled, given: Delivery, ms: float
) -> None:
    size = len(given.block.text())
    trace = prompts.last = sessions.Trace()
    trace.time, trace.keys, trace.transcript = timestamp(), project.keys, files.stamp(event.transcript)
    trace.outcome = f"injected {count(size, 'character')}" if size else "silent"
    trace.reason = f"took {' and '.join(given.mail)}; for local recall, {found.reason}" if given.mail else found.reason
    trace.ids, trace.candidates = given.ids, found.candidates
    prompts.shown = prompts.shown[-_MOST_SHOWN:]

    listed = f" ({', '.join(trace.ids)})" if trace.ids else ""
    details = {"outcome": trace.outcome, "reason": trace.reason, "ids": trace.ids, "candidates": trace.candidates}
    log.write("inject", f"{trace.outcome}{listed}: {trace.reason} ({ms:.0f} ms)", **details)
    recalled = [line.id for line in found.lines if line.kind == "match" and line.id in trace.ids]
    given.record("prompt", ms=round(ms, 1), chars=size, ids=recalled)
    prompts.save(event.session)
