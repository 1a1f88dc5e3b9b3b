"""A live session as the model's passes see it, and how text is laid out for the model."""

import time
from dataclasses import dataclass

from subconscious import hosts
from subconscious.hosts import rows
from subconscious.recall import index, selection
from subconscious.recall.passage import Passage
from subconscious.records import Event, Turn, clip
from subconscious.settings import Settings
from subconscious.store import archive, project, scope, sessions

LANDING_S = 3


@dataclass
class Conversation:
    session: str
    messages: list[Turn]
    reader: index.Reader
    context: selection.Context


def wait_for_reply(event: Event) -> None:
    """In Claude Code's terminal, Stop often fires before the reply is in the transcript."""
    end, reply = time.monotonic() + LANDING_S, event.reply.strip()[-200:]
    while reply and time.monotonic() < end:
        last = rows.last_messages(hosts.get(event.host), rows.tail(event.transcript), 1)
        if last and last[0].role == "assistant" and last[0].text.strip().endswith(reply):
            return
        time.sleep(0.1)


def load(event: Event, settings: Settings) -> Conversation:
    """From the archive, so all of it is redacted."""
    state, inherited = sessions.read(event.session, "prompts"), sessions.read(event.session, "inherited")
    turns = [t for parent, until in inherited.items() for t in archive.turns_of(parent)[1] if t.time <= until]
    messages = [turn for turn in turns + archive.turns_of(event.session)[1] if turn.role in ("user", "assistant")]
    context = selection.Context(event.session, state.get("compacted", ""), state.get("shown", []))
    context.inherited = inherited
    reader = index.Reader(settings, scope.Scope(settings, project.identify(event.cwd), for_model=True))
    return Conversation(event.session, messages, reader, context)


def render_turns(turns: list[Turn], each: int, total: int) -> list[str]:
    """The latest turns that fit, one line each, so that no text can pose as another speaker's."""
    lines: list[str] = []
    for turn in reversed(turns):
        text = clip(turn.text, each)
        if len(turn.text) > each:  # Conclusions come last.
            text = f"{clip(turn.text, each // 2)} {' '.join(turn.text[-each // 2 :].split())}"
        total -= len(text.encode()) + 12
        if total < 0 and lines:
            break
        lines.append(f"{turn.role}: {text}")
    return lines[::-1]


def render_hit(number: int, item: Passage, text: str) -> str:
    kind = {"turn": "past session", "note": f"note {item.who}", "memory": f"{item.who} memory"}[item.kind]
    return f"[{number}] ({item.date}, {kind}) {' '.join(text.split())}"


def full_text(item: Passage, limit: int) -> str:
    errors = " ".join(line for line in item.clues.split("\n") if not line.startswith("$ "))
    if item.kind != "turn":
        return clip(f"{item.asked}: {item.text}" if item.asked else item.text, limit)
    parts = (("user", clip(item.asked, limit // 3)), ("tools", clip(errors, 150)), (item.who, clip(item.text, limit)))
    return " ".join(f"{who}: {text}" for who, text in parts if text)
