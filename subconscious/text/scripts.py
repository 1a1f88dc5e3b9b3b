"""Which scripts put no spaces between words, and how much a text says in any script."""

_UNSPACED = (("\u0e00", "\u0eff"), ("\u3040", "\u30ff"), ("\u3400", "\u9fff"), ("\uac00", "\ud7af"))

UNSPACED = "".join([f"{low}-{high}" for low, high in _UNSPACED])
"""Thai and Lao, kana, Han and Hangul, as ranges for a pattern. Stored hashes of forgotten phrases depend on them."""


def is_unspaced(character: str) -> bool:
    return character >= "\u0e00" and any(low <= character <= high for low, high in _UNSPACED)


def letters(text: str, most: int) -> int:
    """Measure a text, as far as `most`. A character of Chinese, Japanese or Korean says as much as three letters."""
    start = text[:most]
    dense = 0 if start.isascii() else sum(character >= "\u3040" and character.isalpha() for character in start)
    return len(start) + 2 * dense
