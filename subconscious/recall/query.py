"""A prompt as weighted terms."""

from __future__ import annotations

import math

from subconscious.recall import terms, vocabulary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.recall.index import Reader
    from subconscious.records import Turn

HEAD, TAIL = 1200, 600
MOST_TERMS = 32
P = dict(prior=150, p0=0.002, pc=0.06, hist=0.8, own=2, variant=0.8, cw=0.6)


class Query:
    """`weights` holds each term's information. `stands_for` maps a respelled term to the one that was typed."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.weights: dict[str, float] = {}
        self.stands_for: dict[str, str] = {}
        self.pairs: set[tuple[str, str]] = set()
        self.borrowed: set[str] = set()

    def boosts(self) -> dict[str, float]:
        """For tantivy, which applies its own idf."""
        found = {term: 0.4 if term in vocabulary.COMMON else 1.0 for term in self.weights}
        return found | dict.fromkeys(self.stands_for, 0.8)


def build(reader: Reader, prompt: str, history: list[Turn], *, literal: bool = False) -> Query:
    """A long paste counts by its two ends. A follow-up borrows the terms of the turns that it refers to."""
    query = Query(prompt if len(prompt) <= HEAD + TAIL else f"{prompt[:HEAD]}\n{prompt[-TAIL:]}")
    said = terms.of(query.text)
    _add(query, reader, said, 1.0)
    if literal and not query.weights:  # A search by hand may be for nothing but small words.
        query.weights = dict.fromkeys(said, 1.0)
    if history and _is_follow_up(said):
        own = set(query.weights)
        for turn in history[-2:]:
            _add(query, reader, terms.of(turn.text[-500:]), P["hist"])
        query.borrowed = query.weights.keys() - own
    if len(query.weights) > MOST_TERMS:
        known = sorted(query.weights, key=lambda term: (not reader.frequency(term), -query.weights[term]))
        query.weights = {term: query.weights[term] for term in known[:MOST_TERMS]}
    _respell(query, reader)
    return query


def information(reader: Reader, term: str) -> float:
    """How surprising it is to meet the term, in nats. A prior stands in for history while there is little."""
    common = term in vocabulary.COMMON or len(term) < 2 or (term.isdigit() and len(term) < 3)
    prior = P["pc"] if common else P["p0"]
    share = (reader.frequency(term) + P["prior"] * prior) / (reader.size + P["prior"])
    return -math.log(min(share, 0.9)) * (P["cw"] if common else 1)


def telling_words(reader: Reader, text: str) -> list[str]:
    """Words as they were typed, rarest first, for an exact search."""
    weights = {}
    for raw in text[: HEAD + TAIL].split():
        word = raw.strip(".,;:!?()[]{}<>\"'`*").partition("(")[0]
        found = [term for term in terms.of(word) if term not in vocabulary.STOP and term not in vocabulary.COMMON]
        if found and 3 <= len(word.encode()) <= 80:
            weights[word] = max(information(reader, term) for term in found) + (len(found) > 1)
    return sorted(weights, key=lambda word: -weights[word])


def _add(query: Query, reader: Reader, said: list[str], share: float) -> None:
    content = [term for term in said if term not in vocabulary.STOP]
    for term in content:
        if term not in query.weights and len(query.weights) < 3 * MOST_TERMS:
            query.weights[term] = share * information(reader, term)
    query.pairs.update(zip(content, content[1:], strict=False))


def _is_follow_up(said: list[str]) -> bool:
    own = {term for term in said if term not in vocabulary.STOP and term not in vocabulary.COMMON}
    return len(own) <= (P["own"] if vocabulary.REFERRING.intersection(said) else 0) or (
        len(own) <= 4 and "same" in said
    )


def _respell(query: Query, reader: Reader) -> None:
    """Find the history's spelling of a short form, a typo or another form of the word."""
    unknown = 0
    for term in query.weights:
        others = [vocabulary.SHORT_FORMS[term]] if term in vocabulary.SHORT_FORMS else []
        if (
            not others
            and len(term) >= 5
            and term.isalpha()
            and not reader.frequency(term)
            and (unknown := unknown + 1) <= 4
        ):
            others = [other for other in reader.starting_with(term[:3]) if _is_near(term, other)][:2]
        for other in others:
            if other not in query.weights and other not in vocabulary.STOP and other not in vocabulary.COMMON:
                query.stands_for[other] = term
    for other, term in query.stands_for.items():
        if not reader.frequency(term):
            query.weights[term] = min(query.weights[term], information(reader, other)) * P["variant"]


def _is_near(typed: str, known: str) -> bool:
    """One letter missing, extra or swapped with the next, or a long shared beginning."""
    same = next((place for place, pair in enumerate(zip(typed, known, strict=False)) if pair[0] != pair[1]), None)
    if same is None:
        return min(len(typed), len(known)) >= 6
    one, other = typed[same:], known[same:]
    swapped = one[:2] == other[1::-1] and one[2:] == other[2:]
    return len(known) >= 5 and (same >= 7 or swapped or one[1:] == other or one == other[1:])
