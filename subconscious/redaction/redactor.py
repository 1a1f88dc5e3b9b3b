"""Remove secrets. Everything that is stored, logged or sent has passed through here."""

import functools
import itertools
import re
import zlib
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from subconscious import files
from subconscious.redaction import cleaning, secret_looks, secret_names, secret_patterns
from subconscious.redaction.secret_patterns import Span
from subconscious.settings import Settings

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

MARK = "[redacted]"
RULES_FOLDER = "secret-rules"
_BREAK = "\x01"  # Cleaning removes control characters, so this is in no text.
_MOST_ECHOES = 200
_WORD_WITH_DIGIT = re.compile(r"(?<!\S)(?=\S{0,399}\d)\S{8,400}(?!\S)")
_EDGE = re.compile(r"\b|(?<=-p)|(?<=\W)|$", re.A)

Echoes = list[list[int]]
"""The length and 24 bits of a checksum of each secret in a session so far: enough to know it again, not to read it."""


def redact(text: str, settings: Settings) -> str:
    return redact_cleaned([cleaning.plain(text)], settings)[0]


def recognise(texts: list[str]) -> list[Span]:
    """What our own patterns find. It needs no scanner, so workers can do it while the scanner's rules compile."""
    text = _joined(texts)
    lowered = text.replace("İ", "I").lower()  # The one letter whose lower case is longer.
    named = [*secret_patterns.by_place(text, lowered), *secret_names.by_name(text, lowered)]
    return [*named, *secret_patterns.by_shape(text)]


def redact_cleaned(
    texts: list[str], settings: Settings, echoes: Echoes | None = None, recognised: list[Span] | None = None
) -> list[str]:
    """Redact texts that have been through `cleaning.plain`. One scan of them all is much faster than one each.

    A secret that is named once is often repeated bare. `echoes` carries those from call to call, and is added to.
    """
    if not any(texts):
        return texts
    text = _joined(texts)
    spans = [*(recognise(texts) if recognised is None else recognised), *_scanned(text, _scanner(settings.cache_dir))]
    values = dict.fromkeys(text[start:end] for start, end in spans if 8 <= end - start <= 200)
    repeatable = list(itertools.islice(filter(secret_looks.has_letters_and_digits, values), _MOST_ECHOES))
    spans += [found.span() for value in repeatable for found in re.finditer(re.escape(value), text)]
    if echoes is not None:
        spans += _echoed(text, echoes) if echoes else ()
        echoes += [mark for mark in map(_mark, repeatable) if mark not in echoes]
        del echoes[:-_MOST_ECHOES]
    return [part.strip("\n") for part in _blank(text, spans).split(_BREAK)]


def _joined(texts: list[str]) -> str:
    return f"\n{_BREAK}\n".join(texts)


def _mark(value: str) -> list[int]:
    return [len(value), zlib.crc32(value.encode()) >> 8]


def _echoed(text: str, echoes: Echoes) -> Iterator[Span]:
    lengths = {length for length, _ in echoes}
    for word in _WORD_WITH_DIGIT.finditer(text):
        edges = {edge.start() for edge in _EDGE.finditer(word[0])} | {0}
        for start, length in itertools.product(edges, lengths):
            if start + length in edges and _mark(word[0][start : start + length]) in echoes:
                yield word.start() + start, word.start() + start + length


@functools.cache
def _scanner(cache_dir: str) -> "Scanner":
    from kingfisher_sdk import Rules, Scanner

    files.make_folder(folder := f"{cache_dir}/{RULES_FOLDER}")
    return Scanner(Rules(cache_dir=folder))


def _scanned(text: str, scanner: "Scanner") -> Iterable[Span]:
    """The scanner counts bytes, and we count characters."""
    data = text.encode()
    found = [(f.location["start_offset"], f.location["end_offset"]) for f in scanner.scan(data)]
    place = {0: 0}
    for start, end in itertools.pairwise(sorted({0, *itertools.chain.from_iterable(found)})):
        place[end] = place[start] + len(data[start:end].decode(errors="ignore"))
    return [(place[start], place[end]) for start, end in found]


def _blank(text: str, spans: list[Span]) -> str:
    kept, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            kept += [text[done:start], MARK]
        kept.append(_BREAK * text.count(_BREAK, max(start, done), end))
        done = max(done, end)
    return "".join(kept) + text[done:]
