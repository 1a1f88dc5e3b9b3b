"""A passage with what came before and after it."""

from subconscious.recall import index
from subconscious.recall.passage import Passage


def text(item: Passage, reader: index.Reader, limit: int) -> str:
    """From the index, which holds only what is redacted and not forgotten. It grows outward until `limit`."""
    reach = min(limit // 100 + 1, 300)
    tags = [index.position(item.source, item.place + step) for step in range(-reach, reach + 1)]
    near = {other.place: other for other in reader.tagged(tags, limit=len(tags))} | {item.place: item}
    parts: dict[int, str] = {}
    for place in sorted(near, key=lambda place: abs(place - item.place - 0.25)):
        part = _render(near[place])[: None if parts else limit]
        if (limit := limit - len(part) - 2) < 0 and parts:
            break
        parts[place] = part
    return "\n\n".join(parts[place] for place in sorted(parts))


def _render(item: Passage) -> str:
    if item.kind != "turn":
        return f"{item.asked}\n{item.text}".strip()
    said = [("user", item.asked if item.opens else ""), ("tools", item.clues), (item.who, item.text)]
    return "\n".join(f"{who}: {words}".replace("\n", "\n  ") for who, words in said if words)
