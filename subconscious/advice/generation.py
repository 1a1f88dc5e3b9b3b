"""The generate pass: when it is due, have the model write a note, and post it."""

import os
import time

from subconscious import files, locks, log, processes, state
from subconscious.advice import conversation, note, pacing
from subconscious.index import layout
from subconscious.model import call
from subconscious.recall import eligibility
from subconscious.records import Event, Problem, Turn, timestamp
from subconscious.redaction import redactor
from subconscious.settings import Settings
from subconscious.store import forgotten, mailbox, projects, scope, sessions
from subconscious.upkeep import refresh

_PROMPT_CHARS = 100_000


def after_reply(event: Event, settings: Settings) -> None:
    if not scope.may_use_model(settings, projects.identify(event.cwd).places):
        log.write("generate", "no note: " + ("the project is in model.exclude" if settings.has_model else "no model"))
    elif event.host not in settings.wait_for_model:
        _run(event, settings, [])


def at_prompt(event: Event, settings: Settings) -> None:
    """The same pass, for a host whose prompt is waiting for it."""
    text = redactor.redact(event.prompt, settings)[:_PROMPT_CHARS]
    if not os.path.exists(layout.folder(settings)):  # The cache was deleted.
        refresh.run(settings, [event.transcript], wait_s=settings.timeout_ms / 1000)
    if not forgotten.load().covers_text(text, projects.identify(event.cwd).keys):
        _run(event, settings, [Turn("", timestamp(), "user", text)])


def _run(event: Event, settings: Settings, pending: list[Turn]) -> None:
    started, deadline = time.time(), time.monotonic() + settings.timeout_ms / 1000
    processes.set_deadline(settings.timeout_ms / 1000 + 2)
    talk = conversation.load(event, settings)
    if not (pending and talk.messages and talk.messages[-1].text == pending[0].text):
        talk.messages += pending
    with locks.Held(state.TALLY):
        if reason := _not_due(event, talk, settings):
            return log.write("generate", f"no call: {reason}")
        pacing.record_run(event, settings, _fingerprint(talk))
    hidden = forgotten.load()
    try:
        written = note.write(talk, settings, deadline)
    except Problem as problem:
        return log.write("generate", f"no note: {problem}")
    if not written:
        log.write("generate", "no note: the model answered NO_UPDATE")
    elif hidden.is_outdated():
        log.write("generate", "note dropped: something was forgotten while it was being written")
    elif mailbox.Mailbox(settings, mailbox.address(event.cwd, event.session)).post(written, started):
        log.write("generate", f"a note from {', '.join(written.ids)} waits for the prompt")
    else:
        log.write("generate", "note dropped: a later run has already written one")


def _not_due(event: Event, talk: conversation.Conversation, settings: Settings) -> str:
    prompts = [turn.text for turn in talk.messages if turn.role == "user"]
    if sessions.has_ended(talk.session):
        return "the session has ended"
    if not prompts or eligibility.is_too_short(prompts[-1], settings):
        return "the last prompt is shorter than min_chars"
    if len(talk.messages) < settings.min_messages:
        return "the session has fewer than min_messages"
    if pacing.last_run(event, settings).conversation == _fingerprint(talk):
        return "the conversation has not changed"
    return pacing.too_soon(event, settings) or call.paused(settings)


def _fingerprint(talk: conversation.Conversation) -> str:
    return f"{len(talk.messages)}:{files.checksum(talk.messages[-1].text)}"
