"""What a request starts with whatever the talk is about, so that a provider's prefix cache can hold it."""

import math

from subconscious import files
from subconscious.advice.conversation import Conversation
from subconscious.advice.material.request import Source
from subconscious.briefing.materials import Outline
from subconscious.index.passage import Passage
from subconscious.index.reader import Reader
from subconscious.recall.context import Context
from subconscious.store import scope

MEMORY_CHARS = 12_000
SESSION_CHARS = 3000
_MOST_READ = 500
_STEPS = 4


def memories(reader: Reader, context: Context) -> list[Passage]:
    """The project's and the global ones, in the order in which they were saved, so that a new one comes last."""
    ours = ["key:" + key for key in (*reader.scope.project.keys, scope.EVERYWHERE)]
    found = {
        item.id: item
        for tags in (["kind:memory"], ["type:preference"])
        for item in reader.tagged(tags, ours, limit=_MOST_READ, newest=True)
        if item.kind == "memory" and not context.holds(item)
    }
    return sorted(found.values(), key=lambda item: (files.Stamp(item.stamp).modified, item.time, item.id))


def listed(saved: list[Passage], chars: int) -> list[Source]:
    """Without their reasons. If they don't fit, the oldest are left out, and preferences only after all others.

    They go a quarter of the room at a time, so that most new memories still leave the list's start as it was.
    """
    facts = {item: Source(item, item.text) for item in saved}
    facts = {item: fact for item, fact in facts.items() if fact.size <= chars}
    excess, step = sum(fact.size for fact in facts.values()) - chars, max(1, chars // _STEPS)
    to_free = math.ceil(excess / step) * step
    for item in sorted(facts, key=lambda item: item.type == "preference"):
        if (excess if item.type == "preference" else to_free) <= 0:
            break
        freed = facts.pop(item).size
        to_free, excess = to_free - freed, excess - freed
    return list(facts.values())


def sessions(talk: Conversation, outlines: list[Outline], chars: int) -> list[Source]:
    """The latest sessions in brief, oldest first. What the user said lately seldom shares a word with the prompt."""
    own, told = {talk.session, *talk.context.inherited}, []
    for outline in outlines:
        if outline.session in own or not talk.reader.scope.allows(outline.keys, outline.places):
            continue
        source = Source(Passage(outline.session, "turn", outline.last), _in_brief(outline))
        if source.said and source.size <= chars:
            told.append(source)
            chars -= source.size
    return told[::-1]


def _in_brief(outline: Outline) -> str:
    said = dict.fromkeys([outline.asked, *(text for text, _ in outline.remarks)])
    parts = [("user", text) for text in said] + [("assistant, at the end", outline.ending)]
    return " ".join(f"{who}: {text}" for who, text in parts if text)
