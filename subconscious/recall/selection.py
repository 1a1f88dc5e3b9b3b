"""Decide whether anything is worth saying, and what. Most prompts get nothing."""

from __future__ import annotations

from subconscious import weights
from subconscious.index import layout
from subconscious.index.reader import POSTINGS
from subconscious.recall import amendments, boilerplate, excerpts, outdated, ranking
from subconscious.recall import query as queries
from subconscious.text import cues, sentences, terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.index.passage import Passage
    from subconscious.index.reader import Reader
    from subconscious.recall.context import Context
    from subconscious.recall.query import Query
    from subconscious.recall.ranking import Hit
    from subconscious.records import Turn

POOL = 8
_MEMORIES = 4
_SEVERAL_MEMORIES = 5
_LATER = 3
_MOST_ITEMS = 3
_NOTE_CHARS, _FIRST_CHARS, _OTHER_CHARS, _LEAST_CHARS, _LABEL_CHARS = 1000, 600, 300, 150, 40
_FIRST_AMONG_MEMORIES = 400  # Where a project has memories, they carry the detail.
_SHORT_REPLY_CHARS = 100
_RUNNER_UP = -1.0  # The least score of a second item, once the first has passed the gate.


class Selection:
    """A selection has passages with their excerpts. `reason` and the scored `candidates` are for `why`."""

    def __init__(self, reason: str) -> None:
        self.reason = reason
        self.items: list[tuple[Passage, str]] = []
        self.candidates: list[tuple[str, float]] = []


def select(reader: Reader, prompt: str, history: list[Turn], context: Context) -> Selection:
    query = queries.build(reader, prompt, history)
    hits = _with_margin(candidates(reader, query, context, POOL), reader)
    if not hits:
        return Selection("nothing stored shares a telling word with the prompt")
    found = Selection(f"the best candidate scores {hits[0].score:+.2f}, and the gate is 0")
    found.candidates = [(hit.item.id, round(hit.score, 2)) for hit in hits[:5]]
    if hits[0].score < 0:
        return found
    room, said = _NOTE_CHARS, set(terms.of(query.text))
    first_chars = _FIRST_AMONG_MEMORIES if reader.has("kind:memory") else _FIRST_CHARS
    quoted: set[str] = set()
    for hit in _choose(hits, query, reader, context):
        shared = boilerplate.of(hit.item.typed, reader)
        _leave_out(hit.item, quoted)
        quoted |= shared
        limit = min(room, _OTHER_CHARS if found.items else first_chars)
        text = excerpts.excerpt(hit.item, query, limit) if limit >= _LEAST_CHARS else ""
        if not said.issuperset(terms.of(text)):
            found.items.append((hit.item, text))
            room -= len(text) + _LABEL_CHARS
    if not found.items:
        found.reason = "the agent already has what fits"
    return found


def candidates(reader: Reader, query: Query, context: Context, pool: int) -> list[Hit]:
    """Rank passages, each memory in place of its turns. Memories are searched apart, so no turn crowds them out."""
    boosts = query.boosts()
    found = reader.best(boosts, _MEMORIES, having=[["kind:memory"]], postings=10 * POSTINGS)
    found += reader.best(boosts, pool, without=(context.session, context.since), skip=context.holds)
    hits = ranking.rank(query, _as_matched(found, query, reader, context))
    hits = [hit for hit in hits if hit.strengths]
    return ranking.without_sources_of_memories([hit for hit in hits if not _only_asked(hit, query)] or hits)


def current(found: list[Passage], reader: Reader, context: Context) -> list[Passage]:
    """Leave out what the agent has or was superseded, and add the memories that came from these turns."""
    found = [item for item in found if not context.holds(item)]
    derived = reader.derived_from([turn for item in found if item.kind == "turn" for turn in item.turns])
    retired = [item for item in derived if item.kind == "retired"]
    found = [outdated.without_outdated(item, retired) if item.kind == "turn" else item for item in found]
    return found + [item for item in derived if item.kind == "memory" and not context.holds(item)]


def since(top: Hit, hits: list[Hit], query: Query, reader: Reader, context: Context) -> list[Hit]:
    """Search for later passages by a hit's terms, as the prompt's own may not find them."""
    own, known = (context.session, context.since), {hit.item.id for hit in hits}
    boosts = amendments.search_terms(top, reader)
    found = reader.best(
        boosts, _LATER, without=own, after=top.item.time, postings=POSTINGS // 3, skip=lambda item: item.id in known
    )
    later = [ranking.Hit(item, query) for item in _as_matched(found, query, reader, context)]
    return [hit for hit in later if not _only_asked(hit, query)]


def _only_asked(hit: Hit, query: Query) -> bool:
    """Tell an earlier asking whose short reply only asks back, or denies with nothing of the subject.

    Such a passage gives way to any other, but by itself it stays. A reply that opens with "No," is an answer.
    """
    asked, reply = hit.item.asked, hit.item.text
    if not (hit.item.opens and cues.is_question(asked)) or len(reply) > _SHORT_REPLY_CHARS:
        return False
    if all(map(cues.is_question, sentences.split(reply))):
        return True
    says_no = cues.negates(reply.split()[0]) and len(reply.split()[0]) <= len("Nein,")
    return cues.negates(reply) and not says_no and query.weights.keys().isdisjoint(hit.stated)


def _with_margin(hits: list[Hit], reader: Reader) -> list[Hit]:
    """Where a project has its memories, what only a past turn says is less likely to matter."""
    if reader.count("kind:memory") >= _SEVERAL_MEMORIES:
        for hit in hits:
            hit.score -= weights.MARGIN["turn_among_memories"] if hit.item.kind == "turn" else 0
    return sorted(hits, key=lambda hit: -round(hit.score, 6))


def _as_matched(found: list[Passage], query: Query, reader: Reader, context: Context) -> list[Passage]:
    """Make passages `current`, and take out the boilerplate that they share with the prompt."""
    items = current(found, reader, context)
    for item in items:
        _leave_out(item, query.boilerplate)
    return items


def _leave_out(item: Passage, unwanted: set[str]) -> None:
    """Take these sentences out of the user's words in a turn."""
    if item.kind == "turn":
        item.asked = boilerplate.without(item.asked, unwanted)
    if item.speaker == "user":
        item.text = boilerplate.without(item.text, unwanted)


def _choose(hits: list[Hit], query: Query, reader: Reader, context: Context) -> list[Hit]:
    """Take the best hit, what followed it, and the runners-up, each led by what changed it, with no fact twice."""
    top, runners_up = hits[0], hits[1:_MOST_ITEMS]
    change = amendments.later(top, hits + since(top, hits, query, reader, context), query, reader)
    chosen = [change, top] if change else [top]
    shown = [hit for hit in hits if context.was_shown(hit.item)]

    def is_known(hit: Hit) -> bool:
        """An old value never comes without its change, even if the agent has had that."""
        if hit is change and not is_known(top):
            return False
        return context.has_fact(hit.item) or any(_says_the_same(hit, other) for other in shown)

    if all(map(is_known, chosen)):  # Only what passes the gate by itself, and may be news, is still worth a note.
        passing = [hit for hit in runners_up if hit.score >= 0]
        chosen += [hit for hit in passing if hit.item.kind == "memory" or hit.item.time >= top.item.time]
    else:
        chosen += _sequel(top, query, reader, context)
        for hit in [hit for hit in runners_up if hit.score >= _RUNNER_UP]:
            newer = amendments.later(hit, hits, query, reader)
            chosen += [newer, hit] if newer else [hit]
    distinct: list[Hit] = []
    for hit in chosen:
        if not is_known(hit) and not any(_says_the_same(hit, other) for other in distinct):
            distinct.append(hit)
    return distinct[:_MOST_ITEMS]


def _sequel(top: Hit, query: Query, reader: Reader, context: Context) -> list[Hit]:
    """Take what was said next, if it stays on the subject. The fix for a diagnosis often comes there."""
    tags = [layout.position_tag(top.item.source, top.item.position + 1)] if top.item.kind == "turn" else []
    turns = [item for item in _as_matched(reader.tagged(tags, limit=1), query, reader, context) if item.kind == "turn"]
    if not turns:
        return []
    after = ranking.Hit(turns[0], query)
    shared = (after.vocabulary & top.vocabulary) - cues.COMMON
    is_report = len(after.vocabulary & cues.REPORTING) >= 2
    return [after] if not is_report and len(shared) + len(after.strengths) >= 2 else []


def _says_the_same(one: Hit, other: Hit) -> bool:
    """Tell two hits in the same words. One other word or sign, or another order, may make it another fact."""
    if any((sign in one.item.text) != (sign in other.item.text) for sign in "<>=+#"):
        return False
    if len(one.item.text) > 40 and _wording(one.stated) == _wording(other.stated):
        return True
    return _wording(one.said) == _wording(other.said)


def _wording(said: list[str]) -> list[str]:
    return [term for term in said if term not in cues.FILLERS]
