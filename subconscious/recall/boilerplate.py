"""Text that many prompts share, such as a footer or a pasted rule. It stays searchable, but is no sign of a match."""

from __future__ import annotations

from subconscious.index import layout
from subconscious.text import sentences

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.index.reader import Reader

_MANY_PROMPTS = 3
_END_CHARS = 2000


def of(prompt: str, reader: Reader) -> set[str]:
    """Find the sentences that many earlier prompts had, and far more of them than the rest of this prompt."""
    said = sentences.split(ends(prompt, _END_CHARS, _END_CHARS))
    if len(said) < 2:
        return set()
    holders = {sentence: reader.holders(layout.sentence_tag(sentence)) for sentence in said}
    many = max(_MANY_PROMPTS, 2 * min(holders.values()))
    return {sentence for sentence, count in holders.items() if count >= many}


def without(text: str, unwanted: set[str]) -> str:
    if not any(sentence in text for sentence in unwanted):
        return text
    return "\n".join([sentence for sentence in sentences.split(text) if sentence not in unwanted])


def ends(text: str, head: int, tail: int) -> str:
    """Cut the middle out of a long paste."""
    return text if len(text) <= head + tail else f"{text[:head]}\n{text[-tail:]}"
