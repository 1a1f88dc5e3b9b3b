"""Turn a model's answer into memories that are grounded in the session, and drop repeats."""

import dataclasses
import functools
import re
from collections.abc import Callable, Iterable
from typing import Any

from subconscious.index import terms
from subconscious.index.passage import Passage
from subconscious.model import reply
from subconscious.model.errors import Unreadable
from subconscious.recall import vocabulary
from subconscious.records import Turn, clip
from subconscious.store import memory_file, scope
from subconscious.store.memories import Memory

MOST_PER_CHUNK = 40
# What search terms leave out but meaning depends on: signs, as in C++ or x < -5, and hiragana.
_SIGNS = re.compile(r"""[^\w\s.,;:!?'"`‘’“”()\[\]*。、，！？–—-]|!=|(?<!\w)-+(?=\w)|[\u3040-\u309f]""")


def parse(text: str) -> tuple[str, list[dict[str, Any]]]:
    """The summary, and the memories as the model gave them."""
    answer = reply.parse(text, "memories")
    items = [answer["memories"]] if isinstance(answer["memories"], dict) else answer["memories"]
    if not isinstance(items, list):
        raise Unreadable('the reply\'s "memories" is not a list')
    usable = [item for item in items if isinstance(item, dict) and reply.text(item.get("text"))]
    if items and not usable:
        raise Unreadable("none of the reply's memories has a text")
    return reply.text(answer.get("summary")), usable[:MOST_PER_CHUNK]


def grounded(
    items: list[dict[str, Any]], chunk: list[Turn], shown: dict[str, Passage], clean: Callable[[str], str]
) -> list[Memory]:
    """Those whose quote is in the chunk. Only the user's own words can set or lift a standing order."""

    def tidy(value: object, limit: int) -> str:
        return clip(clean(reply.text(value)), limit)

    folded = [(turn, reply.fold(turn.text)) for turn in chunk]
    found = []
    for item in items:
        quote, kind = reply.text(item.get("quote")), memory_file.type_name(clean(reply.text(item.get("type"))))
        holders = [turn for turn, text in folded if reply.is_quoted(quote.removeprefix(f"{turn.role}:"), text)]
        source = next((turn for turn in holders if turn.role == "user"), holders[-1] if holders else None)
        everywhere = bool(reply.truth(item.get("global")))
        if not source or (source.role != "user" and (everywhere or "preference" in kind)):
            continue
        old = [shown[name] for name in dict.fromkeys(reply.texts(item.get("supersedes"))) if name in shown]
        memory = Memory(
            tidy(item["text"], 1000), kind, tidy(item.get("why"), 600), tidy(quote, 400), everywhere,
            cues=[cue for given in reply.texts(item.get("cues"))[:12] if (cue := tidy(given, 60))],
            turns=[source.id], date=source.time, supersedes=[m.id for m in old if _may_supersede(source, m)],
        )  # fmt: skip
        if memory.text:
            found.append(memory)
    return found


def distinct(found: Iterable[Memory]) -> list[Memory]:
    """One of each fact. A later memory that supersedes an earlier one of the same session takes its place."""
    kept: dict[object, Memory] = {}
    facts: dict[str, object] = {}
    for memory in map(dataclasses.replace, found):
        own = [facts[name] for name in memory.supersedes if name in facts]
        inherited = [name for key in own if key in kept for name in kept.pop(key).supersedes]
        memory.supersedes = [name for name in memory.supersedes if name not in facts] + inherited
        facts[memory.id] = fact(memory.text)
        twin = kept.get(facts[memory.id], memory)
        best = kept[facts[memory.id]] = memory if memory.is_global and not twin.is_global else twin
        best.cues = list(dict.fromkeys(twin.cues + memory.cues))[:20]
        best.supersedes = list(dict.fromkeys(twin.supersedes + memory.supersedes))
    return list(kept.values())


@functools.lru_cache(10_000)
def fact(text: str) -> tuple[str, ...]:
    """Equal for the same words in the same order, but for fillers: one other name, sign or "not" is another fact."""
    return (*(term for term in terms.of(text) if term not in vocabulary.FILLERS), *_SIGNS.findall(text))


def _may_supersede(source: Turn, old: Passage) -> bool:
    """Old history that is analysed late must not undo what a later session settled."""
    if old.session and old.date > source.time[:10]:
        return False
    return source.role == "user" or not ("preference" in old.who or scope.EVERYWHERE in old.keys)
