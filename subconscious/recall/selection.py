"""Decide whether anything is worth saying, and what. Most prompts get nothing, so some imports come late."""

from __future__ import annotations

from subconscious import weights
from subconscious.index import layout
from subconscious.index.reader import POSTINGS
from subconscious.recall import boilerplate, excerpts, gates, ranking
from subconscious.recall import query as queries
from subconscious.text import cues, sentences, terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.index.passage import Passage
    from subconscious.index.reader import Reader
    from subconscious.recall.context import Context
    from subconscious.recall.decisions import Talk
    from subconscious.recall.query import Query
    from subconscious.recall.ranking import Hit
    from subconscious.records import Turn

POOL = 5
_MEMORIES = 4
_LATER = 3
_MOST_ITEMS = 3
_EXCHANGE_PASSAGES = 24
_NOTE_CHARS, _FIRST_CHARS, _OTHER_CHARS, _LEAST_CHARS, _LABEL_CHARS = 1000, 600, 300, 150, 40
_SHORT_REPLY_CHARS = 100
_RUNNER_UP = 0.5  # A second item may be this far below its gate.


class Selection:
    """A selection has passages with their excerpts. `reason` and the scored `candidates` are for `why`."""

    def __init__(self, reason: str) -> None:
        self.reason = reason
        self.items: list[tuple[Passage, str]] = []
        self.talks: list[Talk] = []  # that settled the prompt's subject, oldest first
        self.candidates: list[tuple[str, float]] = []


def select(reader: Reader, prompt: str, history: list[Turn], context: Context) -> Selection:
    query = queries.build(reader, prompt, history)
    hits, reason = eligible(reader, prompt, query, context)
    if not hits:
        return Selection(reason)
    passing = [hit for hit in hits if gates.passes(hit, query)]
    talks, change = _decision(hits, query, reader, context)
    best = hits[0] if talks or not passing else passing[0]
    gate = weights.GATE["decision" if talks else gates.name(best, query)]
    found = Selection(f"the best candidate scores {best.score:+.2f}, and its gate is {gate:+.2f}")
    found.candidates = [(hit.item.id, round(hit.score, 2)) for hit in hits[:5]]
    if not (talks or passing):
        return found
    if not all(context.was_shown(item) for talk in talks for item in talk.passages):
        found.talks = talks
    stored = [hit for hit in passing if hit.item.kind != "turn"]
    chosen = [*filter(None, [change]), *stored] if talks else _choose(best, hits, query, reader, context)
    quoted = _quoted(_news(chosen, hits, context), query, reader)
    lead = [pair for pair in quoted if any(pair[0] is hit.item for hit in passing)][:1]
    if lead or found.talks:
        found.items = lead + [pair for pair in quoted if pair not in lead]
    else:
        found.reason = "the agent already has what fits"
    return found


def eligible(reader: Reader, prompt: str, query: Query, context: Context) -> tuple[list[Hit], str]:
    """Rank what a prompt could get if it passed its gate, and give the reason in case that is nothing."""
    if query.carries_on:
        return [], "the prompt only carries the talk on"
    errors = gates.pasted_errors(boilerplate.without(prompt, query.boilerplate))
    if errors == []:
        return [], "the prompt is pasted text with no error line"
    hits = _fresh(candidates(reader, query, context, POOL), reader)
    if errors:
        query.errors = errors
        return [hit for hit in hits if gates.has_error(hit, errors)], "nothing stored has the pasted error"
    return hits, "nothing stored shares a telling word with the prompt"


def candidates(reader: Reader, query: Query, context: Context, pool: int) -> list[Hit]:
    """Rank passages, each memory in place of its turns. Memories are searched apart, so no turn crowds them out."""
    boosts = query.boosts()
    found = reader.best(boosts, _MEMORIES, having=[["kind:memory"]], postings=10 * POSTINGS)
    found += reader.best(boosts, pool, without=(context.session, context.since), skip=context.holds)
    hits = ranking.rank(query, _as_matched(found, query, reader, context))
    hits = [hit for hit in hits if hit.strengths]
    return ranking.without_sources_of_memories([hit for hit in hits if not _only_asked(hit, query)] or hits)


def current(found: list[Passage], reader: Reader, context: Context) -> list[Passage]:
    """Leave out what the agent has, what was superseded and other tools' runs, and add the turns' memories."""
    found = [item for item in found if not (context.holds(item) or reader.is_from_a_tool(item))]
    derived = reader.derived_from([turn for item in found if item.kind == "turn" for turn in item.turns])
    retired = [item for item in derived if item.kind == "retired"]
    if retired:
        from subconscious.recall import outdated

        found = [outdated.without_outdated(item, retired) if item.kind == "turn" else item for item in found]
    return found + [item for item in derived if item.kind == "memory" and not context.holds(item)]


def since(top: Hit, hits: list[Hit], query: Query, reader: Reader, context: Context) -> list[Hit]:
    """Search for later passages by a hit's terms, as the prompt's own may not find them."""
    from subconscious.recall import amendments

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


def _decision(hits: list[Hit], query: Query, reader: Reader, context: Context) -> tuple[list[Talk], Hit | None]:
    """Find the talks that settled the subject, if the best hit is a strong one in such a talk.

    With them comes any likely change that is in none of them, as an old value must not be given alone.
    """
    best = hits[0]
    if best.item.kind != "turn" or best.score < weights.GATE["decision"]:
        return [], None
    from subconscious.recall import decisions

    def usable(items: list[Passage]) -> list[Passage]:
        return [item for item in current(items, reader, context) if item.kind == "turn"]

    talk = decisions.settled(best, query.text, reader, usable)
    if not talk:
        return [], None
    change = _change(best, hits, query, reader, context)
    rivals = [hit.item for hit in hits[1:_MOST_ITEMS] if hit.score >= weights.GATE["decision"]]
    talks = decisions.with_others(talk, change.item if change else None, rivals, reader, usable)
    return talks, None if change and any(talk.has(change.item) for talk in talks) else change


def _change(best: Hit, hits: list[Hit], query: Query, reader: Reader, context: Context) -> Hit | None:
    from subconscious.recall import amendments

    return amendments.later(best, hits + _fresh(since(best, hits, query, reader, context), reader), query, reader)


def _choose(best: Hit, hits: list[Hit], query: Query, reader: Reader, context: Context) -> list[Hit]:
    """Take the best hit, what followed it, and the runners-up, each with what changed it."""
    from subconscious.recall import amendments

    change = _change(best, hits, query, reader, context)
    chosen = [change, best] if change else [best]
    runners_up = [hit for hit in hits[:_MOST_ITEMS] if hit is not best and gates.passes(hit, query, _RUNNER_UP)]
    if not _news(chosen, hits, context):  # Only what may be news is still worth a note.
        return [hit for hit in runners_up if hit.item.kind == "memory" or hit.item.time >= best.item.time]
    chosen += (_outcome if best.item.speaker == "user" else _sequel)(best, query, reader, context)
    for hit in runners_up:
        newer = amendments.later(hit, hits, query, reader)
        chosen += [newer, hit] if newer else [hit]
    return chosen


def _news(chosen: list[Hit], hits: list[Hit], context: Context) -> list[Hit]:
    """Leave out what the agent has had, in these words or the same, and give no fact twice."""
    shown = [hit for hit in hits if context.was_shown(hit.item)]
    news: list[Hit] = []
    for hit in chosen:
        if not context.has_fact(hit.item) and not any(_says_the_same(hit, other) for other in shown + news):
            news.append(hit)
    return news[:_MOST_ITEMS]


def _quoted(chosen: list[Hit], query: Query, reader: Reader) -> list[tuple[Passage, str]]:
    """Give each hit its excerpt, as far as there is room and it says more than the prompt."""
    found: list[tuple[Passage, str]] = []
    room, said = _NOTE_CHARS, set(terms.of(query.text))
    quoted: set[str] = set()
    for hit in chosen:
        shared = boilerplate.of(hit.item.typed, reader)
        _leave_out(hit.item, quoted)
        quoted |= shared
        limit = min(room, _OTHER_CHARS if found else _FIRST_CHARS)
        text = excerpts.excerpt(hit.item, query, limit) if limit >= _LEAST_CHARS else ""
        if not said.issuperset(terms.of(text)):
            found.append((hit.item, text))
            room -= len(text) + _LABEL_CHARS
    return found


def _fresh(hits: list[Hit], reader: Reader) -> list[Hit]:
    """Leave out the memories that name a file which this checkout no longer has."""
    ids = [hit.item.id for hit in hits if hit.item.kind == "memory"]
    if not ids:
        return hits
    from subconscious.index import stale

    project = reader.scope.project
    folders = [shard.folder for shard in reader.shards if not set(project.keys).isdisjoint(shard.keys)]
    gone = stale.among(ids, folders, project.worktree)
    return [hit for hit in hits if hit.item.id not in gone]


def _sequel(top: Hit, query: Query, reader: Reader, context: Context) -> list[Hit]:
    """Take what was said next, if it stays on the subject. The fix for a diagnosis often comes there."""
    turns = _following(top, 1, query, reader, context)
    if not turns:
        return []
    after = ranking.Hit(turns[0], query)
    shared = (after.vocabulary & top.vocabulary) - cues.COMMON
    is_report = len(after.vocabulary & cues.REPORTING) >= 2
    return [after] if not is_report and len(shared) + len(after.strengths) >= 3 else []


def _outcome(top: Hit, query: Query, reader: Reader, context: Context) -> list[Hit]:
    """Take the agent's answer to a long prompt, as a pasted error is of no use without what came of it.

    Of a long answer it takes the piece that is most on the subject, and the later of two equals.
    """
    pieces = []
    for position, item in enumerate(_following(top, _EXCHANGE_PASSAGES, query, reader, context), top.item.position + 1):
        if item.position != position or (item.typed and item.turns[0] != top.item.turns[0]):
            break
        if item.speaker == "assistant":
            pieces.append(ranking.Hit(item, query))
    return sorted(pieces, key=lambda hit: len(hit.strengths.keys() & hit.stated))[-1:]


def _following(top: Hit, most: int, query: Query, reader: Reader, context: Context) -> list[Passage]:
    """List in order the turns that come next in a hit's session, as far as the agent may be told them."""
    if top.item.kind != "turn":
        return []
    tags = [layout.position_tag(top.item.source, top.item.position + step + 1) for step in range(most)]
    found = _as_matched(reader.tagged(tags, limit=most), query, reader, context)
    return sorted([item for item in found if item.kind == "turn"], key=lambda item: item.position)


def _says_the_same(one: Hit, other: Hit) -> bool:
    """Tell two hits in the same words. One other word or sign, or another order, may make it another fact."""
    if any((sign in one.item.text) != (sign in other.item.text) for sign in "<>=+#"):
        return False
    if len(one.item.text) > 40 and _wording(one.stated) == _wording(other.stated):
        return True
    return _wording(one.said) == _wording(other.said)


def _wording(said: list[str]) -> list[str]:
    return [term for term in said if term not in cues.FILLERS]
