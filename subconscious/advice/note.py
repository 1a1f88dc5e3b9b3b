"""Have the model write a note for a conversation."""

from typing import Any

from subconscious import files, log
from subconscious.advice import citations
from subconscious.advice.asking import Asker
from subconscious.advice.conversation import Conversation
from subconscious.advice.material import for_note
from subconscious.advice.material.request import Request
from subconscious.briefing import materials
from subconscious.index.passage import Passage
from subconscious.model import reply, window
from subconscious.model.errors import Unreadable
from subconscious.recall import surroundings
from subconscious.records import Problem, clip
from subconscious.redaction import redactor
from subconscious.settings import Settings
from subconscious.store.mailbox import Note
from subconscious.text import cues, terms

PROMPT = files.beside(__file__, "note.txt")
NOTE_CHARS = 700
_LAST_ROUND = '\n\nYou can\'t read or widen now: answer "note" or "NO_UPDATE".'
_FIRST_SHARE = 0.7  # of a small window; the rest is for what the model asks for
_HEADING_BYTES = 50
_MOST_CITED = 4
_LEAST_NEW = 0.2


def write(talk: Conversation, asker: Asker) -> Note | None:
    """The note for the mailbox, or None for NO_UPDATE. Each escalation costs one more call."""
    settings, rounds_left = asker.settings, asker.settings.escalation.max_rounds
    outlines = materials.read(settings, talk.reader.scope.project).outlines
    material = for_note.gather(talk, outlines, settings, asker.deadline)
    ending, share = ("", _FIRST_SHARE) if rounds_left else (_LAST_ROUND, 1)
    request, text = asker.ask_fitted(material.lay_out, ending, share)
    action, answer = _answer(text)
    while action in ("read", "widen"):
        if not rounds_left:
            raise Problem("the model asked for more than escalation.max_rounds allows")
        rounds_left -= 1
        log.write("generate", f"escalating: {action}")
        escalate = _read if action == "read" else _widen
        escalate(answer, request, talk, asker)
        action, answer = _answer(asker.ask(request.text() + ("" if rounds_left else _LAST_ROUND)))
    if action not in ("note", "noupdate"):
        raise Unreadable("the reply's action is none of the four")
    return _note(answer, request, talk, settings) if action == "note" else None


def _answer(text: str) -> tuple[str, dict[str, Any]]:
    if _letters(text) == "noupdate":
        return "noupdate", {}
    answer = reply.parse(text, "action", "note")
    return _letters(reply.text(answer.get("action", "note"))), answer


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text)).lower()


def _bytes_left(request: Request, asker: Asker) -> int:
    return max(0, asker.room() - window.size(request.text() + _LAST_ROUND) - _HEADING_BYTES)


def _read(answer: dict[str, Any], request: Request, talk: Conversation, asker: Asker) -> None:
    labels = citations.in_field(answer.get("source", answer.get("sources")), request)
    if len(labels) != 1:
        raise Unreadable("the model asked to read a source that it was not shown")
    item = request.sources[labels[0]].item
    if not item.source:  # A session's outline stands for how that session ended.
        item = next(iter(talk.reader.tagged(["session:" + item.id], limit=1, newest=True)), item)
    left = _bytes_left(request, asker)
    text = surroundings.text(item, talk.reader, min(left, asker.settings.escalation.read_chars))
    request.add(f"Around [{labels[0]}]", text.encode(errors="replace")[:left].decode(errors="ignore"))


def _widen(answer: dict[str, Any], request: Request, talk: Conversation, asker: Asker) -> None:
    words = [clip(word, 80) for word in reply.texts(answer.get("terms"))][: asker.settings.fff.max_terms]
    if not words:
        raise Unreadable("the model asked to widen the search, but gave no terms")
    found, left = for_note.widened(words, talk, asker.settings, asker.deadline), _bytes_left(request, asker)
    chosen = request.choose(found, min(left, for_note.HIT_CHARS), words)
    while sum(window.size(source.line("999")) + 1 for source in chosen) > left:
        chosen.pop()
    request.add_sources("Hits of the wider search", chosen)


def _note(answer: dict[str, Any], request: Request, talk: Conversation, settings: Settings) -> Note:
    text, marked = citations.in_text(reply.text(answer.get("note")), request)
    labels = citations.in_field(answer.get("sources", answer.get("source")), request) + marked
    cited = list({request.sources[label].item.id: request.sources[label].item for label in labels}.values())[
        :_MOST_CITED
    ]
    text = clip(redactor.redact(text, settings), NOTE_CHARS)
    if not text or not cited:
        raise Unreadable("the note cites no hit" if text else "the note is empty")
    ids = [item.id for item in cited]
    note = Note(f"{max(item.date for item in cited)}, model's note, id {' '.join(ids)}", text)
    note.ids, note.facts = ids, ids + _addition(text, cited, talk)
    return note


def _addition(text: str, cited: list[Passage], talk: Conversation) -> list[str]:
    """A mark for what the note says beyond its sources, so that it is still news when they have been shown."""
    said = set(terms.of(text)) - cues.STOP - cues.COMMON
    known = " ".join([item.searchable for item in cited] + [turn.text[:4000] for turn in talk.messages[-6:]])
    adds = len(said.difference(terms.of(known))) >= _LEAST_NEW * len(said) > 0
    return ["w" + files.checksum(" ".join(sorted(said)))] if adds else []
