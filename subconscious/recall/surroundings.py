"""Give a passage with what came before and after it."""

from subconscious.index import layout
from subconscious.index.passage import Passage
from subconscious.index.reader import Reader
from subconscious.store import retired


def text(item: Passage, reader: Reader, limit: int, *, with_retired: bool = False) -> str:
    """Read outward until `limit`, from the index, which holds only what is redacted and not forgotten."""
    reach = min(limit // 100 + 1, 300)
    tags = [layout.position_tag(item.source, item.position + step) for step in range(-reach, reach + 1)]
    hidden = set() if with_retired else retired.ids()
    near = {other.position: other for other in reader.tagged(tags, limit=len(tags)) if not other.is_among(hidden)}
    near[item.position] = item
    parts: dict[int, str] = {}
    for position in sorted(near, key=lambda position: abs(position - item.position - 0.25)):
        part = _render(near[position])[: None if parts else limit]
        if (limit := limit - len(part) - 2) < 0 and parts:
            break
        parts[position] = part
    return "\n\n".join(parts[position] for position in sorted(parts))


def _render(item: Passage) -> str:
    if item.kind != "turn":
        return f"{item.asked}\n{item.with_reason}".strip()
    said = [("user", item.asked if item.opens else ""), ("attached", item.attached)]
    said += [("tools", item.clues), (item.speaker, item.text)]
    return "\n".join(f"{who}: {words}".replace("\n", "\n  ") for who, words in said if words)
