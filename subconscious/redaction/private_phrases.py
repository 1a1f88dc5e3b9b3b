"""Know private text again, whole or in part, from checksums of its telling phrases.

A phrase is a run of words, whatever their case and whatever markup or function words stand between them. It is
telling if its weight reaches `_TELLING`: three short words, two long ones, or a name or number and one word more.
A name is telling by itself too, but only with its capital.
"""

import re
import unicodedata
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from subconscious.redaction.cleaning import Span
from subconscious.redaction.patterns import lazy
from subconscious.redaction.words import FUNCTION_WORDS

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Thai, Japanese, Chinese and Korean. Unlike `scripts.UNSPACED` this lacks Lao, and stored checksums depend on that."""
_CALENDAR = frozenset(
    """january february march april may june july august september october november december
    monday tuesday wednesday thursday friday saturday sunday""".split()  # noqa: SIM905
)
_WORD = (
    rf"\x01|\[(?:private|redacted)\]|[{_UNSPACED}]|\d{{1,3}}(?:[,.]\d{{3}})+\b|(?<=\s-)p"
    rf"|(?:[^\W_{_UNSPACED}]|[\u0300-\u036f])+"
)
_YEAR = lazy(r"(?:19|20)\d\d")
_IN_MID_SENTENCE = lazy(r"(?<=[\w,] )[^\W\d_]{4,}")
_CHARACTER, _ORDINARY, _LONG, _NAME, _TELLING = 3, 4, 6, 8, 12
_LONGEST = _TELLING // _CHARACTER


class _Word(NamedTuple):
    folded: str
    written: str
    start: int
    end: int


def marks(sections: list[str], public: str) -> set[int]:
    """Make the checksums of private sections. A phrase also said in public is no secret, unless it is a section."""
    said = {mark for mark, _ in _phrases(public)}
    found = set()
    for section in sections:
        words = _words(section)
        found |= set(map(_mark, [*_telling(words), *_names(section)])) - said
        whole = "".join(word.folded for word in words)
        if len(words) <= _LONGEST and len(whole.encode()) >= 3:
            found.add(_mark(whole))
    return found


def find(text: str, known: set[int]) -> Iterator[Span]:
    return (span for mark, span in _phrases(text) if mark in known)


def _words(text: str) -> list[_Word]:
    words = []
    for found in re.finditer(_WORD, text):
        folded = unicodedata.normalize("NFKC", found[0]).casefold().replace(",", "").replace(".", "")
        is_lone_letter = len(folded) == 1 and "a" <= folded <= "z"
        if folded not in FUNCTION_WORDS and not is_lone_letter:
            words.append(_Word(folded, found[0], *found.span()))
    return words


def _phrases(text: str) -> Iterator[tuple[int, Span]]:
    words = _words(text)
    for at, first in enumerate(words):
        if first.written.istitle():
            yield _mark(first.written), (first.start, first.end)
        phrase = ""
        for last in words[at : at + _LONGEST]:
            phrase += last.folded
            yield _mark(phrase), (first.start, last.end)


def _telling(words: list[_Word]) -> Iterator[str]:
    weights = list(map(_weight, words))
    for at in range(len(words)):
        for size in range(1, min(_LONGEST, len(words) - at) + 1):
            if sum(weights[at : at + size]) >= _TELLING:
                phrase = [word.folded for word in words[at : at + size]]
                yield "".join(phrase)
                if size == 2:
                    yield "".join(reversed(phrase))  # "the Leeds depot" is also "the depot in Leeds"


def _names(section: str) -> list[str]:
    return [word for word in _IN_MID_SENTENCE.findall(section) if word.istitle() and word.lower() not in _CALENDAR]


def _weight(word: _Word) -> int:
    if re.match(f"[{_UNSPACED}]", word.written):
        return _CHARACTER
    if word.folded in _CALENDAR or _YEAR.fullmatch(word.folded):
        return _ORDINARY
    if any(map(str.isdigit, word.folded)):
        return _TELLING if len(word.folded) >= (4 if word.folded.isdigit() else 6) else _NAME
    if len(word.folded) >= 16:
        return _TELLING
    if word.written != word.written.lower():
        return _NAME
    return _LONG if len(word.folded) >= 7 else _ORDINARY


def _mark(phrase: str) -> int:
    return zlib.crc32(phrase.encode())
