"""Turn a model's answer into memories that are grounded in the session, and drop repeats."""

import dataclasses
import functools
import re
from collections.abc import Callable, Iterable
from typing import Any

from subconscious.analysis import standing_orders
from subconscious.index.passage import Passage
from subconscious.model import quotes, reply
from subconscious.model.errors import Unreadable
from subconscious.records import Turn, clip
from subconscious.store import memory_file, scope
from subconscious.store.memories import MAX_TRIGGER_CHARS, Memory
from subconscious.store.workspaces import Dropped
from subconscious.text import cues, terms

MOST_PER_CHUNK = 40
_MOST_TRIGGERS = 8
_NOT_THE_USERS = "a preference or a global memory must quote the user"
_NOT_BACKED = "the user's words that it quotes don't say this"
# What search terms leave out but meaning depends on: signs, as in C++ or x < -5, and hiragana.
_SIGNS = re.compile(r"""[^\w\s.,;:!?'"`‘’“”()\[\]*。、，！？–—-]|!=|(?<!\w)-+(?=\w)|[\u3040-\u309f]""")


def parse(text: str) -> tuple[str, list[dict[str, Any]]]:
    """Read the summary, and the memories as the model gave them."""
    answer = reply.parse(text, "memories")
    items = [answer["memories"]] if isinstance(answer["memories"], dict) else answer["memories"]
    if not isinstance(items, list):
        raise Unreadable('the reply\'s "memories" is not a list')
    usable = [item for item in items if isinstance(item, dict) and reply.text(item.get("text"))]
    if items and not usable:
        raise Unreadable("none of the reply's memories has a text")
    return reply.text(answer.get("summary")), usable[:MOST_PER_CHUNK]


def grounded(
    items: list[dict[str, Any]], chunk: list[Turn], shown: list[Passage], clean: Callable[[str], str]
) -> tuple[list[Memory], list[Dropped]]:
    """Part the memories that the chunk bears out from the others, which come with the reason."""
    kept, dropped = [], []
    for item in items:
        memory = _as_given(item, clean)
        if why := _ground(memory, reply.text(item.get("quote")), chunk, shown):
            dropped.append(Dropped(clip(memory.text, 200), why))
        elif memory.text:
            kept.append(memory)
    return kept, dropped


def _as_given(item: dict[str, Any], clean: Callable[[str], str]) -> Memory:
    def tidy(value: object, limit: int) -> str:
        return clip(clean(reply.text(value)), limit)

    memory = Memory(tidy(item["text"], 1000), memory_file.type_name(clean(reply.text(item.get("type")))))
    memory.why, memory.is_global = tidy(item.get("why"), 600), bool(reply.truth(item.get("global")))
    memory.cues = [cue for given in reply.texts(item.get("cues"))[:12] if (cue := tidy(given, 60))]
    triggers = (" ".join(clean(given).split()).strip("`") for given in reply.texts(item.get("when"))[:_MOST_TRIGGERS])
    memory.when = [trigger for trigger in dict.fromkeys(triggers) if 0 < len(trigger) <= MAX_TRIGGER_CHARS]
    memory.supersedes = list(dict.fromkeys(reply.texts(item.get("supersedes"))))
    return memory


def _ground(memory: Memory, quote: str, chunk: list[Turn], shown: list[Passage]) -> str:
    """Tie a memory to the turn that it quotes, or say why not. Only the user's words can set or lift a rule."""
    search = quotes.find(quote, [turn.text if turn.role == "user" else "" for turn in chunk])
    if not search.matches:
        search = quotes.find(quote, [turn.text for turn in chunk])
    if not search.matches:
        return search.why_not
    by_user = [match for match in search.matches if chunk[match.source].role == "user"]
    backing = next((match for match in by_user if standing_orders.is_the_users(memory.text, match.source, chunk)), None)
    if not backing and (memory.is_global or "preference" in memory.type):
        return _NOT_BACKED if by_user else _NOT_THE_USERS
    match = backing or search.matches[-1]
    source = chunk[match.source]
    memory.quote, memory.turns, memory.date = clip(match.text, 400), [source.id], source.time
    memory.is_global = memory.is_global and standing_orders.says_every_project(match.text, source.text)
    allowed = {old.id for old in shown if _may_supersede(memory, old, on_the_users_word=bool(backing))}
    memory.supersedes = [name for name in memory.supersedes if name in allowed]
    return ""


def distinct(found: Iterable[Memory]) -> list[Memory]:
    """Keep one memory of each fact. One that supersedes an earlier one of the same session takes its place."""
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
        best.when = list(dict.fromkeys(twin.when + memory.when))[:_MOST_TRIGGERS]
        best.supersedes = list(dict.fromkeys(twin.supersedes + memory.supersedes))
    return list(kept.values())


@functools.lru_cache(10_000)
def fact(text: str) -> tuple[str, ...]:
    """Reduce a text to its words in order, but for fillers: one other name, sign or "not" is another fact."""
    return (*(term for term in terms.of(text) if term not in cues.FILLERS), *_SIGNS.findall(text))


def _may_supersede(memory: Memory, old: Passage, *, on_the_users_word: bool) -> bool:
    if old.session and old.date > memory.date[:10]:
        return False  # Old history that is analysed late must not undo what a later session settled.
    if scope.EVERYWHERE in old.keys:
        return memory.is_global
    return on_the_users_word or "preference" not in old.type
