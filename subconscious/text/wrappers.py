"""Tell the user's words from the tagged blocks that an app puts before or after them.

A block is prose between `<name>` and `</name>`, at either end of a prompt. Pasted markup is no such block: its tags
have capitals or attributes, or it holds no prose. As a user may also put their own material in a tag, a block stays
searchable unless its tag says that it is the system's.
"""

from subconscious.text import sentences

_SYSTEM = "system"
_LEAST_WORDS = 4


def strip(prompt: str) -> str:
    """Return what the user typed."""
    return split(prompt)[0]


def split(prompt: str) -> tuple[str, str]:
    """Return what the user typed, and the text of the blocks around it that stay searchable."""
    typed, blocks = prompt.strip(), []
    while found := _leading(typed) or _trailing(typed):
        name, body, typed = found
        blocks.append((name, body))
    attached = [body for name, body in blocks if not name.startswith(_SYSTEM)]
    if not blocks or (attached and not typed):  # With no words beside it, the block is the prompt.
        return prompt, ""
    return typed, "\n".join(attached)


def _leading(text: str) -> tuple[str, str, str] | None:
    """Find the block that opens the text: its name, its body, and the rest of the text."""
    if not text.startswith("<"):
        return None
    tag, _, rest = text[1:].partition(">")
    name = tag.partition(" ")[0]
    body, closing, rest = rest.partition(f"</{name}>")
    return (name, body.strip(), rest.strip()) if closing and _is_block(tag, body) else None


def _trailing(text: str) -> tuple[str, str, str] | None:
    """Find the block that ends the text. It starts on a line of its own, unlike a tag that a sentence speaks of."""
    if not text.endswith(">"):
        return None
    name = text[:-1].rpartition("</")[2]
    start = max(text.rfind(f"\n<{name}>"), text.rfind(f"\n<{name} "))
    found = _leading(text[start + 1 :]) if start >= 0 else None
    return (name, found[1], text[:start].strip()) if found and not found[2] else None


def _is_block(tag: str, body: str) -> bool:
    name, _, attributes = tag.partition(" ")
    letters = name.replace("_", "").replace("-", "")
    is_compound = letters != name
    if not letters.isalpha():
        return False
    if is_compound and name.startswith(_SYSTEM):
        return True
    is_markup = name.istitle() or not (name.islower() or name.isupper())
    first, *inner = body.split("<")
    said = " ".join([first, *[piece.split(">", 1)[-1] for piece in inner]]).strip()  # without inner tags
    has_words = len(said.split()) >= _LEAST_WORDS or not said.isascii()
    return not is_markup and (is_compound or not attributes) and has_words and sentences.is_prose(said)
