"""The numbered hits of a generate request, from the index and from fff."""

import itertools
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from subconscious import files, log, state
from subconscious.advice import evidence
from subconscious.advice.conversation import Conversation, brief_text, full_text, gist, render_hit
from subconscious.index.passage import Passage
from subconscious.recall import fff
from subconscious.recall.query import Query
from subconscious.records import Problem
from subconscious.settings import Settings

_BYTES = 10_500
_GREP_S = 5

Item = TypeVar("Item")


def gather(
    hits: list[Passage], queries: list[Query], words: list[str], talk: Conversation, settings: Settings, deadline: float
) -> str:
    """Add to `hits` as many as fit, and return the new ones as text."""
    exact = [item for item in _grep(words, talk, settings, deadline) if not talk.context.holds(item)]
    lines, room = [], _BYTES
    for item, text in _candidates(queries, exact, words, talk):
        line = render_hit(len(hits) + 1, item, text, "already shown" if talk.context.was_shown(item) else "")
        if text and len(line.encode()) < room and all(item.id != hit.id for hit in hits):
            hits.append(item)
            lines.append(line)
            room -= len(line.encode()) + 1
    return "\n".join(lines) or "(none)"


def _candidates(
    queries: list[Query], exact: list[Passage], words: list[str], talk: Conversation
) -> Iterator[tuple[Passage, str]]:
    """In order of promise, with less text for the less promising."""
    groups = _in_turn(evidence.around(talk.reader, asked, talk.context, 20) for asked in queries)
    groups = list({group.items[-1].id: group for group in groups}.values())
    yield from ((item, full_text(item, words)) for group in groups[:2] for item in group.items)
    yield from ((item, full_text(item, words)) for item in exact[:3])
    yield from ((item, brief_text(item, group.query)) for group in groups[:4] for item in group.items)
    yield from ((item, brief_text(item, group.query)) for group in groups[:2] for item in group.neighbours)
    # Memories are short, and one that shares no word with the talk may still be what it needs.
    yield from ((item, gist(item)) for item in talk.reader.tagged(["kind:memory"], limit=6, newest=True))
    near = evidence.conclusions(talk.reader, [item for group in groups for item in group.items], talk.context, 10)
    yield from ((item, gist(item)) for item in _in_turn(items[:2] for items in near))
    yield from ((item, brief_text(item, group.query)) for group in groups for item in group.items)
    yield from ((item, full_text(item, words)) for item in exact[:8])


def _in_turn(lists: Iterable[list[Item]]) -> list[Item]:
    return [item for row in itertools.zip_longest(*lists) for item in row if item is not None]


def _grep(words: list[str], talk: Conversation, settings: Settings, deadline: float) -> list[Passage]:
    told = state.TOLD.path("fff-unavailable")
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
