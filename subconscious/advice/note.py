"""Gather hits for a conversation, and have the model write a note from them."""

from typing import Any

from subconscious import files, log
from subconscious.advice.conversation import Conversation, render_turns
from subconscious.advice.hits import gather
from subconscious.index import terms
from subconscious.index.passage import Passage
from subconscious.model import call, reply
from subconscious.model.errors import Unreadable
from subconscious.recall import query, surroundings, vocabulary
from subconscious.records import Problem, clip
from subconscious.redaction import redactor
from subconscious.settings import Settings
from subconscious.store import sessions
from subconscious.store.mailbox import Note

PROMPT = files.beside(__file__, "note.txt")
NOTE_CHARS = 700
_LEAST_NEW = 0.2


def write(talk: Conversation, settings: Settings, deadline: float) -> Note | None:
    """The note for the mailbox, or None for NO_UPDATE. Each escalation costs one more call."""
    hits, request = first_request(talk, settings, deadline)
    for rounds_left in range(settings.escalation.max_rounds, -1, -1):
        last = "" if rounds_left else '\n\nYou can\'t read or widen now: answer "note" or "NO_UPDATE".'
        text = call.ask(settings, "generate", PROMPT, request + last, 500, deadline)
        action, answer = _answer(text)
        if action == "noupdate":
            return None
        if action == "note":
            return _note(answer, hits, talk, settings)
        if action not in ("read", "widen"):
            raise Unreadable("the reply's action is none of the four")
        if sessions.has_ended(talk.session):
            raise Problem("the session has ended")
        if rounds_left:
            log.write("generate", f"escalating: {action}")
            request += (
                _read(answer, hits, talk, settings)
                if action == "read"
                else _widen(answer, hits, talk, settings, deadline)
            )
    raise Problem("the model asked for more than escalation.max_rounds allows")


def _answer(text: str) -> tuple[str, dict[str, Any]]:
    if _letters(text) == "noupdate":
        return "noupdate", {}
    answer = reply.parse(text, "action", "note")
    return _letters(reply.text(answer.get("action", "note"))), answer


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text)).lower()


def first_request(talk: Conversation, settings: Settings, deadline: float) -> tuple[list[Passage], str]:
    last = max(position for position, turn in enumerate(talk.messages) if turn.role == "user")
    prompt, before = talk.messages[last].text, talk.messages[max(0, last - 2) : last]
    asked = query.build(talk.reader, prompt, before)
    whole = query.build(
        talk.reader, "\n".join(turn.text[:1200] for turn in [talk.messages[last], *talk.messages[-4:]]), []
    )
    words = list(dict.fromkeys(query.telling_words(talk.reader, prompt) + query.telling_words(talk.reader, whole.text)))
    hits: list[Passage] = []
    listed = gather(hits, [asked, whole], words[: settings.fff.max_terms], talk, settings, deadline)
    return hits, "Conversation:\n" + "\n".join(render_turns(talk.messages[-6:], 900, 3000)) + f"\n\nHits:\n{listed}"


def _read(answer: dict[str, Any], hits: list[Passage], talk: Conversation, settings: Settings) -> str:
    numbers = reply.numbers(answer.get("source", answer.get("sources")))
    if len(numbers) != 1 or not 1 <= numbers[0] <= len(hits):
        raise Unreadable("the model asked to read a source that it was not shown")
    text = surroundings.text(hits[numbers[0] - 1], talk.reader, settings.escalation.read_chars)
    return f"\n\nAround hit [{numbers[0]}]:\n{text}"


def _widen(answer: dict[str, Any], hits: list[Passage], talk: Conversation, settings: Settings, deadline: float) -> str:
    words = [clip(word, 80) for word in reply.texts(answer.get("terms"))][: settings.fff.max_terms]
    if not words:
        raise Unreadable("the model asked to widen the search, but gave no terms")
    wider = query.build(talk.reader, "\n".join(words), [])
    return "\n\nHits of the wider search:\n" + gather(hits, [wider], words, talk, settings, deadline)


def _note(answer: dict[str, Any], hits: list[Passage], talk: Conversation, settings: Settings) -> Note:
    numbers = dict.fromkeys(reply.numbers(answer.get("sources", answer.get("source"))))
    cited = [hits[number - 1] for number in numbers if 1 <= number <= len(hits)][:4]
    if not (text := reply.text(answer.get("note"))) or not cited:
        raise Unreadable("the note cites no hit" if text else "the note is empty")
    ids = [item.id for item in cited]
    label = f"{max(item.date for item in cited)}, model's note, id {' '.join(ids)}"
    if not (text := clip(redactor.redact(text, settings), NOTE_CHARS)):
        raise Unreadable("the note is empty")
    note = Note(label, text)
    note.ids, note.facts = ids, ids + _addition(text, cited, talk)
    return note


def _addition(text: str, cited: list[Passage], talk: Conversation) -> list[str]:
    """A mark for what the note says beyond its sources, so that it is still news when they have been shown."""
    said = set(terms.of(text)) - vocabulary.STOP - vocabulary.COMMON
    known = " ".join([item.searchable for item in cited] + [turn.text[:4000] for turn in talk.messages[-6:]])
    adds = len(said.difference(terms.of(known))) >= _LEAST_NEW * len(said) > 0
    return ["w" + files.checksum(" ".join(sorted(said)))] if adds else []
