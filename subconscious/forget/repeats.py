"""Find the replies in which an agent repeated an item that we had given it. They would bring it back."""

from collections.abc import Iterable
from dataclasses import dataclass

from subconscious import files, log
from subconscious.index import splitting
from subconscious.records import Turn, exchanges
from subconscious.store import sessions
from subconscious.store.archive import Header
from subconscious.text import cues, sentences, terms

Session = tuple[Header, list[Turn]]

_LEAST_SHARED = 3
_LEAST_SHARE = 0.6


@dataclass
class Reply:
    """`exchange` is the one that it is part of, and `end` the time of its session's last turn."""

    header: Header
    turn: Turn
    exchange: list[Turn]
    end: str


class Given:
    """Which ids each session got from us, and when. A time may be unknown, and is then empty."""

    def __init__(self) -> None:
        self._logged: dict[str, dict[str, str]] = {}
        for row in reversed(log.read_activity()):
            logged = self._logged.setdefault(files.safe_name(row.get("session", "")), {})
            logged.update(dict.fromkeys(row.get("ids", ()), row["time"]))

    def receivers(self, ids: set[str]) -> set[str]:
        """Name the sessions of any project that got one of these ids, as their files do."""
        return {name for name in {*sessions.known(), *self._logged} if self.when(name, ids) is not None}

    def when(self, session: str, ids: set[str]) -> str | None:
        """Return when the session first got one of these ids, or None if it got none."""
        prompts = sessions.Prompts.read(session)
        times = dict.fromkeys(prompts.shown, "") | prompts.given | self._logged.get(files.safe_name(session), {})
        return min((time for name, time in times.items() if name in ids or name[:10] in ids), default=None)


def find(fact: str, ids: set[str], among: Iterable[Session], given: Given) -> tuple[list[Reply], list[Reply]]:
    """Return the replies that repeated the fact, and those that say the same with no sign that they had it from us."""
    wanted = _terms(fact)
    alike = [reply for header, turns in among for reply in _saying(wanted, header, turns)]

    def came_from_us(reply: Reply) -> bool:
        time = given.when(reply.header.session, ids)
        # A time after the transcript's end says nothing about their order: the two clocks differ.
        return time is not None and not reply.turn.time < time <= reply.end

    repeats: list[Reply] = []
    while new := list(filter(came_from_us, alike)):
        repeats += new
        alike = [reply for reply in alike if reply not in new]
        ids = ids | {name for reply in new for name in passages_holding({reply.turn.id}, reply.exchange)}
    return repeats, alike


def passages_holding(ids: set[str], turns: list[Turn]) -> set[str]:
    """Return the ids under which recall may have given the turns that have these ids."""
    grouped = [exchange for exchange in exchanges(turns) if any(turn.id in ids for turn in exchange)]
    items = [item for exchange in grouped for item in splitting.exchange(exchange)]
    own = {turn.id[:10] for turn in turns if turn.id in ids}
    return own | {item.id for item in items if not ids.isdisjoint(item.turns)}


def _saying(fact: set[str], header: Header, turns: list[Turn]) -> list[Reply]:
    found = []
    for exchange in exchanges(turns):
        asked = _terms(" ".join(turn.text for turn in exchange if turn.role in ("user", "task")))
        for turn in exchange:
            if turn.role in ("assistant", "subagent") and _says(fact, turn.text, asked):
                found.append(Reply(header, turn, exchange, turns[-1].time))
    return found


def _says(fact: set[str], reply: str, asked: set[str]) -> bool:
    """A reply says a fact if a sentence on its subject adds to the prompt a value of it, or most of its words."""
    if fact.isdisjoint(_terms(reply) - asked - cues.COMMON):
        return False
    for sentence in map(_terms, sentences.split(reply)):
        shared = sentence & fact
        news = shared - asked - cues.COMMON
        if not news or len(shared | (asked & fact)) < min(_LEAST_SHARED, len(fact)):
            continue
        has_value = any(character.isdigit() for term in news for character in term)
        if has_value or len(shared) >= _LEAST_SHARE * min(len(sentence), len(fact)):
            return True
    return False


def _terms(text: str) -> set[str]:
    return set(terms.of(text)) - cues.STOP
