"""Find a phrase as whole words, knowing only its hashes.

Letter case and punctuation don't count. A match may start and end at the parts of an identifier (`myQuokkaToken`,
`quokka_token`, `quokka2`), and at any character of a script that is written without spaces.
"""

import functools
import hashlib
import itertools
import re
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

# Stored hashes depend on how a text is split, so this module shares no rule with `text` and must never change one.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_MARKS = "\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"  # Accents and vowel signs, which \w lacks.
# These two are compiled on first use: their wide ranges take long, and most runs have no phrase to find.
_WORD = f"[{_UNSPACED}]+|(?:[^\\W_{_UNSPACED}]+|[{_MARKS}])+"
_IS_UNSPACED = f"[{_UNSPACED}]"
# On a word's shape: retry|Policy, HTTP|Reply, and quokka|2 but not the digits inside a hash.
_CUT = re.compile(r"(?<=[a0])(?=A)|(?<=A)(?=Aaa)|(?<=[aA]{2})(?=0+(?:$|Aa))")
_WHOLE_WORD = f"[{_UNSPACED}]|[^\\W_{_UNSPACED}]+"
_MOST_REMEMBERED = 500_000

WordRun = tuple[int, int, str]
"""A text's length in words, a hint of the first word, and its hash."""


class Phrase(NamedTuple):
    """`hint` is 10 bits of its letters, to skip most places. `hashes` are of its spellings."""

    length: int
    hint: int
    hashes: list[str]


class Finder:
    def __init__(self, salted: Iterable[tuple[str, Phrase]]) -> None:
        self._known = defaultdict[int, dict[int, list[tuple[str, Phrase]]]](dict)
        self._clean: set[int] = set()
        for salt, phrase in salted:
            self._known[phrase.length].setdefault(phrase.hint, []).append((salt, phrase))

    def is_in(self, text: str) -> bool:
        """One `forget` reads each text several times over, so those that were clean are remembered."""
        if not self._known or hash(text) in self._clean:
            return False
        if self._search(text):
            return True
        if len(self._clean) < _MOST_REMEMBERED:
            self._clean.add(hash(text))
        return False

    def _search(self, text: str) -> bool:
        split = _Split(text)
        for length, by_hint in self._known.items():
            for start in [start for start in split.edges if start + length in split.edges]:
                for salt, phrase in by_hint.get(hint(split.letters[start : start + length]), ()):
                    if any(salted_hash(salt, form) in phrase.hashes for form in split.spellings(start, length)):
                        return True
        return False


class WordRuns:
    """Finds the texts that 0.1.0 forgot. They are hashed by whole words, so no `Phrase` can be made from one."""

    def __init__(self, salted: Iterable[tuple[str, str, WordRun]]) -> None:
        self._by_hint: dict[int, list[tuple[int, str, str, str]]] = {}
        for salt, forgotten_at, (length, first_hint, hashed) in salted:
            self._by_hint.setdefault(first_hint, []).append((length, hashed, salt, forgotten_at))

    def is_in(self, text: str, said: str = "") -> bool:
        """With `said`, only a text that was forgotten after that time counts."""
        if not self._by_hint:
            return False
        words = re.findall(_WHOLE_WORD, unicodedata.normalize("NFKC", text).casefold())
        starts = {word for word in set(words) if hint(word) in self._by_hint}
        return bool(starts) and any(
            salted_hash(salt, " ".join(words[position : position + length])) == hashed
            for position, word in enumerate(words)
            if word in starts
            for length, hashed, salt, forgotten_at in self._by_hint[hint(word)]
            if said <= forgotten_at
        )

    def was_in(self, text: str, said: str) -> bool:
        """From the turns that it already had, 0.1.0 also took a text inside an identifier."""
        return bool(self._by_hint) and self.is_in(" ".join(_Split(text).parts), said)


def make(text: str, salt: str) -> Phrase:
    split = _Split(text)
    hashes = sorted(salted_hash(salt, form) for form in split.spellings(0, len(split.letters)))
    return Phrase(len(split.letters), hint(split.letters), hashes)


def letters(text: str) -> str:
    return _Split(text).letters


def salted_hash(salt: str, text: str) -> str:
    return hashlib.sha256(f"{salt}{text}".encode(errors="replace")).hexdigest()


def hint(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace")) & 1023


class _Split:
    """`edges` are the offsets in `letters` at which a part starts or ends."""

    def __init__(self, text: str) -> None:
        self._text = unicodedata.normalize("NFKC", text)
        self.parts = list(itertools.chain.from_iterable(map(_parts_between_spaces, self._text.split())))
        self.letters = "".join(self.parts)
        self.edges = set(itertools.accumulate(map(len, self.parts), initial=0))

    @functools.cached_property
    def _word_edges(self) -> set[int]:
        return set(itertools.accumulate(len("".join(_parts(word))) for word in re.findall(_WORD, self._text)))

    def spellings(self, start: int, length: int) -> set[str]:
        """With identifiers whole and in parts, so that `GitHub` is both `github` and `git_hub`."""
        inside = [edge for edge in range(start + 1, start + length) if edge in self.edges]
        between_words = [edge for edge in inside if edge in self._word_edges]
        between_parts = [e for e in inside if e in self._word_edges or not re.match(_IS_UNSPACED, self.letters[e])]
        return {
            " ".join(self.letters[left:right] for left, right in itertools.pairwise([start, *cuts, start + length]))
            for cuts in (between_words, between_parts)
        }


@functools.lru_cache(50_000)
def _parts_between_spaces(text: str) -> tuple[str, ...]:
    return tuple(part for word in re.findall(_WORD, text) for part in _parts(word))


@functools.lru_cache(50_000)
def _parts(word: str) -> tuple[str, ...]:
    if re.match(_IS_UNSPACED, word):
        return tuple(word)
    cuts = [cut.start() for cut in _CUT.finditer("".join(map(_shape, word)))]
    return tuple(word[start:end].casefold() for start, end in itertools.pairwise([0, *cuts, len(word)]))


def _shape(character: str) -> str:
    if character.isdigit():
        return "0"
    return "A" if character.isupper() else "a"
