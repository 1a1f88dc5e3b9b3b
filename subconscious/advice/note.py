"""The generate pass: when a note is due, have the model write it, and post it.

The model is shown the memories, the latest sessions, the talk, and what a search finds for it.
"""

import itertools
import os
import time
from dataclasses import dataclass
from typing import Any

from subconscious import files, locks, log, processes, state
from subconscious.advice import claims, conversation, hits, pacing, request
from subconscious.advice.asking import Asker
from subconscious.advice.conversation import Conversation
from subconscious.advice.request import Hit, Request, Source
from subconscious.briefing import materials
from subconscious.briefing.materials import Outline
from subconscious.index import layout
from subconscious.index.passage import Passage
from subconscious.model import call, reply, window
from subconscious.model.errors import Unreadable
from subconscious.recall import prompt as recall
from subconscious.recall import query, surroundings
from subconscious.recall.query import Query
from subconscious.records import Event, Problem, Turn, clip, timestamp
from subconscious.redaction import redactor
from subconscious.settings import Settings
from subconscious.store import mailbox, projects, sessions
from subconscious.store.mailbox import Note
from subconscious.text import cues, terms

PROMPT = files.beside(__file__, "note.txt")
NOTE_CHARS = 700
_LAST_ROUND = '\n\nYou can\'t read or widen now: answer "note" or "NO_UPDATE".'
_FIRST_SHARE = 0.7  # of a small window; the rest is for what the model asks for
_HEADING_BYTES = 50
_MOST_CITED = 4
_LEAST_NEW = 0.2


NEW_WORDS = 3
"""A prompt that brings this many new words begins a task. benchmarks/task_starts.py fits it."""

HIT_CHARS = 3100
"""The room for the talk and the hits together."""
_MEMORY_CHARS = 3000
_TALK_CHARS = 1400
_TURN_CHARS = 900
_TURNS = 6
_POOL = 30
_WITH_REASON = 2
_PROMPT_CHARS = 100_000


@dataclass
class Material:
    """All that a request for a note can be laid out from."""

    talk: Conversation
    memories: list[Passage]
    ranked: list[Passage]  # the same, the most likely to matter first
    outlines: list[Outline]
    found: list[Hit]
    words: list[str]

    def lay_out(self, scale: float = 1) -> Request:
        """Build the request. In a small window, what was found for this talk gives way more slowly than the rest."""
        sent = Request()
        ranked = ([Source(item, item.text)] for item in self.ranked)
        listed = request.memory_list(self.memories, ranked, int(_MEMORY_CHARS * scale**2))
        sent.add_sources("Memories", listed)
        spare = int(request.spare(self.memories) * scale**2)
        told = request.session_list(self.talk, self.outlines, spare // 2)
        sent.add_sources("Latest sessions", told, series="S")
        said = conversation.script(
            conversation.fitted(self.talk.messages[-_TURNS:], _TURN_CHARS, int(_TALK_CHARS * scale))
        )
        sent.add("Conversation", said)
        if reasons := sent.reasons(item for hit in self.found[:_WITH_REASON] for item in hit):
            sent.add("Reasons", reasons)
        room = int(HIT_CHARS * scale) + spare // 2 - len(said) - len(reasons)
        sent.add_sources("Hits", sent.choose(self.found, room, self.words))
        known = [f"[{label}]" for label, source in sent.sources.items() if self.talk.context.has_fact(source.item)]
        sent.add("The agent already has, from its briefing or an earlier reminder", " ".join(known))
        return sent


def at_prompt(event: Event, settings: Settings) -> None:
    """Run the pass while the agent works on the prompt, or waits for the note."""
    if not pacing.note_is_wanted(event, settings):
        return
    if not os.path.exists(layout.folder(settings)):  # The cache was deleted.
        _refresh(event, settings, only=False)
    asker, text = Asker(event, settings, "generate", PROMPT), redactor.redact(event.prompt, settings)
    if not asker.hidden.covers_text(text, projects.identify(event.cwd).keys):
        _run(event, asker, Turn("", timestamp(), "user", text[:_PROMPT_CHARS]))


def after_reply(event: Event, settings: Settings) -> None:
    """Run the pass for a turn whose prompt started no run. The caller has found that a note is wanted."""
    _run(event, Asker(event, settings, "generate", PROMPT), None)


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
        if pending and len(prompts) < event.number:  # An interrupted turn fires no hook, so nothing has archived it.
            _refresh(event, settings, only=True)
            talk = conversation.load(event, settings, pending)
        written = write(talk, asker)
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


def _refresh(event: Event, settings: Settings, *, only: bool) -> None:
    from subconscious import refresh  # Most runs need none.

    refresh.run(settings, [event.transcript], only=only, wait_s=settings.timeout_ms / 1000)


def _not_due(event: Event, talk: conversation.Conversation, prompts: list[str], settings: Settings) -> str:
    if sessions.has_ended(talk.session):
        return "the session has ended"
    if not prompts or recall.is_too_short(prompts[-1], settings):
        return "the last prompt is shorter than min_chars"
    if len(talk.messages) < settings.min_messages:
        return "the session has fewer than min_messages"
    if pacing.last_run(event, settings).conversation == _fingerprint(prompts):
        return "the user has said nothing since the last run"
    if pacing.last_run(event, settings).time and not begins_task(talk.turns, settings):
        return "the last prompt carries on a task"
    return pacing.turn_has_run(event, settings) or pacing.too_soon(event, settings) or call.paused(settings)


def begins_task(turns: list[Turn], settings: Settings, least: int = NEW_WORDS) -> bool:
    """Tell whether the last prompt is the first that is long enough for a note, or brings several new words."""
    *earlier, last = (position for position, turn in enumerate(turns) if turn.role == "user")
    if all(recall.is_too_short(turns[position].text, settings) for position in earlier):
        return True
    return len(claims.new_words(turns[last].text, turns[:last])) >= least


def _fingerprint(prompts: list[str]) -> str:
    return f"{len(prompts)}:{files.checksum(prompts[-1])}"


def write(talk: Conversation, asker: Asker) -> Note | None:
    """Write the note for the mailbox, or return None for NO_UPDATE. Each escalation costs one more call."""
    settings, rounds_left = asker.settings, asker.settings.escalation.max_rounds
    outlines = materials.read(settings, talk.reader.scope.project).outlines
    material = gather(talk, outlines, settings, asker.deadline)
    ending, share = ("", _FIRST_SHARE) if rounds_left else (_LAST_ROUND, 1)
    sent, text = asker.ask_fitted(material.lay_out, ending, share)
    action, answer = _answer(text)
    while action in ("read", "widen"):
        if not rounds_left:
            raise Problem("the model asked for more than escalation.max_rounds allows")
        rounds_left -= 1
        log.write("generate", f"escalating: {action}")
        escalate = _read if action == "read" else _widen
        escalate(answer, sent, talk, asker)
        action, answer = _answer(asker.ask(sent.text() + ("" if rounds_left else _LAST_ROUND)))
    if action not in ("note", "noupdate"):
        raise Unreadable("the reply's action is none of the four")
    return _note(answer, sent, talk, settings) if action == "note" else None


def gather(talk: Conversation, outlines: list[Outline], settings: Settings, deadline: float) -> Material:
    messages, reader = talk.messages, talk.reader
    last = max(position for position, turn in enumerate(messages) if turn.role == "user")
    prompt = messages[last]
    queries = [query.build(reader, prompt.text, messages[max(0, last - 2) : last])]
    others = [turn for turn in messages[-3:] if turn is not prompt]
    if others:
        queries.append(query.build(reader, "\n".join(turn.text[:1200] for turn in (prompt, *others)), []))
    words = query.telling_words(reader, prompt.text)[: settings.fff.max_terms]
    found = _hits_for(queries, talk)
    found[2:2] = hits.grep(hits.unindexed(words, talk), talk, settings, deadline)
    saved = request.saved_memories(talk)
    ranked = request.by_bearing(saved, claims.telling(prompt.text).union(queries[0].weights))
    return Material(talk, saved, ranked, outlines, found, words)


def _hits_for(queries: list[Query], talk: Conversation) -> list[Hit]:
    each = [hits.search(talk.reader, asked, talk.context, _POOL) for asked in queries]
    in_turn = [match for row in itertools.zip_longest(*each) for match in row if match]
    return hits.promising(in_turn, talk)


def _answer(text: str) -> tuple[str, dict[str, Any]]:
    if _letters(text) == "noupdate":
        return "noupdate", {}
    answer = reply.parse(text, "action", "note")
    return _letters(reply.text(answer.get("action", "note"))), answer


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text)).lower()


def _read(answer: dict[str, Any], sent: Request, talk: Conversation, asker: Asker) -> None:
    labels = request.cited_in_field(answer.get("source", answer.get("sources")), sent)
    if len(labels) != 1:
        raise Unreadable("the model asked to read a source that it was not shown")
    item = sent.sources[labels[0]].item
    if not item.source:  # A session's outline stands for how that session ended.
        item = next(iter(talk.reader.tagged(["session:" + item.id], limit=1, newest=True)), item)
    left = _bytes_left(sent, asker)
    text = surroundings.text(item, talk.reader, min(left, asker.settings.escalation.read_chars))
    sent.add(f"Around [{labels[0]}]", text.encode(errors="replace")[:left].decode(errors="ignore"))


def _widen(answer: dict[str, Any], sent: Request, talk: Conversation, asker: Asker) -> None:
    words = [clip(word, 80) for word in reply.texts(answer.get("terms"))][: asker.settings.fff.max_terms]
    if not words:
        raise Unreadable("the model asked to widen the search, but gave no terms")
    found, left = _widened(words, talk, asker.settings, asker.deadline), _bytes_left(sent, asker)
    chosen = sent.choose(found, min(left, HIT_CHARS), words)
    while sum(window.size(source.line("999")) + 1 for source in chosen) > left:
        chosen.pop()
    sent.add_sources("Hits of the wider search", chosen)


def _widened(words: list[str], talk: Conversation, settings: Settings, deadline: float) -> list[Hit]:
    """Search for the model's own words."""
    found = _hits_for([query.build(talk.reader, "\n".join(words), [])], talk)
    found[2:2] = hits.grep(words, talk, settings, deadline)
    return found


def _bytes_left(sent: Request, asker: Asker) -> int:
    return max(0, asker.room() - window.size(sent.text() + _LAST_ROUND) - _HEADING_BYTES)


def _note(answer: dict[str, Any], sent: Request, talk: Conversation, settings: Settings) -> Note:
    text, marked = request.cited_in_text(reply.text(answer.get("note")), sent)
    labels = request.cited_in_field(answer.get("sources", answer.get("source")), sent) + marked
    items = [sent.sources[label].item for label in labels]
    cited = list({item.id: item for item in items}.values())[:_MOST_CITED]
    text = clip(redactor.redact(text, settings), NOTE_CHARS)
    if not text or not cited:
        raise Unreadable("the note cites no hit" if text else "the note is empty")
    ids = [item.id for item in cited]
    note = Note(f"{max(item.date for item in cited)}, model's note, id {' '.join(ids)}", text)
    note.ids, note.facts = ids, ids + _addition(text, cited, talk)
    return note


def _addition(text: str, cited: list[Passage], talk: Conversation) -> list[str]:
    """Make a mark for what a note says beyond its sources, so that it is still news when they have been shown."""
    said = set(terms.of(text)) - cues.STOP - cues.COMMON
    known = " ".join([item.searchable for item in cited] + [turn.text[:4000] for turn in talk.messages[-6:]])
    adds = len(said.difference(terms.of(known))) >= _LEAST_NEW * len(said) > 0
    return ["w" + files.checksum(" ".join(sorted(said)))] if adds else []
