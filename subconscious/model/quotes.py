"""Find what a model quoted. It may copy loosely, but it may not add a claim, or change a number or a negation."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from subconscious.model import words
from subconscious.model.words import Kind, Word

MAX_CHARS = 2000
_LEAST_BYTES = 6
_LONGEST_KEPT_GAP = 120
_NEGATION_REACH = 4
_STEPS_PER_WORD = 5
_ELLIPSIS = re.compile(r"\.\s?\.\s?\.+|…+")
_SPEAKER = r"(?:user|human|assistant|agent|subagent|task|plan|question|document|ran|error|memory|quote|hit \d+)"
_LABELS = re.compile(
    rf"""\A(?:[\s"'“*>#-]*+(?:\[[^\]\n]{{1,60}}\](?!\()(?:\s*+\([^)\n]{{1,120}}\))?:?|{_SPEAKER}\**+\s?[:：]))+
    | \[[\d, ]{{1,20}}\][\s."'”]*+\Z""",
    re.I | re.X,
)
_CLAUSE_END = re.compile(r"[.,;:!?](?!\w)|[\n()—。，、；：！？]")

TOO_SHORT = "the quote is missing or too short"
TOO_LONG = f"the quote is over {MAX_CHARS:,} characters"
ABSENT = "the quote is not in the source"
_CHANGED = {Kind.NUMBER: "the quote changes a number", Kind.NEGATION: "the quote changes a negation"}


class Match(NamedTuple):
    source: int  # its position among the sources
    text: str  # the source's own words


class Search(NamedTuple):
    matches: list[Match]  # in the order of the sources
    why_not: str  # empty if there is a match; never holds any of the text


class _Walk(NamedTuple):
    """How far a quote follows a source from one of its words."""

    first: int
    stop: int
    followed: int
    slips: int
    why_not: str = ""


def find(quote: str, sources: Sequence[str]) -> Search:
    """Find the sources that hold the quote most closely, or the reason why none does."""
    if len(quote) > MAX_CHARS:
        return Search([], TOO_LONG)
    unlabelled = _LABELS.sub("", unicodedata.normalize("NFC", quote))
    pieces = [piece for part in _ELLIPSIS.split(unlabelled) if (piece := words.split(part))]
    if not any(map(_is_telling, pieces)):
        return Search([], TOO_SHORT)
    found, misses = [], []
    for position, given in enumerate(sources):
        source = unicodedata.normalize("NFC", given)
        walks = _follow(pieces, source)
        if walks[-1].why_not:
            misses.append((sum(walk.followed for walk in walks), walks[-1].why_not))
        else:
            found.append((sum(walk.slips for walk in walks), Match(position, _own_words(walks, source))))
    if not found:
        return Search([], max(misses, default=(0, ABSENT))[1])
    fewest = min(slips for slips, _ in found)
    return Search([match for slips, match in found if slips == fewest], "")


def _is_telling(piece: Sequence[Word]) -> bool:
    """A few letters would be found anywhere, but "4 TB" is a whole claim."""
    is_quantity = len(piece) > 1 and piece[0].kind is Kind.NUMBER
    return is_quantity or sum(len(word.key.encode()) for word in piece) >= _LEAST_BYTES


def _follow(pieces: list[tuple[Word, ...]], source: str) -> list[_Walk]:
    """Follow the pieces between ellipses, each after the one before, up to the first that is not there."""
    said, walks = words.split(source), list[_Walk]()
    for piece in pieces:
        after = walks[-1].stop if walks else 0
        walk = _best_walk(piece, said, after)
        if walks and not walk.why_not:
            walk = walk._replace(why_not=_hidden_by_gap(source, said, after, walk.first))
        walks.append(walk)
        if walk.why_not:
            break
    return walks


def _best_walk(piece: Sequence[Word], said: Sequence[Word], after: int) -> _Walk:
    best = _Walk(after, after, 0, 0, ABSENT)
    openings, steps = {word.key[0] for word in piece[:3]}, 0
    for first in range(after, len(said)):
        if said[first].key[0] not in openings:
            continue
        if first and said[first - 1].kind is Kind.NEGATION and said[first].key[0] != piece[0].key[0]:
            continue  # The quote's first words would stand in for the negation.
        walk = _walk(piece, said, first)
        if not walk.why_not and not walk.slips:
            return walk
        best = min(best, walk, key=lambda tried: (bool(tried.why_not), -tried.followed, tried.slips))
        steps += walk.followed + walk.slips
        if steps > _STEPS_PER_WORD * (len(said) + len(piece)):
            break  # A source that repeats itself would cost a whole walk from each of its words.
    return best


def _walk(piece: Sequence[Word], said: Sequence[Word], first: int) -> _Walk:
    """Step through a quote and a source. One word in four may be a slip: respelt, left out, or a small one put in."""
    here, there, stop, followed, slips = 0, first, first, 0, 0
    most_slips = 1 + len(piece) // 4
    while here < len(piece) and slips <= most_slips:
        wanted, ahead = piece[here], said[there : there + 3]
        quoted, spoken = _same(piece[here : here + 2], ahead)
        if not quoted and ahead and words.is_respelt(wanted, ahead[0]):
            quoted, spoken, slips = 1, 1, slips + 1
        if quoted:
            here, there, followed = here + quoted, there + spoken, followed + quoted
            stop = there
        elif followed and ahead and ahead[0].kind is Kind.MARKUP:
            there += 1
        elif wanted.kind in (Kind.SMALL, Kind.MARKUP) and wanted.key not in [word.key for word in ahead]:
            here, slips = here + 1, slips + 1
        elif followed and ahead and ahead[0].kind not in _CHANGED:
            there, slips = there + 1, slips + 1
        else:
            break
    if here == len(piece):
        return _Walk(first, stop, followed, slips, "" if slips <= most_slips and slips < followed else ABSENT)
    changed = [word.kind for word in (piece[here], *said[stop : stop + 1]) if word.kind in _CHANGED and followed]
    return _Walk(first, stop, followed, slips, _CHANGED[changed[0]] if changed else ABSENT)


def _same(quoted: Sequence[Word], spoken: Sequence[Word]) -> tuple[int, int]:
    """Count the words of each that spell the same at their start: "roll back" is "rollback", but "2 5" is not "25"."""
    if spoken and quoted[0].key == spoken[0].key:
        return 1, 1
    for one, other, counts in ((quoted, spoken, (1, 2)), (spoken, quoted, (2, 1))):
        if one and len(other) > 1 and one[0].kind is Kind.PLAIN and one[0].key == other[0].key + other[1].key:
            return counts
    return 0, 0


def _hidden_by_gap(source: str, said: Sequence[Word], start: int, stop: int) -> str:
    """An ellipsis must not turn "do not use it" into "do ... use it", nor put a later number in place of the first."""
    gap = said[start:stop]
    if gap and (_from_negation(source, said, stop, start) < stop or _to_negation(source, said, start) > start):
        return _CHANGED[Kind.NEGATION]
    if said[stop].kind is Kind.NUMBER and any(word.kind is Kind.NUMBER for word in gap):
        return _CHANGED[Kind.NUMBER]
    return ""


def _from_negation(source: str, said: Sequence[Word], first: int, earliest: int = 0) -> int:
    """Find the negation that comes shortly before this word in its clause, or else the word itself."""
    for position in reversed(range(max(earliest, first - _NEGATION_REACH), first)):
        if _CLAUSE_END.search(source, said[position].end, said[position + 1].start + 1):
            break
        if said[position].kind is Kind.NEGATION:
            return position
    return first


def _to_negation(source: str, said: Sequence[Word], stop: int) -> int:
    """Go one word further if the clause goes on with a negation, as German and Japanese ones do."""
    if stop == len(said) or said[stop].kind is not Kind.NEGATION:
        return stop
    return stop if _CLAUSE_END.search(source, said[stop - 1].end, said[stop].start + 1) else stop + 1


def _own_words(walks: list[_Walk], source: str) -> str:
    """Give the source's words, with a negation that the quote cut off, and what a short ellipsis left out."""
    said = words.split(source)
    spans = [[said[walk.first].start, said[walk.stop - 1].end] for walk in walks]
    spans[0][0] = said[_from_negation(source, said, walks[0].first)].start
    spans[-1][1] = said[_to_negation(source, said, walks[-1].stop) - 1].end
    start, end = spans[0]
    parts = []
    for next_start, next_end in spans[1:]:
        if next_start - end > _LONGEST_KEPT_GAP:
            parts.append(_unbroken(source, start, end))
            start = next_start
        end = next_end
    return " … ".join([*parts, _unbroken(source, start, end)])


def _unbroken(source: str, start: int, end: int) -> str:
    """Give a span with the signs that touch its ends, as in `--force` or run()."""
    while start and source[start - 1] in "-_/~@#`*([\"'":
        start -= 1
    while end < len(source) and source[end] in "_/#`*()]\"'":
        end += 1
    return source[start:end].strip()
