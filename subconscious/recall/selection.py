"""Decide whether anything is worth saying, and what. Most prompts get nothing."""

from __future__ import annotations

from subconscious.index import terms
from subconscious.index.reader import POSTINGS
from subconscious.recall import changes, excerpts, ranking, vocabulary
from subconscious.recall import query as queries

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.index.passage import Passage
    from subconscious.index.reader import Reader
    from subconscious.recall.context import Context
    from subconscious.recall.query import Query
    from subconscious.recall.ranking import Hit
    from subconscious.records import Turn
    from subconscious.store.mailbox import Note

POOL = 8
_LATER = 3
_NOTE_CHARS, _FIRST_CHARS, _OTHER_CHARS, _LEAST_CHARS, _LABEL_CHARS = 1000, 400, 300, 150, 40
_RUNNER_UP = -1.0  # The least score of a second item, once the first has passed the gate.
_BEHIND, _STRONG = 4.0, 2.0  # It may be this far behind the first, or any distance if it is strong itself.


class Selection:
    """`candidates` are (id, score), for `why`."""

    def __init__(self, reason: str) -> None:
        self.reason = reason
        self.items: list[tuple[Passage, str]] = []
        self.candidates: list[tuple[str, float]] = []


def select(reader: Reader, prompt: str, history: list[Turn], context: Context) -> Selection:
    query = queries.build(reader, prompt, history)
    if not (hits := candidates(reader, query, context, POOL)):
        return Selection("nothing stored shares a telling word with the prompt")
    found = Selection(f"the best candidate scores {hits[0].score:+.2f}, and the gate is 0")
    found.candidates = [(hit.item.id, round(hit.score, 2)) for hit in hits[:5]]
    if hits[0].score < 0:
        return found
    room = _NOTE_CHARS
    for hit in _choose(hits, query, reader, context):
        limit = min(room, _OTHER_CHARS if found.items else _FIRST_CHARS)
        if limit >= _LEAST_CHARS and (text := excerpts.excerpt(hit.item, query, limit)):
            found.items.append((hit.item, text))
            room -= len(text) + _LABEL_CHARS
    if not found.items:
        found.reason = "what fits has been shown in this session, or states nothing"
    return found


def candidates(reader: Reader, query: Query, context: Context, pool: int) -> list[Hit]:
    """Ranked, with each memory in place of its turns."""
    found = reader.best(query.boosts(), pool, without=(context.session, context.since), skip=context.holds)
    hits = ranking.rank(query, current(found, reader, context))
    # An unanswered asking of this very prompt matches perfectly, and tells nothing.
    asked = query.text.split()
    telling = [hit for hit in hits if hit.strengths and (hit.item.text or hit.item.asked.split() != asked)]
    return ranking.without_sources_of_memories(telling)


def repeats(item: Passage, text: str, note: Note) -> bool:
    """Whether the model's note already gives this item's fact."""
    one, other = (set(terms.of(words)) - vocabulary.STOP for words in (text, note.text))
    return item.id in note.ids or len(one & other) >= 0.7 * min(len(one), len(other)) > 0


def _choose(hits: list[Hit], query: Query, reader: Reader, context: Context) -> list[Hit]:
    """The best hit, led by what changed it, then what followed it and the runners-up, with no fact twice."""
    top = hits[0]
    chosen = [*_changes_to(top, hits, query, reader, context), top]
    shown = [hit for hit in hits if context.was_shown(hit.item)]

    def is_known(hit: Hit) -> bool:
        return context.was_shown(hit.item) or any(_says_the_same(hit, other) for other in shown)

    if all(map(is_known, chosen)):
        others = [hit for hit in hits[1:3] if hit.score >= 0 and hit.item.time >= top.item.time]
    else:
        others = _sequel(top, query, reader, context) + _runners_up(hits, query)
    distinct: list[Hit] = []
    for hit in chosen + others:
        if not is_known(hit) and not any(_says_the_same(hit, other) for other in distinct):
            distinct.append(hit)
    return distinct


def _changes_to(top: Hit, hits: list[Hit], query: Query, reader: Reader, context: Context) -> list[Hit]:
    """What changed the hit, and what changed that in turn, newest first."""
    newer = changes.later(top, hits, query) or changes.later(top, _since(top, hits, query, reader, context), query)
    if not newer:
        return []
    newest = changes.later(newer, [hit for hit in hits if hit.score >= _RUNNER_UP], query)
    return [newest, newer] if newest else [newer]


def _sequel(top: Hit, query: Query, reader: Reader, context: Context) -> list[Hit]:
    after = changes.beside(top, 1, query, reader)
    if after and _continues(after, top) and after.item in current([after.item], reader, context):
        return [after]
    return []


def _runners_up(hits: list[Hit], query: Query) -> list[Hit]:
    """Each led by what changed it."""
    least = min(max(hits[0].score - _BEHIND, _RUNNER_UP), _STRONG)
    found = []
    for hit in hits[1:3]:
        if hit.score >= least and hit.chatter < 2:
            newer = changes.later(hit, hits, query)
            found += [newer, hit] if newer else [hit]
    return found


def _since(top: Hit, hits: list[Hit], query: Query, reader: Reader, context: Context) -> list[Hit]:
    """Later passages on the same terms, which a long history may have crowded out of the candidates."""
    if len(hits) < POOL - 2:
        return []
    boosts = {term: 1.0 for term in top.strengths if term not in vocabulary.COMMON}
    # A change is often told in the old statement's words rather than the prompt's.
    rest = [term for term in dict.fromkeys(top.terms) if term not in boosts and term not in vocabulary.COMMON]
    boosts |= dict.fromkeys(sorted(rest, key=lambda term: (-top.terms.count(term), -len(term)))[:4], 0.6)
    own = (context.session, context.since)
    found = reader.best(boosts, _LATER, without=own, after=top.item.time, postings=POSTINGS // 3)
    known = {hit.item.id for hit in hits}
    return ranking.rank(query, current([item for item in found if item.id not in known], reader, context))


def current(found: list[Passage], reader: Reader, context: Context) -> list[Passage]:
    """Without what the agent has and the turns of superseded memories, and with the memories of the other turns."""
    found = [item for item in found if not context.holds(item)]
    derived = reader.derived_from([turn for item in found if item.kind == "turn" for turn in item.turns])
    outdated = {turn for item in derived if item.kind == "retired" for turn in item.turns}
    found = [item for item in found if item.kind != "turn" or outdated.isdisjoint(item.turns)]
    return found + [item for item in derived if item.kind == "memory" and not context.holds(item)]


def _continues(after: Hit, hit: Hit) -> bool:
    shared = (after.vocabulary & hit.vocabulary) - vocabulary.COMMON
    return after.chatter < 2 and len(shared) + len(after.strengths) >= 2


def _says_the_same(one: Hit, other: Hit) -> bool:
    """The same answer, or the same words but for everyday ones. One other name or number makes it another fact."""
    if one.item.id == other.item.id or (len(one.item.text) > 40 and one.item.text == other.item.text):
        return True
    return one.vocabulary ^ other.vocabulary <= vocabulary.COMMON and _negations(one) == _negations(other)


def _negations(hit: Hit) -> int:
    return sum(map(hit.item.searchable.lower().count, ("not ", "n't ", "never ", "no ")))
