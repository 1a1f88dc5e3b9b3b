"""The memories that the model is shown with a chunk, so that it can supersede them and won't repeat them."""

from subconscious.analysis import proposals
from subconscious.index import terms
from subconscious.index.passage import Passage
from subconscious.index.reader import Reader
from subconscious.index.splitting import pieces
from subconscious.recall import query, vocabulary
from subconscious.store import memories, scope, workspaces
from subconscious.store.memories import Memory

_MOST_STORED = 50
_MOST_STAGED = 15
_MOST_EARLIER = 40
_STAGED_SESSIONS = 50


def to(body: str, reader: Reader, space: workspaces.Workspace, earlier: list[Memory]) -> dict[str, Passage]:
    unstored = _staged(body, reader.scope, space) + proposals.distinct(earlier)[-_MOST_EARLIER:]
    return _stored(body, reader) | {memory.id: _as_passage(memory) for memory in unstored}


def own_memories(reader: Reader) -> list[list[str]]:
    """Tags for this project's memories and the global ones, however wide recall's scope is set."""
    return [["kind:memory"], ["key:" + key for key in (*reader.scope.project.keys, scope.EVERYWHERE)]]


def _as_passage(memory: Memory) -> Passage:
    item = Passage(memory.id, "memory", memory.date, who=memory.type, text=memory.text)
    item.keys, item.session = memory.keys, memory.session
    return item


def _stored(body: str, reader: Reader) -> dict[str, Passage]:
    """Those that fit each stretch of the text best, then the newest."""
    own = own_memories(reader)
    stretches = [
        reader.best(query.build(reader, piece, []).weights, 5, having=own, postings=10**9)
        for piece in pieces(body, max(1500, len(body) // 30))
    ]
    ranked = [found[position] for position in range(5) for found in stretches if position < len(found)]
    best = list({memory.id: memory for memory in ranked}.values())[: _MOST_STORED - 10]
    return {memory.id: memory for memory in best + reader.tagged(*own, limit=10, newest=True)}


def _staged(body: str, visible: scope.Scope, space: workspaces.Workspace) -> list[Memory]:
    """A decision may be reversed before anyone has merged it."""
    others = [
        other
        for other in workspaces.every((workspaces.OPEN,))
        if other.status == "ready" and set(other.keys) & set(space.keys) and visible.allows(other.keys, other.places)
    ]
    found = [
        memory
        for other in others[-_STAGED_SESSIONS:]
        for memory in memories.load_all(lambda problem: None, other.proposal_paths())
        if not other.was_edited(memory)  # An edit is not redacted until the merge, or it marks it as superseded.
    ]
    said = set(terms.of(body)) - vocabulary.STOP if found else set()
    return sorted(found, key=lambda memory: len(said.intersection(terms.of(memory.all_text))))[-_MOST_STAGED:]
