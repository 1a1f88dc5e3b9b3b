"""What the model gets to write a note from: memories, the latest sessions, the talk, and hits."""

import itertools
from dataclasses import dataclass

from subconscious.advice.conversation import Conversation
from subconscious.advice.material import exact, hits, script, standing
from subconscious.advice.material.request import Hit, Request
from subconscious.briefing.materials import Outline
from subconscious.index.passage import Passage
from subconscious.recall import query
from subconscious.recall.query import Query
from subconscious.settings import Settings

HIT_CHARS = 6000
"""For the talk and the hits together, which is the part of a request that no cache holds."""
_TALK_CHARS = 1500
_TURN_CHARS = 900
_TURNS = 6
_POOL = 30


@dataclass
class Material:
    talk: Conversation
    memories: list[Passage]
    outlines: list[Outline]
    hits: list[Hit]
    words: list[str]

    def lay_out(self, scale: float = 1) -> Request:
        """In a small window, what was found for this talk gives way more slowly than what always comes."""
        request = Request()
        request.add_sources("Memories", standing.listed(self.memories, int(standing.MEMORY_CHARS * scale**2)))
        told = standing.sessions(self.talk, self.outlines, int(standing.SESSION_CHARS * scale**2))
        request.add_sources("Latest sessions", told, series="S")
        said = script.text(script.fit(self.talk.messages[-_TURNS:], _TURN_CHARS, int(_TALK_CHARS * scale)))
        request.add("Conversation", said)
        request.add_sources("Hits", request.choose(self.hits, int(HIT_CHARS * scale) - len(said), self.words))
        shown = [label for label, source in request.sources.items() if self._was_shown(source.item)]
        if shown:
            request.add("The agent was already shown", " ".join(shown))
        return request

    def _was_shown(self, item: Passage) -> bool:
        return bool(item.source) and self.talk.context.was_shown(item)  # A briefing tells only part of an outline.


def gather(talk: Conversation, outlines: list[Outline], settings: Settings, deadline: float) -> Material:
    messages, reader = talk.messages, talk.reader
    last = max(position for position, turn in enumerate(messages) if turn.role == "user")
    prompt = messages[last]
    queries = [query.build(reader, prompt.text, messages[max(0, last - 2) : last])]
    others = [turn for turn in messages[-3:] if turn is not prompt]
    if others:
        queries.append(query.build(reader, "\n".join(turn.text[:1200] for turn in (prompt, *others)), []))
    words = query.telling_words(reader, prompt.text)[: settings.fff.max_terms]
    found = _search(queries, talk)
    found[2:2] = exact.find(exact.unindexed(words, talk), talk, settings, deadline)
    return Material(talk, standing.memories(reader, talk.context), outlines, found, words)


def widened(words: list[str], talk: Conversation, settings: Settings, deadline: float) -> list[Hit]:
    """Hits for the model's own words."""
    found = _search([query.build(talk.reader, "\n".join(words), [])], talk)
    found[2:2] = exact.find(words, talk, settings, deadline)
    return found


def _search(queries: list[Query], talk: Conversation) -> list[Hit]:
    each = [hits.search(talk.reader, asked, talk.context, _POOL) for asked in queries]
    in_turn = [match for row in itertools.zip_longest(*each) for match in row if match]
    return hits.promising(in_turn, talk.reader, talk.context)
