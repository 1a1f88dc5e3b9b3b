"""Remove secrets. Everything that is stored, logged or sent has passed through here."""

from subconscious.records import Turn
from subconscious.redaction import cleaning, scanner, secret_names, secret_nearby, secret_shapes
from subconscious.redaction.cleaning import Span
from subconscious.redaction.echoes import Echoes
from subconscious.settings import Settings

MARK = "[redacted]"
RULES_FOLDER = scanner.RULES_FOLDER
_BREAK = "\x01"  # Cleaning removes control characters, so this is in no text.
_ANY_REQUEST = "Password?"  # Stands in for a question from an earlier read, whose text is not kept.
_BETWEEN = f"\n{_BREAK}\n"


def redact(text: str, settings: Settings) -> str:
    return redact_cleaned([cleaning.plain(text)], settings)[0]


def redact_cleaned(texts: list[str], settings: Settings, echoes: Echoes | None = None) -> list[str]:
    """Redact texts that have been through `cleaning.plain`. One scan of them all is much faster than one each."""
    return _redacted(_BETWEEN.join(texts), recognise(texts), settings, echoes or Echoes()) if any(texts) else texts


def redact_turns(turns: list[Turn], settings: Settings, echoes: Echoes, recognised: list[Span]) -> list[str]:
    """Redact a session's next cleaned turns in the light of `echoes`, which is brought up to date."""
    if not turns:
        return []
    spans, start = list(recognised), 0
    question = _ANY_REQUEST if echoes.asked else ""
    for turn in turns:
        if turn.role == "user":
            spans += [(start + a, start + b) for a, b in secret_nearby.in_answer(turn.text, question)]
        if turn.role in ("user", "assistant"):
            question = turn.text if turn.role == "assistant" else ""
        start += len(turn.text) + len(_BETWEEN)
    echoes.asked = secret_nearby.asks_for_one(question)
    return _redacted(_BETWEEN.join([turn.text for turn in turns]), spans, settings, echoes)


def recognise(texts: list[str]) -> list[Span]:
    """Find secrets by our own patterns. Workers can do this while the scanner's rules compile."""
    text = _BETWEEN.join(texts)
    lowered = text.replace("İ", "I").lower()  # The one letter whose lower case is longer.
    named = [*secret_shapes.by_place(text, lowered), *secret_names.by_name(text, lowered)]
    return [*named, *secret_nearby.by_sentence(text, lowered), *secret_shapes.by_shape(text)]


def _redacted(text: str, recognised: list[Span], settings: Settings, echoes: Echoes) -> list[str]:
    secrets = [*recognised, *scanner.find(text, settings.cache_dir)]
    secrets += echoes.repeated_secrets(text, secrets)
    private = echoes.repeated_private(text)
    private_starts = {start for start, _ in private}

    def mark(start: int, end: int) -> str:
        return (cleaning.PRIVATE if start in private_starts else MARK) + _BREAK * text.count(_BREAK, start, end)

    return [part.strip("\n") for part in cleaning.replace(text, secrets + private, mark).split(_BREAK)]
