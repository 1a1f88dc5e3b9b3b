"""Gather hits for a conversation, and have the model write a note from them."""

import itertools
import time
from typing import Any

from subconscious import files, log
from subconscious.model import call, reply
from subconscious.model.errors import Unreadable
from subconscious.passes.conversation import Conversation, full_text, render_hit, render_turns
from subconscious.recall import evidence, fff, query, surroundings
from subconscious.recall.passage import Passage
from subconscious.records import Problem, clip
from subconscious.settings import Settings
from subconscious.store import redaction

NOTE_CHARS = 700
_HITS_BYTES = 9000
_GREP_S = 5


def write(talk: Conversation, settings: Settings, deadline: float) -> dict[str, Any] | None:
    """The note for the mailbox, or None for NO_UPDATE. Each escalation costs one more call."""
    hits, request = first_request(talk, settings, deadline)
    for rounds_left in range(settings.escalation.max_rounds, -1, -1):
        last = "" if rounds_left else '\n\nYou can\'t read or widen now: answer "note" or "NO_UPDATE".'
        text = call.ask(settings, "generate", call.prompt("generate"), request + last, 500, deadline)
        answer = {"action": "no_update"} if text.strip("`\"'. \n") == "NO_UPDATE" else reply.parse(text, "action")
        action = reply.text(answer["action"]).lower()
        if action == "no_update":
            return None
        if action == "note":
            return _note(answer, hits, settings)
        if action not in ("read", "widen"):
            raise Unreadable("the reply's action is none of the four")
        if rounds_left:
            log.write("generate", f"escalating: {action}")
            request += (
                _read(answer, hits, talk, settings)
                if action == "read"
                else _widen(answer, hits, talk, settings, deadline)
            )
    raise Problem("the model asked for more than escalation.max_rounds allows")


def first_request(talk: Conversation, settings: Settings, deadline: float) -> tuple[list[Passage], str]:
    last = max(place for place, turn in enumerate(talk.messages) if turn.role == "user")
    prompt, before = talk.messages[last].text, talk.messages[max(0, last - 2) : last]
    asked = query.build(talk.reader, prompt, before)
    whole = query.build(
        talk.reader, "\n".join(turn.text[:1200] for turn in [talk.messages[last], *talk.messages[-4:]]), []
    )
    words = list(dict.fromkeys(query.telling_words(talk.reader, prompt) + query.telling_words(talk.reader, whole.text)))
    hits: list[Passage] = []
    listed = _gather(hits, [asked, whole], words[: settings.fff.max_terms], talk, settings, deadline)
    return hits, "Conversation:\n" + "\n".join(render_turns(talk.messages[-6:], 900, 3000)) + f"\n\nHits:\n{listed}"


def _gather(
    hits: list[Passage],
    queries: list[query.Query],
    words: list[str],
    talk: Conversation,
    settings: Settings,
    deadline: float,
) -> str:
    """Add to `hits`, taking turns between the index and fff, and return the new ones as text."""
    groups = [evidence.around(talk.reader, asked, talk.context, 14) for asked in queries]
    groups.append([[item] for item in _grep(words, talk, settings, deadline) if not talk.context.holds(item)][:6])
    lines, room = [], _HITS_BYTES
    for item in (item for row in itertools.zip_longest(*groups, fillvalue=[]) for group in row for item in group):
        line = render_hit(len(hits) + 1, item, full_text(item, 700))
        if len(line.encode()) <= room and all(item.id != hit.id for hit in hits):
            hits.append(item)
            lines.append(line)
            room -= len(line.encode())
    return "\n".join(lines) or "(none)"


def _grep(words: list[str], talk: Conversation, settings: Settings, deadline: float) -> list[Passage]:
    told = files.state("fff-unavailable")
    seconds = min(_GREP_S, (deadline - time.monotonic()) / 3)
    try:
        own = "" if talk.context.since else talk.session
        found = fff.grep(words, settings, talk.reader.scope, seconds, 8, own) if words else []
    except fff.Unavailable as problem:
        if not files.stamp(told):
            files.write(told, "")
            log.write("generate", f"going on with the index alone: {problem}")
    except Problem as problem:
        log.write("generate", f"going on with the index alone: {problem}")
    else:
        files.remove(told)
        return found
    return []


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
    return "\n\nHits of the wider search:\n" + _gather(hits, [wider], words, talk, settings, deadline)


def _note(answer: dict[str, Any], hits: list[Passage], settings: Settings) -> dict[str, Any]:
    numbers = dict.fromkeys(reply.numbers(answer.get("sources", answer.get("source"))))
    cited = [hits[number - 1] for number in numbers if 1 <= number <= len(hits)][:4]
    if not (text := reply.text(answer.get("note"))) or not cited:
        raise Unreadable("the note cites no hit" if text else "the note is empty")
    ids = [item.id for item in cited]
    label = f"{max(item.date for item in cited)}, model's note, id {' '.join(ids)}"
    return {"text": clip(redaction.redact(text, settings), NOTE_CHARS), "ids": ids, "label": label}
