"""Turn a prompt into weighted terms."""

from __future__ import annotations

import itertools
import math

from subconscious.recall import boilerplate
from subconscious.text import cues, sentences, terms, wrappers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.index.reader import Reader
    from subconscious.records import Turn

HEAD, TAIL = 1200, 600
MOST_TERMS = 24
_SHORT_BYTES = 140  # One character of Japanese says about as much as three letters.
_GO_AHEAD_BYTES, _GO_AHEAD_WORDS = 36, 3
_MOST_BORROWED = 10
_MOST_RESPELLED = 4
_PRIOR_PASSAGES = 100
_PROJECT_NAME, _PART, _COMMON = 0.4, 0.5, 0.8  # What such a term's information is multiplied by.
_BORROWED = (0.9, 0.45)  # From the last message, and the one before.


class Query:
    """A query's `weights` hold each term's information, and `chance` that of picking one passage at random."""

    def __init__(self, text: str, chance: float) -> None:
        self.text, self.chance = text, chance
        self.weights: dict[str, float] = {}
        self.stands_for: dict[str, str] = {}  # The typed term, by the history's spelling of it.
        self.names: list[tuple[str, list[str]]] = []  # Identifiers, joined and in parts.
        self.in_talk: set[str] = set()  # The terms of the last messages.
        self.boilerplate: set[str] = set()  # The sentences that were left out, as many prompts have them.
        self.is_question = False
        self.asks_about_the_past = False
        self.errors: list[str] = []  # The error lines, if it is pasted text.
        self.has_new_subject = False  # The last messages lack most of its telling terms.
        self.is_bare = False  # It brings the agent little: it is short, and sends it to read nothing.
        self.carries_on = False  # It only answers or extends what was just said.

    @property
    def total(self) -> float:
        return sum(self.weights.values())

    def boosts(self) -> dict[str, float]:
        """Weigh the terms for tantivy, which applies its own idf."""
        found = {term: 0.4 if term in cues.COMMON else 1.0 for term in self.weights}
        return found | dict.fromkeys(self.stands_for, 0.8)


def build(reader: Reader, prompt: str, history: list[Turn], *, literal: bool = False) -> Query:
    """A long paste counts by its two ends. A follow-up borrows the terms of the messages that it refers to."""
    shared = set() if literal else boilerplate.of(prompt, reader)
    text = boilerplate.ends(boilerplate.without(boilerplate.ends(prompt, 4 * HEAD, 4 * HEAD), shared), HEAD, TAIL)
    talk = [boilerplate.without(wrappers.strip(turn.text)[-1500:], shared) for turn in history]
    query = Query(text if literal else _without_folders(text), math.log(reader.size + _PRIOR_PASSAGES))
    query.boilerplate = shared
    query.is_bare = len(query.text.encode(errors="replace")) <= _SHORT_BYTES and not _names_a_source(text)
    said = terms.of(query.text)
    query.weights = _weigh(query, reader, said, 1.0)
    _weigh_names(query, reader)
    if literal and not query.weights:  # A search by hand may be for nothing but small words.
        query.weights = dict.fromkeys(said, 1.0)
    query.weights |= {term: information(reader, term) for term in _small_names(query.text)}
    query.is_question = cues.wants_an_answer(query.text.strip().partition("\n")[0]) or "?" in query.text[-100:]
    query.in_talk = set(terms.of(" ".join(talk))) - cues.STOP
    own = set(said) - cues.STOP - cues.COMMON
    query.has_new_subject = not query.in_talk or 2 * len(own & query.in_talk) < len(own)
    query.carries_on = bool(history) and (_is_follow_up(said) or (_is_go_ahead(text) and not query.is_question))
    query.asks_about_the_past = query.is_question and not query.carries_on and _looks_back(query, said)
    if query.carries_on:
        for message, share in zip(talk[::-1], _BORROWED, strict=False):
            lent = _weigh(query, reader, terms.of(_without_folders(message[-400:])), share)
            query.weights |= _heaviest(lent, reader, _MOST_BORROWED)
    query.weights = _heaviest(query.weights, reader, MOST_TERMS)
    _respell(query, reader)
    return query


def information(reader: Reader, term: str) -> float:
    """Measure how surprising the term is, in nats. A prior stands in for history while there is little."""
    common = term in cues.COMMON or (term.isascii() and len(term) < (3 if term.isdigit() else 2))
    expected = _PRIOR_PASSAGES * (0.06 if common else 0.002)
    share = (reader.frequency(term) + expected) / (reader.size + _PRIOR_PASSAGES)
    return -math.log(min(share, 0.9)) * (_COMMON if common else 1)


def telling_words(reader: Reader, text: str) -> list[str]:
    """List words as they were typed, rarest first, for an exact search."""
    weights = {}
    for raw in text[: HEAD + TAIL].split():
        word = raw.strip(".,;:!?()[]{}<>\"'`*").partition("(")[0]
        found = [term for term in terms.of(word) if term not in cues.STOP and term not in cues.COMMON]
        if found and 3 <= len(word.encode()) <= 80:
            weights[word] = max(information(reader, term) for term in found) + (len(found) > 1)
    return sorted(weights, key=lambda word: -weights[word])


def _names_a_source(text: str) -> bool:
    """Tell a prompt that is a slash command, or has a link, an attached file, a document's path or a line of code."""
    words = [word.strip("\"'`()<>.,;:!?") for word in text.split()]
    if words and words[0].rfind("/") == 0:
        return True
    return any(
        "://" in word
        or (word.startswith("@") and "." in word)
        or ("/" in word and word.endswith(".md"))
        or ("." in word.partition(":")[0].strip("0123456789.") and word.partition(":")[2][:1].isdigit())
        for word in words
    )


def _without_folders(text: str) -> str:
    """The folders of a long path are shared by everything in them, and would count as many separate matches."""
    if "/" not in text:
        return text
    lines = [
        [w if w.count("/") < 3 else "/".join(w.rstrip("/").split("/")[-2:]) for w in line.split()]
        for line in text.split("\n")
    ]
    return "\n".join(map(" ".join, lines))


def _small_names(text: str) -> list[str]:
    """Find small words that are written as names: the CAN bus, a GET request, "we use Just"."""
    if text.isupper():
        return []
    words = text.split()[:200]
    named = [word for before, word in itertools.pairwise(words) if before[-1].islower() and word[0].isupper()]
    return [
        term for term in terms.of(" ".join(named)) if term in cues.STOP and len(term) > 1 and term not in cues.STRESSED
    ]


def _weigh(query: Query, reader: Reader, said: list[str], share: float) -> dict[str, float]:
    """Weigh the terms that the query doesn't have yet."""
    content = [term for term in said if term not in cues.STOP]
    new = [term for term in dict.fromkeys(content) if term not in query.weights]
    if len(new) > 2 * MOST_TERMS:  # Each costs a look-up.
        new = [term for term in new if term not in cues.COMMON]
        new = new[:MOST_TERMS] + new[MOST_TERMS:][-MOST_TERMS:]
    return {term: share * information(reader, term) for term in new}


def _heaviest(weights: dict[str, float], reader: Reader, most: int) -> dict[str, float]:
    kept = sorted(weights, key=lambda term: (not reader.frequency(term), -weights[term]))[:most]
    return {term: weights[term] for term in kept}


def _weigh_names(query: Query, reader: Reader) -> None:
    """`claim_event`, `claimEvent` and `claim-event` are one name, and count as one thing rather than three."""
    for parts in terms.names(query.text)[:12]:
        joined = "".join(terms.of("".join(parts).lower()))
        inner = [term for term in terms.of(" ".join(parts)) if term in query.weights]
        if reader.frequency(joined):
            query.weights[joined] = information(reader, joined)
            query.weights |= {term: _PART * information(reader, term) for term in inner}
        else:
            query.weights.pop(joined, None)
        if len(inner) > 1:
            query.names.append((joined, inner))
    # All of a project's history is about the project, whether or not it says so.
    for term in query.weights.keys() & terms.of(reader.scope.project.root.rpartition("/")[2]):
        query.weights[term] *= _PROJECT_NAME


def _looks_back(query: Query, said: list[str]) -> bool:
    """Tell a question about the past: it says so, or it is a short one on something that this talk has not named."""
    is_plain = query.is_bare and any(map(cues.wants_an_answer, sentences.split(query.text)[-1:]))
    is_direct = is_plain and not cues.REQUESTING.opens(query.text) and query.has_new_subject
    return is_direct or not cues.LOOKING_BACK.isdisjoint(said)


def _is_follow_up(said: list[str]) -> bool:
    own = {term for term in said if term not in cues.STOP and term not in cues.COMMON}
    refers = not cues.REFERRING.isdisjoint(said)
    return len(own) <= (4 if "same" in said else 0 if not refers else 2 if len(said) <= 8 else 1)


def _is_go_ahead(text: str) -> bool:
    """Tell a yes with a word or two after it, which in most languages are not on the list of small words."""
    is_short = len(text.encode(errors="replace")) <= _GO_AHEAD_BYTES and len(text.split()) <= _GO_AHEAD_WORDS
    return is_short and cues.AGREEING.opens(text)


def _respell(query: Query, reader: Reader) -> None:
    """Find the history's spelling of a short form, a typo or another form of the word."""
    unknown = [term for term in query.weights if len(term) >= 5 and term.isalpha() and not reader.frequency(term)]
    spellings = {term: [cues.SHORT_FORMS[term]] for term in query.weights if term in cues.SHORT_FORMS}
    for term in unknown[:_MOST_RESPELLED]:
        spellings.setdefault(term, [known for known in reader.starting_with(term[:3]) if _is_near(term, known)][:2])
    for term, others in spellings.items():
        for other in others:
            plain = other in cues.STOP or other in cues.COMMON
            if other not in query.weights and not plain and reader.frequency(other):
                query.stands_for[other] = term
                if not reader.frequency(term):
                    query.weights[term] = min(query.weights[term], 0.8 * information(reader, other))


def _is_near(typed: str, known: str) -> bool:
    """Tell two words with one letter missing, extra or swapped with the next, or a long shared beginning."""
    same = next((position for position, pair in enumerate(zip(typed, known, strict=False)) if pair[0] != pair[1]), None)
    if same is None:
        return min(len(typed), len(known)) >= 6
    one, other = typed[same:], known[same:]
    swapped = one[:2] == other[1::-1] and one[2:] == other[2:]
    return len(known) >= 5 and (same >= 7 or swapped or one[1:] == other or one == other[1:])
