"""Turn a model's answer into memories that are grounded in the session, and drop repeats."""

import contextlib
import dataclasses
import functools
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from subconscious.analysis import standing_orders, tellings
from subconscious.analysis.tellings import Telling
from subconscious.index.passage import Passage
from subconscious.model import quotes, reply
from subconscious.model.errors import Unreadable
from subconscious.records import Problem, Turn, clip, exchanges
from subconscious.store import memory_file, scope
from subconscious.store.memories import Memory
from subconscious.store.workspaces import Dropped
from subconscious.text import cues, terms
from subconscious.triggers import spelling

MOST_PER_CHUNK = 40
_MOST_TRIGGERS = 8
_NOT_THE_USERS = "a preference or a global memory must quote the user"
_NOT_BACKED = "the user's words that it quotes don't say this"
_CLAUSE_END = re.compile(r"[.,;:!\n](?!\w)|\n")
# What search terms leave out but meaning depends on: signs, as in C++ or x < -5, and hiragana.
_SIGNS = re.compile(r"""[^\w\s.,;:!?'"`‘’“”()\[\]*。、，！？–—-]|!=|(?<!\w)-+(?=\w)|[\u3040-\u309f]""")


def parse(text: str) -> tuple[str, list[dict[str, Any]], list[dict[str, Any]]]:
    """Read the summary, and as the model gave them, the memories and those that were told again."""
    answer = reply.parse(text, "memories")
    items = [answer["memories"]] if isinstance(answer["memories"], dict) else answer["memories"]
    if not isinstance(items, list):
        raise Unreadable('the reply\'s "memories" is not a list')
    usable = [item for item in items if isinstance(item, dict) and reply.text(item.get("text"))]
    if items and not usable:
        raise Unreadable("none of the reply's memories has a text")
    again = [item for item in reply.several(answer.get("again")) if isinstance(item, dict)]
    return reply.text(answer.get("summary")), usable[:MOST_PER_CHUNK], again[:MOST_PER_CHUNK]


def grounded(
    items: list[dict[str, Any]],
    chunk: list[Turn],
    shown: list[Passage],
    clean: Callable[[str], str],
    messages: Sequence[Turn] = (),
    roots: Sequence[str] = (),
) -> tuple[list[Memory], list[Dropped]]:
    """Part the memories that the chunk bears out from the others, which come with the reason.

    `messages` are the earlier ones that the model was shown, and `roots` the project's folders.
    """
    kept, dropped = [], []
    for item in items:
        memory = _as_given(item, clean, roots)
        if why := _ground(memory, reply.text(item.get("quote")), chunk, shown):
            dropped.append(Dropped(clip(memory.text, 200), why))
        elif memory.text:
            numbers = list(map(str, reply.several(item.get("earlier")))) if memory.type == "preference" else []
            for number, turn in enumerate(messages, 1):
                if str(number) in numbers:
                    tellings.count(memory, Telling(memory.id, turn.id))
            kept.append(memory)
    return kept, dropped


def told_again(items: list[dict[str, Any]], chunk: list[Turn], shown: list[Passage]) -> list[Telling]:
    """Keep the claims that a shown memory was told again which quote the user."""
    found, known = [], {memory.id for memory in shown}
    for item in items:
        matches = _in_the_users_words(reply.text(item.get("quote")), chunk).matches
        if matches and (name := reply.text(item.get("id"))) in known:
            found.append(telling(name, chunk[matches[0].source].id, chunk))
    return found


def telling(memory: str, turn: str, turns: list[Turn]) -> Telling:
    exchange = next((one for one in exchanges(turns) if any(said.id == turn for said in one)), None)
    return Telling(memory, turn, exchange[0].time, exchange[-1].time) if exchange else Telling(memory, turn)


def _as_given(item: dict[str, Any], clean: Callable[[str], str], roots: Sequence[str]) -> Memory:
    def trimmed(value: object, limit: int) -> str:
        return clip(clean(reply.text(value)), limit)

    def triggers(key: str) -> list[str]:
        found = []
        for given in reply.texts(item.get(key))[:_MOST_TRIGGERS]:
            with contextlib.suppress(Problem):
                found += spelling.normalise(clean(given), roots, holds=key == "before")
        return list(dict.fromkeys(found))[:_MOST_TRIGGERS]

    memory = Memory(trimmed(item["text"], 1000), memory_file.type_name(clean(reply.text(item.get("type")))))
    memory.why, memory.is_global = trimmed(item.get("why"), 600), bool(reply.truth(item.get("global")))
    memory.cues = [cue for given in reply.texts(item.get("cues"))[:12] if (cue := trimmed(given, 60))]
    memory.when, memory.before = triggers("when"), triggers("before")
    if memory.type != "preference":  # Only a preference is sure to be the user's own rule.
        memory.loosen(memory.before)
    memory.brief = reply.truth(item.get("brief")) is not False
    memory.supersedes = list(dict.fromkeys(reply.texts(item.get("supersedes"))))
    return memory


def _in_the_users_words(quote: str, chunk: list[Turn]) -> quotes.Search:
    """Find a quote in the user's turns. One that is too short to be sought, as "use uv" is, must be a whole clause."""
    said = [turn.text if turn.role == "user" else "" for turn in chunk]
    search, wanted = quotes.find(quote, said), quote.strip(" .!").casefold()
    if search.why_not != quotes.TOO_SHORT or len(terms.of(wanted)) < 2:
        return search
    clauses = ((at, clause.strip()) for at, text in enumerate(said) for clause in _CLAUSE_END.split(text))
    matches = [quotes.Match(at, clause) for at, clause in clauses if clause.casefold() == wanted]
    return quotes.Search(matches, "") if matches else search


def _ground(memory: Memory, quote: str, chunk: list[Turn], shown: list[Passage]) -> str:
    """Tie a memory to the turn that it quotes, or say why not. Only the user's words can set or lift a rule."""
    search = _in_the_users_words(quote, chunk)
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
        best.before = list(dict.fromkeys(twin.before + memory.before))[:_MOST_TRIGGERS]
        if memory.type == "preference":
            tellings.pool(best, [twin, memory])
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
