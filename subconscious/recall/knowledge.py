"""What is no knowledge, however well it matches: bare questions, logs, routine work, and superseded words."""

from __future__ import annotations

from subconscious.recall import excerpts, ranking
from subconscious.text import cues, sentences, terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.index.passage import Passage
    from subconscious.recall.query import Query
    from subconscious.recall.ranking import Hit

_SHORT_REPLY_CHARS = 240
_SAME_REQUEST = 0.7
_FEW_WORDS = 2
_IN_CODE = ("`", "=", "_", "--")
_NOT_KNOWING = (
    "i don't have", "i do not have", "i don't know", "i do not know", "i don't see", "i don't recall", "i have no",
    "i can't find", "i couldn't find", "i can't see", "i can't tell", "i'm not sure", "no record", "i will look",
    "i'll look", "i'll check", "could you", "can you ", "weiß ich nicht", "je ne sais pas", "no lo sé", "não sei",
    "не знаю", "わかりません", "分かりません", "不知道", "不清楚", "모르겠",
)  # fmt: skip
_GONE = "[superseded]"


def states_something(item: Passage, query: Query) -> bool:
    """An exchange that gives no answer can still hold a fact in the user's own words, unless they only asked."""
    if item.kind != "turn" or _is_answer(item):
        return True
    words = item.text if item.speaker == "user" else item.asked if item.opens else ""
    parts = sentences.split(words)
    statements = [sentence for sentence in parts if not cues.is_question(sentence)]
    if len(parts) > 3 and 2 * sum(map(sentences.is_prose, parts)) < len(parts):
        return False  # A pasted log.
    news = set(terms.of(" ".join(statements))) - cues.STOP - query.weights.keys()
    return len(news) >= 2


def is_routine(hit: Hit, query: Query) -> bool:
    """The same request as now, and what was done about it then, with no reason or rule in it."""
    if hit.item.kind != "turn" or not cues.REASONING.isdisjoint(hit.stated):
        return False
    if not (cues.asks_for_work(hit.item.asked) and cues.asks_for_work(query.text)):
        return False
    return ranking.likeness(hit, query) >= _SAME_REQUEST or _only_confirms(hit, query)


def _only_confirms(hit: Hit, query: Query) -> bool:
    """The prompt has most of an old request, which the reply only tells back: "Marked as done in the table"."""
    reply = sentences.split(excerpts.substance(hit.item))
    if len(reply) != 1 or any(mark in reply[0] for mark in _IN_CODE):
        return False
    asked, told = set(hit.asked) - cues.STOP, set(hit.stated) - cues.STOP
    is_asked_again = 2 * len(asked & query.weights.keys()) >= len(asked) and cues.REASONING.isdisjoint(hit.asked)
    news = told - asked - cues.COMMON - cues.REPORTING
    return is_asked_again and not told.isdisjoint(asked) and len(news) <= _FEW_WORDS


def without_outdated(item: Passage, retired: list[Passage]) -> Passage:
    """The turn's other facts stay. Only what a superseded memory quoted goes, and the sentences that repeat it."""
    for memory in retired:
        if not set(memory.turns).isdisjoint(item.turns):
            item.asked, item.text = (cut_outdated(text, memory.outdated) for text in (item.asked, item.text))
    return item


def _is_answer(item: Passage) -> bool:
    if item.speaker == "user" or not item.text:
        return False
    if len(item.text) > _SHORT_REPLY_CHARS:
        return True
    reply = item.text.lower().replace("’", "'")
    statements = [sentence for sentence in sentences.split(reply) if not cues.is_question(sentence)]
    return bool(statements) and not _admits_not_knowing(statements[0], item.asked)


def _admits_not_knowing(statement: str, asked: str) -> bool:
    """In a usual phrase, or by a denial that is about knowing and has nothing of the subject."""
    if any(sign in statement for sign in _NOT_KNOWING):
        return True
    said = set(terms.of(statement))
    if cues.DENYING.isdisjoint(said) or cues.KNOWING.isdisjoint(said):
        return False
    other_words = said - cues.DENYING - cues.KNOWING - cues.STOP - cues.COMMON
    is_exact = any(mark in statement for mark in (*_IN_CODE, *"0123456789"))
    return len(other_words) <= _FEW_WORDS and other_words.isdisjoint(terms.of(asked)) and not is_exact


def cut_outdated(text: str, outdated: str) -> str:
    """`outdated` is a superseded memory's quote, and its fact on the next line."""
    quote, _, fact = outdated.partition("\n")
    telling = set(terms.of(f"{quote} {fact}")) - cues.STOP
    kept = []
    for sentence in sentences.split(text):
        clauses = sentence.replace("; ", ", ").split(", ")
        current = [clause for clause in clauses if not _repeats(clause, quote, telling)]
        kept.append(sentence if current == clauses else ", ".join([_GONE, *current]))
    return " ".join([sentence for sentence in kept if sentence != _GONE]) if _GONE in "".join(kept) else text


def _repeats(clause: str, quote: str, telling: set[str]) -> bool:
    found = set(terms.of(clause)) - cues.STOP
    shared = found & telling
    is_exact = any(term[0].isdigit() for term in shared)
    is_quoted = bool(quote) and quote.casefold() in clause.casefold()
    return is_quoted or is_exact or len(shared) >= max(1, min(len(found), len(telling)) / 2)
