"""The generate pass: when it is due, have the model write a note, and post it."""

import os
import time

from subconscious import files, locks, log, processes, state
from subconscious.advice import conversation, note, pacing
from subconscious.advice.asking import Asker
from subconscious.index import layout
from subconscious.model import call
from subconscious.recall import eligibility
from subconscious.records import Event, Problem, Turn, timestamp
from subconscious.redaction import redactor
from subconscious.settings import Settings
from subconscious.store import mailbox, projects, sessions

_PROMPT_CHARS = 100_000


def after_reply(event: Event, settings: Settings) -> None:
    """For a turn whose prompt started no run. The caller has found that a note is wanted."""
    _run(event, Asker(event, settings, "generate", note.PROMPT), None)


def at_prompt(event: Event, settings: Settings) -> None:
    """The same pass, while the agent works on the prompt or waits for the note."""
    if not pacing.note_is_wanted(event, settings):
        return
    if not os.path.exists(layout.folder(settings)):  # The cache was deleted.
        from subconscious import refresh

        refresh.run(settings, [event.transcript], wait_s=settings.timeout_ms / 1000)
    asker, text = Asker(event, settings, "generate", note.PROMPT), redactor.redact(event.prompt, settings)
    if not asker.hidden.covers_text(text, projects.identify(event.cwd).keys):
        _run(event, asker, Turn("", timestamp(), "user", text[:_PROMPT_CHARS]))


def _run(event: Event, asker: Asker, pending: Turn | None) -> None:
    settings, started = asker.settings, time.time()
    processes.set_deadline(settings.timeout_ms / 1000 + 2)
    try:
        talk = conversation.load(event, settings, pending)
    except layout.Unusable as problem:  # The prompt hook has it rebuilt, and the reply can still start a run.
        return log.write("generate", f"no call: {problem}")
    prompts = [turn.text for turn in talk.turns if turn.role == "user"]
    with locks.Held(state.TALLY):
        if reason := _not_due(event, talk, prompts, settings):
            return log.write("generate", f"no call: {reason}")
        pacing.record_run(event, settings, _fingerprint(prompts))
    try:
        written = note.write(talk, asker)
        asker.check()
    except Problem as problem:
        return log.write("generate", f"no note: {problem}")
    if not written:
        return log.write("generate", "no note: the model answered NO_UPDATE")
    written.prompt = event.number if pending else 0
    if mailbox.Mailbox(settings, mailbox.address(event.cwd, event.session)).post(written, started):
        log.write("generate", f"a note from {', '.join(written.ids)} waits for the prompt or a tool's result")
    else:
        log.write("generate", "note dropped: a later run has already written one")


def _not_due(event: Event, talk: conversation.Conversation, prompts: list[str], settings: Settings) -> str:
    if sessions.has_ended(talk.session):
        return "the session has ended"
    if not prompts or eligibility.is_too_short(prompts[-1], settings):
        return "the last prompt is shorter than min_chars"
    if len(talk.messages) < settings.min_messages:
        return "the session has fewer than min_messages"
    if pacing.last_run(event, settings).conversation == _fingerprint(prompts):
        return "the user has said nothing since the last run"
    return pacing.turn_has_run(event, settings) or pacing.too_soon(event, settings) or call.paused(settings)


def _fingerprint(prompts: list[str]) -> str:
    return f"{len(prompts)}:{files.checksum(prompts[-1])}"
