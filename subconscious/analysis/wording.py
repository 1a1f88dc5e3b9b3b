"""Whether a text that a model merged from memories says what they said, and nothing else."""

import itertools
import re
from collections.abc import Iterator

from subconscious.model import words
from subconscious.model.words import Kind
from subconscious.store.memories import Memory
from subconscious.text import cues, scripts, terms

_LEAST_KEPT = 0.5  # of each original's words
_LIMITS = re.compile(r"\b(?:before|after|only|if|off|over|under|more|less)\b")  # Search drops these; a rule can't.
_CLAUSE_END = re.compile(r"[.,;:!?](?!\w)|[\n—。，、；：！？]")
# Code, a flag, a word with a sign or a capital inside, and a capitalised word within a sentence.
_NAME = re.compile(
    r"`([^`\n]+)`|((?<![\w-])--?[a-z][\w-]*|\w+(?:[./_@]\w+)+|\w+[+#]+|\b\w+[A-Z]\w*|(?<=[a-z,] )[A-Z]\w+)", re.A
)


def fault(text: str, originals: list[Memory]) -> str:
    """Say how a merged text departs from its originals, or nothing. It may draw on their reasons."""
    said = "\n".join(part for memory in originals for part in (memory.text, memory.why))
    if _added(text, said) or not all(_holds(said, name) for name in _names(text)):
        return "it adds words that its originals don't have"
    if not set().union(*(_numbers(memory.text) for memory in originals)) <= _numbers(text) <= _numbers(said):
        return "it changes a number"
    if _moves_a_number(text, said):
        return "it gives a number to something else"
    if not all(_holds(text, name) for memory in originals for name in _names(memory.text)):
        return "it loses a name"
    if not _keeps_negations(text, originals):
        return "it changes a negation"
    if not set().union(*(_limits(memory.text) for memory in originals)) <= _limits(text) <= _limits(said):
        return "it changes a condition"
    if _swaps_words(text, originals):
        return "it swaps two words"
    kept, contents = _content(text), [(memory.type, _content(memory.text)) for memory in originals]
    if any(len(content & kept) < _LEAST_KEPT * len(content) for _, content in contents):
        return "it leaves out most of an original"
    if any(content - cues.COMMON - kept for kind, content in contents if kind == "preference"):
        return "it leaves out part of a rule"
    return ""


def _added(text: str, said: str) -> set[str]:
    """Only words that join may be new. Small ones such as "most", "may" and "some" change what is said."""
    joining = terms.of(" ".join(cues.SMALL_WORDS.entries() + cues.JOINING.entries()))
    return set(terms.of(_without_negations(text))).difference(terms.of(said), joining)


def _content(text: str) -> set[str]:
    return set(_telling(_without_negations(text)))


def _without_negations(text: str) -> str:
    return "".join(
        " " if any(word.kind is Kind.NEGATION for word in words.split(part)) and part.isascii() else part
        for part in re.split(r"([^\w'])", text)
    )


def _numbers(text: str) -> set[str]:
    return {word.key for word in words.split(text) if word.kind is Kind.NUMBER}


def _moves_a_number(text: str, said: str) -> bool:
    """Tell "5 retries, 30 seconds" from "30 retries, 5 seconds": each number keeps the word before or after it."""
    known = set().union(*_beside_numbers(said))
    return any(pairs and pairs.isdisjoint(known) for pairs in _beside_numbers(text))


def _beside_numbers(text: str) -> Iterator[set[tuple[str, str]]]:
    """Yield for each number its pairs with the telling words that stand next to it in its clause."""
    for clause in _CLAUSE_END.split(text):
        for number in (word for word in words.split(clause) if word.kind is Kind.NUMBER):
            before, after = _telling(clause[: number.start])[-1:], _telling(clause[number.end :])[:1]
            yield {(term, number.key) for term in before} | {(number.key, term) for term in after}


def _telling(text: str) -> list[str]:
    return [term for term in terms.of(text) if term not in cues.STOP]


def _limits(text: str) -> set[str]:
    return set(_LIMITS.findall(text.lower()))


def _swaps_words(text: str, originals: list[Memory]) -> bool:
    """Tell "B before A" from "A before B". Moving a clause reverses no three words, and a swap does."""
    now, orders = _places(text), [_places(memory.text) for memory in originals]
    for order in orders:
        kept = [word for word in order if word in now]
        for (at, first), (to, last) in itertools.combinations(enumerate(kept), 2):
            if now[first] < now[last] or (first in cues.STOP) != (last in cues.STOP):
                continue
            is_backed = any({first, last} <= other.keys() and other[last] < other[first] for other in orders)
            if not is_backed and any(now[last] < now[between] < now[first] for between in kept[at + 1 : to]):
                return True
    return False


def _places(text: str) -> dict[str, int]:
    """Give the position of each word that a text has only once."""
    found = terms.of(text)
    return {word: at for at, word in enumerate(found) if found.count(word) == 1 and word not in cues.FILLERS}


def _names(text: str) -> list[str]:
    return [code or name for code, name in _NAME.findall(text)]


def _holds(text: str, name: str) -> bool:
    flags = re.A if re.search(r"(?<!\w)-\w", name) else re.A | re.I  # `-d` is not `-D`.
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text.replace("`", ""), flags))


def _keeps_negations(text: str, originals: list[Memory]) -> bool:
    """What an original denies must still be denied, and nothing else may be."""
    now, before = _denied(text), [denied for memory in originals for denied in _denied(memory.text)]
    denied_now = set().union(*now)
    if bool(now) != bool(before) or not denied_now <= set().union(*before):
        return False
    for denied in filter(None, before):
        kept = denied & _content(text)
        if not kept <= denied_now or len(kept) < _LEAST_KEPT * len(denied):
            return False
    return True


def _denied(text: str) -> list[set[str]]:
    """List what each clause with a negation denies: the words after it, or all if it comes last or has no spaces."""
    found = []
    for clause in _CLAUSE_END.split(text):
        if negation := next((word for word in words.split(clause) if word.kind is Kind.NEGATION), None):
            after = "" if scripts.is_unspaced(negation.key[0]) else clause[negation.end :]
            found.append(_content(after) or _content(clause))
    return found
