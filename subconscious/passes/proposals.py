"""Turn a model's answer into memories that are grounded in the session, and drop repeats."""

import re
from collections.abc import Iterable
from typing import Any

from subconscious.model import reply
from subconscious.model.errors import Unreadable
from subconscious.recall import terms, vocabulary
from subconscious.recall.passage import Passage
from subconscious.records import Turn, clip
from subconscious.store import memories, scope

MOST_PER_CHUNK = 40
_NEGATION = re.compile(r"\b(?:no|not|never|without|stop|avoid|nicht|kein\w*|pas|не)\b|n['’]t\b|不|ない", re.I)


def parse(text: str) -> dict[str, Any]:
    answer = reply.parse(text, "memories")
    items = [answer["memories"]] if isinstance(answer["memories"], dict) else answer["memories"]
    if not isinstance(items, list):
        raise Unreadable('the reply\'s "memories" is not a list')
    usable = [item for item in items if isinstance(item, dict) and reply.text(item.get("text"))]
    if items and not usable:
        raise Unreadable("none of the reply's memories has a text")
    return {"summary": reply.text(answer.get("summary")), "memories": usable[:MOST_PER_CHUNK]}


def grounded(items: list[dict[str, Any]], chunk: list[Turn], shown: dict[str, Passage]) -> list[memories.Memory]:
    """Those whose quote is in the chunk. Only the user's own words can set or lift a standing order."""
    folded = [(turn, reply.fold(f"{turn.role}: {turn.text}")) for turn in chunk]
    found = []
    for item in items:
        quote, kind = reply.text(item.get("quote")), memories.type_name(reply.text(item.get("type")))
        holders = [turn for turn, text in folded if reply.is_quoted(quote, text)]
        source = next((turn for turn in holders if turn.role == "user"), holders[-1] if holders else None)
        everywhere = bool(reply.truth(item.get("global")))
        if not source or (source.role != "user" and (everywhere or kind == "preference")):
            continue
        old = [shown[name] for name in reply.texts(item.get("supersedes")) if name in shown]
        memory = memories.Memory(
            clip(item["text"], 1000), kind, clip(reply.text(item.get("why")), 600), clip(quote, 400), everywhere,
            cues=[clip(cue, 60) for cue in reply.texts(item.get("cues"))[:12]], turns=[source.id], date=source.time,
            supersedes=[m.id for m in old if source.role == "user" or not _is_standing_order(m)],
        )  # fmt: skip
        found.append(memory)
    return found


def distinct(found: Iterable[memories.Memory]) -> list[memories.Memory]:
    """One of each fact. A later memory that supersedes an earlier one of the same session takes its place."""
    kept: dict[str, memories.Memory] = {}
    for memory in found:
        for earlier in [kept.pop(name) for name in memory.supersedes if name in kept]:
            memory.supersedes = [name for name in memory.supersedes + earlier.supersedes if name != earlier.id]
        if twin := next((other for other in kept.values() if same_fact(memory.text, other.text)), None):
            twin.cues = list(dict.fromkeys(twin.cues + memory.cues))[:20]
            twin.supersedes = list(dict.fromkeys(twin.supersedes + memory.supersedes))
        else:
            kept[memory.id] = memory
    return list(kept.values())


def same_fact(one: str, other: str) -> bool:
    """The same words in the same order, but for fillers: one other name, number or "not" makes it another fact."""
    first, second = ([term for term in terms.of(text) if term not in vocabulary.FILLERS] for text in (one, other))
    return first == second and len(_NEGATION.findall(one)) == len(_NEGATION.findall(other))


def _is_standing_order(memory: Passage) -> bool:
    return memory.who == "preference" or scope.EVERYWHERE in memory.keys
