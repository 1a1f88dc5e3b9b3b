"""A live session as the model's passes see it, and how text is laid out for the model."""

import itertools
import time
from collections.abc import Sequence
from dataclasses import dataclass

from subconscious import hosts
from subconscious.advice import claims
from subconscious.hosts import tail
from subconscious.index.passage import Passage
from subconscious.index.reader import Reader
from subconscious.recall import excerpts
from subconscious.recall.context import Context
from subconscious.recall.query import Query
from subconscious.records import Event, Turn, clip
from subconscious.settings import Settings
from subconscious.store import archive, projects, scope, sessions

LANDING_S = 3
_LEAST_TURN_CHARS = 280
_HIT_CHARS = 1100
_TOOL_CHARS = 300
_BRIEF_CHARS = 400
_GIST_CHARS = 260


@dataclass
class Conversation:
    session: str
    messages: list[Turn]
    reader: Reader
    context: Context


def wait_for_reply(event: Event) -> None:
    """In Claude Code's terminal, Stop often fires before the reply is in the transcript."""
    end, reply = time.monotonic() + LANDING_S, event.reply.strip()[-200:]
    while reply and time.monotonic() < end:
        last = tail.last_messages(hosts.get(event.host), tail.read(event.transcript), 1)
        if last and last[0].role == "assistant" and last[0].text.strip().endswith(reply):
            return
        time.sleep(0.1)


def load(event: Event, settings: Settings) -> Conversation:
    """From the archive, so all of it is redacted."""
    context = Context(event.session, sessions.Prompts.read(event.session))
    turns = [t for parent, until in context.inherited.items() for t in archive.turns_of(parent)[1] if t.time <= until]
    messages = [turn for turn in turns + archive.turns_of(event.session)[1] if turn.role in ("user", "assistant")]
    reader = Reader(settings, scope.Scope(settings, projects.identify(event.cwd), for_model=True))
    return Conversation(event.session, messages, reader, context)


def render_turns(turns: list[Turn], each: int, total: int) -> list[str]:
    """The latest turns that fit, one line each, so that no text can pose as another speaker's.

    Long turns are shortened before old ones are left out.
    """
    while True:
        lines = [f"{turn.role}: {claims.condense(turn.text, each)}" for turn in turns]
        sizes = list(itertools.accumulate(len(line.encode()) + 1 for line in reversed(lines)))
        if not sizes or sizes[-1] <= total or each <= _LEAST_TURN_CHARS:
            return lines[-max(1, sum(size <= total for size in sizes)) :]
        each = max(_LEAST_TURN_CHARS, each * 2 // 3)


def render_hit(number: int, item: Passage, text: str, remark: str = "") -> str:
    kind = {"turn": "past session", "note": f"note {item.who}", "memory": f"{item.who} memory"}[item.kind]
    return " ".join(f"[{number}] ({', '.join(filter(None, (item.date, kind, remark)))}) {text}".split())


def brief_text(item: Passage, asked: Query) -> str:
    """For a lesser hit, so that more of them fit."""
    whole = full_text(item)
    return whole if len(whole) <= _BRIEF_CHARS + 150 or not item.text else excerpts.excerpt(item, asked, _BRIEF_CHARS)


def gist(item: Passage) -> str:
    """For a passage that was chosen for what it concludes, rather than for words that match."""
    answer = claims.condense(item.text, _GIST_CHARS)
    asked = claims.condense(item.asked, max(60, _GIST_CHARS - len(answer))) if item.opens else ""
    return " ".join(f"{who}: {text}" for who, text in (("user", asked), (item.who, answer)) if text)


def full_text(item: Passage, words: Sequence[str] = ()) -> str:
    """What was said. Of what was run, only the errors and the lines that hold one of `words`."""
    if item.kind != "turn":
        return clip(f"{item.asked}: {item.text}" if item.asked else item.text, _HIT_CHARS)
    lines = item.clues.split("\n")
    wanted = [line for line in lines if any(word.casefold() in line.casefold() for word in words)]
    tools = " ".join(dict.fromkeys(wanted + [line for line in lines if not line.startswith("$ ")]))
    parts = (("user", item.asked), ("tools", clip(tools, _TOOL_CHARS)), (item.who, item.text))
    return " ".join(f"{who}: {clip(text, _HIT_CHARS)}" for who, text in parts if text)
