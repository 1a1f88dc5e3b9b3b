"""Hits from fff, which finds what the index can't: part of a word, or a note that was saved a moment ago."""

import time

from subconscious import files, log, state
from subconscious.advice.conversation import Conversation
from subconscious.advice.material.request import Hit
from subconscious.records import Problem
from subconscious.settings import Settings
from subconscious.text import terms

_SECONDS = 3
_MOST = 3


def unindexed(words: list[str], talk: Conversation) -> list[str]:
    """Those of `words` that the index has nothing for. The others would cost a process and find the same again."""
    reader, own = talk.reader, (talk.session, talk.context.since)
    return [
        word
        for word in words
        if reader.stale or not all(reader.best({term: 1}, 1, without=own) for term in terms.of(word))
    ]


def find(words: list[str], talk: Conversation, settings: Settings, deadline: float) -> list[Hit]:
    if not words:
        return []
    from subconscious.recall import fff  # Many prompts have no such word.

    told, own = state.TOLD.path("fff-unavailable"), "" if talk.context.since else talk.session
    seconds = min(_SECONDS, (deadline - time.monotonic()) / 3)
    try:
        found = fff.grep(words[: settings.fff.max_terms], settings, talk.reader.scope, seconds, _MOST, own)
    except fff.Unavailable as problem:
        if not files.stamp(told):
            files.write(told, "")
            log.write("generate", f"going on with the index alone: {problem}")
        return []
    except Problem as problem:
        log.write("generate", f"going on with the index alone: {problem}")
        return []
    files.remove(told)
    new = [item for item in found if not talk.context.holds(item)]
    return [[item] for item in new[:_MOST]]
