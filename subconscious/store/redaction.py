"""Remove secrets. Everything that is stored, logged or sent has passed through here."""

import functools
import itertools
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from subconscious import files
from subconscious.settings import Settings
from subconscious.store import cleaning, secret_patterns

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

MARK = "[redacted]"
RULES_FOLDER = "secret-rules"
_BREAK = "\x01"  # Cleaning removes control characters, so this is in no text.
_MOST_ECHOES = 200


def redact(text: str, settings: Settings) -> str:
    return redact_cleaned([cleaning.plain(text)], settings)[0]


def redact_cleaned(texts: list[str], settings: Settings) -> list[str]:
    """Redact texts that have been through `cleaning.plain`. One scan of them all is much faster than one each."""
    if not any(texts):
        return texts
    text = f"\n{_BREAK}\n".join(texts)
    spans = [*secret_patterns.spans(text), *_scanned(text, _scanner(settings.cache_dir))]
    # A secret that is named once is often repeated bare.
    values = dict.fromkeys(text[start:end] for start, end in spans if 8 <= end - start <= 200)
    echoes = itertools.islice(filter(secret_patterns.looks_random, values), _MOST_ECHOES)
    if known := sorted({*echoes, *secret_patterns.prefixed(text)}, key=len, reverse=True):
        spans += [found.span() for found in re.finditer("|".join(map(re.escape, known)), text)]
    return [part.strip("\n") for part in _blank(text, spans).split(_BREAK)]


@functools.cache
def _scanner(cache_dir: str) -> "Scanner":
    from kingfisher_sdk import Rules, Scanner

    files.make_folder(folder := f"{cache_dir}/{RULES_FOLDER}")
    return Scanner(Rules(cache_dir=folder))


def _scanned(text: str, scanner: "Scanner") -> Iterable[tuple[int, int]]:
    """The scanner counts bytes, and we count characters."""
    data = text.encode()
    found = [(f.location["start_offset"], f.location["end_offset"]) for f in scanner.scan(data)]
    place = {0: 0}
    for start, end in itertools.pairwise(sorted({0, *itertools.chain.from_iterable(found)})):
        place[end] = place[start] + len(data[start:end].decode(errors="ignore"))
    return [(place[start], place[end]) for start, end in found]


def _blank(text: str, spans: list[tuple[int, int]]) -> str:
    kept, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            kept += [text[done:start], MARK]
        kept.append(_BREAK * text.count(_BREAK, max(start, done), end))
        done = max(done, end)
    return "".join(kept) + text[done:]
