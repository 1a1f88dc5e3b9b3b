"""A live session as the model's passes see it."""

import heapq
from dataclasses import dataclass

from subconscious.index import wrappers
from subconscious.index.reader import Reader
from subconscious.recall.context import Context
from subconscious.records import Event, Turn
from subconscious.settings import Settings
from subconscious.store import archive, projects, scope, sessions

MESSAGES = ("user", "assistant")


@dataclass
class Conversation:
    """`turns` hold what was done as well as what was said."""

    session: str
    turns: list[Turn]
    reader: Reader
    context: Context

    @property
    def messages(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.role in MESSAGES]


def load(event: Event, settings: Settings, pending: Turn | None = None) -> Conversation:
    """From the archive, so all of it is redacted. `pending` is a prompt that may not be there yet."""
    context = Context(event.session, sessions.Prompts.read(event.session))
    turns = [
        turn
        for parent, until in context.inherited.items()
        for turn in _shareable(parent, settings)
        if turn.time <= until
    ]
    turns += _shareable(event.session, settings)
    if pending and turns and turns[-1].text == pending.text:
        turns[-1].role = pending.role  # A headless run's first prompt is archived as a task.
    elif pending:
        turns.append(pending)
    reader = Reader(settings, scope.Scope(settings, projects.identify(event.cwd), for_model=True))
    for turn in turns:
        if turn.role == "user":
            turn.text = wrappers.strip(turn.text)
    return Conversation(event.session, [turn for turn in turns if turn.text], reader, context)


def _shareable(session: str, settings: Settings) -> list[Turn]:
    """A session may have worked in a project that no model may see, wherever it began."""
    parts = [turns for header, turns in archive.parts_of(session) if scope.may_use_model(settings, header.places)]
    return list(heapq.merge(*parts, key=lambda turn: turn.time))
