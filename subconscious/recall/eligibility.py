"""Which prompts the settings let recall look at."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.settings import Settings

TOO_SHORT = "the prompt is shorter than min_chars"


def is_too_short(prompt: str, settings: Settings) -> bool:
    """A character of Chinese, Japanese or Korean says about as much as three letters."""
    text = prompt.strip()[: settings.min_chars]
    dense = sum(character >= "\u3040" and character.isalpha() for character in text)
    return len(text) + 2 * dense < settings.min_chars
