"""Before each prompt: local recall, plus whatever the model left waiting."""

from __future__ import annotations

import os
import time

from subconscious import files, hosts, log, processes
from subconscious.hosts import rows
from subconscious.index import layout
from subconscious.index.reader import Reader, is_damage
from subconscious.recall import block, selection
from subconscious.records import Answer, clip, count, timestamp
from subconscious.store import mailbox, notices, projects, scope, sessions, staging

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from subconscious.records import Event, Turn
    from subconscious.settings import Settings

HOST_CAP = 9900
MOST_WAIT_S = 25
_MOST_SHOWN = 600
_FOLLOW_UP_CHARS = 160


def on_event(event: Event, settings: Settings, project: projects.Project) -> Answer | None:
    started = time.perf_counter() - time.process_time()  # Python's own start counts too.
    if event.machine_made:
        log.write("inject", "silent: the prompt is the host's, not the user's")
        return None
    state: dict[str, Any] = {"count": 0, "shown": [], **sessions.read(event.session, "prompts")}
    state["count"] += 1
    tail = rows.tail(event.transcript)
    if (compacted := rows.last_compaction(hosts.get(event.host), tail)) > state.get("boundary", ""):
        if not state.pop("expect_boundary", False):
            state.update(compacted=compacted, shown=[])
        state["boundary"] = compacted
    history = _history(event, settings, tail)
    reason = _not_eligible(event, settings, state, history)
    with_model = scope.may_use_model(settings, project.places)
    thinking = with_model and not reason and event.host in settings.wait_for_model and _start_model(event, settings)
    found = selection.Selection(reason)
    if not reason:
        state["recalled"] = True
        found = _recall(event, settings, project, state, history)
    answer, note, flag = Answer(), {}, {}
    if with_model:
        address = state["mailbox"] = state.get("mailbox") or mailbox.address(event.cwd, event.session)
        if thinking:
            _wait(thinking, event, settings)
        note, flag = (mailbox.take(settings, address, kind) for kind in (mailbox.NOTE, mailbox.FLAG))
        answer.flag_file = mailbox.path(settings, address, mailbox.FLAG) if settings.critic.enabled else ""
    ids = _compose(answer, event, settings, project, state, found, note, flag)
    answer.lines += notices.take()
    if waiting := " and ".join(
        name for name, item in (("the critic's flag", flag), ("the model's note", note)) if item
    ):
        found.reason = f"took {waiting}; for local recall, {found.reason}"
    _remember(event, project, state, found, ids, answer, (time.perf_counter() - started) * 1000)
    return answer


def is_too_short(prompt: str, settings: Settings) -> bool:
    """A character of Chinese, Japanese or Korean says about as much as three letters."""
    text = prompt.strip()[: settings.min_chars]
    return len(text) + 2 * sum(character >= "\u3040" and character.isalpha() for character in text) < settings.min_chars


def _history(event: Event, settings: Settings, tail: bytes) -> list[Turn]:
    """The messages before this prompt, if a follow-up or min_messages may need them."""
    if len(event.prompt) > _FOLLOW_UP_CHARS and settings.min_messages <= 1:
        return []
    said = rows.last_messages(hosts.get(event.host), tail, max(2, settings.min_messages))
    return said[:-1] if said and said[-1].role == "user" and said[-1].text == event.prompt else said


def _not_eligible(event: Event, settings: Settings, state: dict[str, Any], history: list[Turn]) -> str:
    if is_too_short(event.prompt, settings):
        return "the prompt is shorter than min_chars"
    if max(len(history) + 1, 2 * state["count"] - 1) < settings.min_messages:
        return "the session has fewer than min_messages"
    if settings.mode == "first" and state.get("recalled"):
        return "mode = first, and this session has had its recall"
    return ""


def _recall(
    event: Event, settings: Settings, project: projects.Project, state: dict[str, Any], history: list[Turn]
) -> selection.Selection:
    context = selection.Context(event.session, state.get("compacted", ""), state["shown"])
    context.inherited = sessions.read(event.session, "inherited")
    # A fork has no transcript until its first reply, so which turns it already holds is unknown.
    context.no_turns = bool(state.get("forked")) and not os.path.exists(event.transcript)
    try:
        reader = Reader(settings, scope.Scope(settings, project))
        found = selection.select(reader, event.prompt, history, context)
    except BaseException as error:
        if not is_damage(error):
            raise
        missing = not os.path.exists(layout.folder(settings))
        _request_upkeep("upkeep" if missing else "rebuild")
        return selection.Selection(
            f"the index is {'missing' if missing else 'damaged'}; rebuilding it in the background"
        )
    if reader.stale:
        _request_upkeep("upkeep")
    return found


def _request_upkeep(job: str) -> None:
    if (lock := processes.hold("repair")) is not None:
        processes.spawn(job, holding=lock)


def _start_model(event: Event, settings: Settings) -> int:
    """Start the generate pass on this very prompt, which stays in memory. The pipe closes when it is done."""
    from subconscious.advice import pacing

    if pacing.too_soon(event.session, settings):
        return 0
    done, running = os.pipe()
    processes.mark_busy()
    if processes.detach():
        from subconscious.events import generate, worker

        worker.finish("generate", lambda: generate.before_reply(event, settings))
    os.close(running)
    return done


def _wait(pipe: int, event: Event, settings: Settings) -> None:
    import select

    from subconscious.events import dispatch, entry

    seconds = min(settings.wait_ms / 1000, MOST_WAIT_S)
    processes.set_deadline(seconds + entry.DEADLINE_S)
    dispatch.emit(hosts.get(event.host).waiting(seconds))
    if not select.select([pipe], [], [], seconds)[0]:
        log.write("inject", "the model took longer than wait_ms; its note will come with the next prompt")


def _compose(
    answer: Answer,
    event: Event,
    settings: Settings,
    project: projects.Project,
    state: dict[str, Any],
    found: selection.Selection,
    note: dict[str, Any],
    flag: dict[str, Any],
) -> list[str]:
    """Fill in the answer: the flag first, then the note, then what recall adds to it. Returns the ids used."""
    # pi hands over the briefing with the first prompt, and the cap is on all that one prompt gets.
    out = block.Block(min(settings.max_chars, HOST_CAP) - state.pop("briefed", 0))
    ids: list[str] = []
    headlines = []
    if flag and out.add(flag["label"], flag["text"]):
        answer.lines += [] if event.flag_shown else [flag["chip"]]
        log.activity("flag", places=project.places, text=flag["message"])
    if note and not set(note["facts"]) <= set(state["shown"]) and out.add(note["label"], note["text"]):
        ids += note["ids"]
        state["shown"] += note["facts"]
        headlines.append(note["text"])
        log.activity("note", places=project.places, text=note["text"], ids=note["ids"])
    items = [(item, text) for item, text in found.items if not (ids and selection.repeats(item, text, note))]
    branch = projects.branch(project) if any(item.branch for item, _ in items) else ""
    disputed = staging.read()["disputed"] if any(item.kind == "memory" for item, _ in items) else []
    for item, text in items:
        if out.add(block.label(item, branch, item.id in disputed), text):
            ids.append(item.id)
            state["shown"] += selection.shown_as(item)
            headlines.append(text)
    answer.context = out.text()
    if headlines and settings.announce:
        more = f" (+{len(headlines) - 1})" if headlines[1:] else ""
        answer.lines.append(f"subconscious recalled: {block.printable(clip(headlines[0], 70))}{more}")
    return ids


def _remember(
    event: Event,
    project: projects.Project,
    state: dict[str, Any],
    found: selection.Selection,
    ids: list[str],
    answer: Answer,
    ms: float,
) -> None:
    outcome = f"injected {count(len(answer.context), 'character')}" if answer.context else "silent"
    trace = {"outcome": outcome, "reason": found.reason, "ids": ids, "candidates": found.candidates}
    state["shown"] = state["shown"][-_MOST_SHOWN:]
    state["last"] = {"time": timestamp(), "keys": project.keys, "transcript": files.stamp(event.transcript), **trace}
    log.write("inject", f"{outcome}{' (' + ', '.join(ids) + ')' if ids else ''}: {found.reason} ({ms:.0f} ms)", **trace)
    recalled = [item.id for item, _ in found.items if item.id in ids]
    log.activity("prompt", places=project.places, ms=round(ms, 1), chars=len(answer.context), ids=recalled)
    sessions.write_prompts(event.session, state)
