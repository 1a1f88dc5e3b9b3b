"""Text as the words that a quote is compared by, in any script, each with its place and how far it may vary."""

import enum
import functools
import re
import unicodedata
from typing import NamedTuple

from rapidfuzz.distance import OSA

from subconscious.text import cues, scripts


class Kind(enum.Enum):
    PLAIN = enum.auto()  # a quote may leave it out or respell it, but never add it
    SMALL = enum.auto()  # a quote may also add it
    MARKUP = enum.auto()  # a link's target or a list's number, which is no part of the sentence
    NUMBER = enum.auto()  # with its signs and units; always exact
    NEGATION = enum.auto()  # always exact


class Word(NamedTuple):
    key: str
    kind: Kind
    start: int
    end: int


# Scripts without spaces are compared letter by letter, but for their negations.
_UNSPACED = scripts.UNSPACED + "\u1000-\u109f\u1780-\u17ff"  # also Burmese and Khmer
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0970-\u0dff"
_LETTERS = rf"(?:[^\W\d_{_UNSPACED}]|[{_MARKS}])++"
_WORD = re.compile(
    rf"""(?P<markup> \]\([^\s()]{{1,300}}\) | ^[ \t]*+\d{{1,2}}(?=[.)][ ]) )
    | (?P<layout> ^[ \t]*+[>+]++(?=[ ]) | [-=]> | ={{3,}} )
    | (?P<number> (?:(?<![\w-])[-−])?\d++(?:[.,]\d++)*+ | != | [<>=+≠≤≥%$€£¥] )
    | ない | ません | なかっ | なく | ไม่ | อย่า | ห้าม | (?!・)[{_UNSPACED}]
    | {_LETTERS}(?:['’](?:t|s|ll|re|ve|d|m)\b)?""",
    re.M | re.X | re.I,
)
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_ACCENTS = re.compile("[\u0300-\u036f]")
_AUXILIARIES = "do does did is are was were has have had should would could must need"
_SPELT_OUT = {f"{verb}nt": (verb, "not") for verb in _AUXILIARIES.split()}
_SPELT_OUT |= {"cant": ("can", "not"), "cannot": ("can", "not"), "wont": ("will", "not")}
_CONTRACTED = {"ll": "will", "re": "are", "ve": "have", "d": "would", "m": "am"}
_LISTED = {
    Kind.NEGATION: cues.NEGATING.entries() + cues.WITHOUT.entries() + cues.MAY_NEGATE.entries(),
    Kind.NUMBER: cues.NUMBERS.entries(),
    Kind.SMALL: cues.SMALL_WORDS.entries(),
}


def _key(word: str) -> str:
    decomposed = unicodedata.normalize("NFKD", word.strip()).casefold()
    return _ACCENTS.sub("", decomposed).replace("’", "'").replace("−", "-")


_KINDS = {_key(word): kind for kind, listed in _LISTED.items() for word in listed}


@functools.lru_cache(5000)  # One chunk's turns are searched for each of its memories.
def split(text: str) -> tuple[Word, ...]:
    """List the words. Case, accents, spacing, punctuation and Markdown make no difference, and "don't" is "do not"."""
    found = []
    for match in _WORD.finditer(text):
        key = _key(match[0])
        if match["markup"]:
            found.append(Word(key, Kind.MARKUP, *match.span()))
        elif match["number"]:
            found.append(Word(_THOUSANDS.sub("", key), Kind.NUMBER, *match.span()))
        elif not match["layout"]:
            found += [Word(part, _KINDS.get(part, Kind.PLAIN), *match.span()) for part in _spelt_out(key)]
    return tuple(found)


def _spelt_out(key: str) -> tuple[str, ...]:
    stem, _, ending = key.partition("'")
    if ending in _CONTRACTED:
        return stem, _CONTRACTED[ending]
    return _SPELT_OUT.get(stem + ending, (stem + ending,))


def is_respelt(one: Word, other: Word) -> bool:
    """Tell whether two words differ only by a typo. Opposites often differ at the start: import and export."""
    if one.key[0] != other.key[0] or {one.kind, other.kind} - {Kind.PLAIN, Kind.SMALL}:
        return False
    short, long = sorted((one.key, other.key), key=len)
    distance = OSA.distance(short, long, score_cutoff=2)
    if distance == 2:
        return len(short) >= 8 and short[:3] == long[:3]
    if distance != 1 or len(short) < 3:
        return False
    # In a short word, another letter or ending makes another name: mysql and mssql, http and https.
    if len(short) == len(long):
        return len(short) >= 6 or sorted(short) == sorted(long)
    return len(short) >= 5 or short[-1] == long[-1]
