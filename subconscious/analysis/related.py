"""The memories that the model is shown with a chunk, so that it can supersede them and won't repeat them."""

import itertools

from subconscious.analysis import proposals, request
from subconscious.index.passage import Passage
from subconscious.index.reader import Reader
from subconscious.index.splitting import pieces
from subconscious.recall import query
from subconscious.store import memories, scope, staging, workspaces
from subconscious.store.memories import Memory
from subconscious.text import cues, terms

_MOST_NEWEST = 40
_MOST_FITTING = 30
_MOST_STAGED = 15
_MOST_EARLIER = 40


def to(body: str, reader: Reader, earlier: list[Memory], room: request.Room) -> list[Passage]:
    """The newest stored ones come first and by date, since they are the same for every chunk of the project."""
    newest = reader.tagged(*own_memories(reader), limit=_MOST_NEWEST, newest=True)
    own = [_as_passage(memory) for memory in proposals.distinct(earlier)[::-1][:_MOST_EARLIER]]
    staged = [_as_passage(memory) for memory in _staged(body, reader.scope)]
    in_turn = itertools.chain.from_iterable(itertools.zip_longest(own, _fitting(body, reader), staged))
    by_need = {memory.id: memory for memory in [*filter(None, in_turn), *newest]}
    steady = {memory.id for memory in newest}
    return sorted(request.fitting(list(by_need.values()), room), key=lambda m: (m.id not in steady, m.time, m.id))


def own_memories(reader: Reader) -> list[list[str]]:
    """Tags for this project's memories and the global ones, however wide recall's scope is set."""
    return [["kind:memory"], ["key:" + key for key in (*reader.scope.project.keys, scope.EVERYWHERE)]]


def _as_passage(memory: Memory) -> Passage:
    item = Passage(memory.id, "memory", memory.date, type=memory.type, text=memory.text)
    item.keys, item.session = memory.keys, memory.session
    return item


def _fitting(body: str, reader: Reader) -> list[Passage]:
    """Those that fit each stretch of the text best."""
    own = own_memories(reader)
    stretches = [
        reader.best(query.build(reader, piece, []).weights, 5, having=own, postings=10**9)
        for piece in pieces(body, max(1500, len(body) // 30))
    ]
    ranked = [found[position] for position in range(5) for found in stretches if position < len(found)]
    return list({memory.id: memory for memory in ranked}.values())[:_MOST_FITTING]


def _staged(body: str, visible: scope.Scope) -> list[Memory]:
    """A decision may be reversed before anyone has merged it."""
    found = [
        memory
        for other in map(workspaces.load, staging.latest_ready(visible.project.keys))
        if other and other.status == "ready" and visible.allows(other.keys, other.places)
        for memory in memories.load_all(lambda problem: None, other.proposal_paths())
        if not other.was_edited(memory)  # An edit is not redacted until the merge, or it marks it as superseded.
    ]
    said = set(terms.of(body)) - cues.STOP if found else set()
    return sorted(found, key=lambda memory: -len(said.intersection(terms.of(memory.all_text))))[:_MOST_STAGED]
