"""Remove secrets. Everything that is stored, logged or sent has passed through here."""

from subconscious.records import Turn
from subconscious.redaction import cleaning, scanner, secret_names, secret_nearby, secret_patterns
from subconscious.redaction import echoes as session
from subconscious.redaction.cleaning import Span
from subconscious.settings import Settings

MARK = "[redacted]"
RULES_FOLDER = scanner.RULES_FOLDER
_BREAK = "\x01"  # Cleaning removes control characters, so this is in no text.
_BETWEEN = f"\n{_BREAK}\n"

Echoes = list[list[int]]
"""The length and 24 bits of a checksum of each secret in a session so far: enough to know it again, not to read it."""


def redact(text: str, settings: Settings) -> str:
    return redact_cleaned([cleaning.plain(text)], settings)[0]


def recognise(texts: list[str]) -> list[Span]:
    """What our own patterns find. It needs no scanner, so workers can do it while the scanner's rules compile."""
    text = _joined(texts)
    lowered = text.replace("İ", "I").lower()  # The one letter whose lower case is longer.
    named = [*secret_patterns.by_place(text, lowered), *secret_names.by_name(text, lowered)]
    return [*named, *secret_nearby.by_sentence(text, lowered), *secret_patterns.by_shape(text)]


def redact_cleaned(
    texts: list[str], settings: Settings, echoes: Echoes | None = None, recognised: list[Span] | None = None
) -> list[str]:
    """Redact texts that have been through `cleaning.plain`. One scan of them all is much faster than one each."""
    if not any(texts):
        return texts
    spans = recognise(texts) if recognised is None else recognised
    return _redacted(_joined(texts), spans, settings, session.Echoes([] if echoes is None else echoes))


def redact_turns(turns: list[Turn], settings: Settings, echoes: session.Echoes, recognised: list[Span]) -> list[str]:
    """The texts of a session's next cleaned turns, redacted in the light of `echoes`, which is brought up to date."""
    if not turns:
        return []
    spans, start = list(recognised), 0
    for turn in turns:
        if turn.role == "assistant":
            echoes.asked = secret_nearby.asks_for_one(turn.text)
        elif turn.role == "user":
            spans += [(start + a, start + b) for a, b in secret_nearby.in_answer(turn.text, echoes.asked)]
            echoes.asked = False
        start += len(turn.text) + len(_BETWEEN)
    return _redacted(_joined([turn.text for turn in turns]), spans, settings, echoes)


def _redacted(text: str, recognised: list[Span], settings: Settings, echoes: session.Echoes) -> list[str]:
    secrets = [*recognised, *scanner.find(text, settings.cache_dir)]
    secrets += echoes.repeated_secrets(text, secrets)
    private = echoes.repeated_private(text)
    private_starts = {start for start, _ in private}

    def mark(start: int, end: int) -> str:
        return (cleaning.PRIVATE if start in private_starts else MARK) + _BREAK * text.count(_BREAK, start, end)

    return [part.strip("\n") for part in cleaning.replace(text, secrets + private, mark).split(_BREAK)]


def _joined(texts: list[str]) -> str:
    return _BETWEEN.join(texts)
