"""A project's fixes as a whole: its traps for the briefing, and what `search` and `show` list."""

from collections.abc import Iterator

from subconscious.fixes import casebook, choice
from subconscious.fixes.casebook import Casebook
from subconscious.fixes.choice import ID_CHARS, Fix
from subconscious.fixes.episode import Episode
from subconscious.fixes.lookup import Trap

LEAST_SESSIONS = 2
_MOST_TRAPS = 8
_RECENT_EPISODES = 150


def traps_before(folders: list[str], time: str) -> list[Trap]:
    found = []
    for folder in filter(casebook.exists, folders):
        with Casebook(folder) as book:
            found += traps(book, time)
    return found


def traps(book: Casebook, before: str = "") -> list[Trap]:
    """Errors that several sessions met: the most met first, and of those the latest."""
    met_often = [fix for fix in _distinct(book, book.fixed(_RECENT_EPISODES, before), before) if _is_trap(fix)]
    met_often.sort(key=lambda fix: (fix.sessions, fix.date), reverse=True)
    found: dict[str, Trap] = {}
    for fix in met_often:
        # Several errors may have one cure, such as installing the dependencies.
        found.setdefault(fix.episode.change or fix.id, _as_trap(fix))
    return list(found.values())[:_MOST_TRAPS]


def _is_trap(fix: Fix) -> bool:
    """What the user allowed once is not advice for the start of every session."""
    return fix.sessions >= LEAST_SESSIONS and not fix.episode.request


def _as_trap(fix: Fix) -> Trap:
    trap = Trap()
    trap.id, trap.text = fix.id, f"[{fix.sessions} sessions, last {fix.date}] {fix.brief}"
    trap.project_keys, trap.places = fix.episode.project_keys, fix.episode.places
    return trap


def _distinct(book: Casebook, episodes: list[Episode], before: str = "") -> Iterator[Fix]:
    """One fix for each error among them."""
    covered: set[str] = set()
    for episode in episodes:
        if episode.id[:ID_CHARS] not in covered:
            keys = {key for line in episode.keys for key in line}
            alike = book.with_keys(keys, before)
            fix = choice.choose(alike, keys, episode.command)
            if fix and fix.id not in covered:
                yield fix
            covered.update(fix.ids if fix else [one.id[:ID_CHARS] for one in alike if one.keys == episode.keys])


def search(folders: list[str], query: str) -> list[Fix]:
    """The fixes that hold at least half of the query's words, those with the most first."""
    words = set(query.casefold().split())

    def held(episode: Episode) -> int:
        text = "\n".join([episode.command, episode.error, *episode.fix, episode.explanation]).casefold()
        return sum(word in text for word in words)

    found: list[tuple[int, Fix]] = []
    for folder in filter(casebook.exists, folders):
        with Casebook(folder) as book:
            matching = [episode for episode in book.fixed() if 2 * held(episode) >= len(words)]
            scores = {episode.id[:ID_CHARS]: held(episode) for episode in matching}
            found += [(max(scores.get(name, 0) for name in fix.ids), fix) for fix in _distinct(book, matching)]
    return [fix for _, fix in sorted(found, key=lambda pair: (pair[0], pair[1].date), reverse=True)]


def find(folders: list[str], prefix: str) -> list[Fix]:
    """Each solved episode whose id starts so, as a fix of its own."""
    episodes = casebook.gather(folders, Casebook.fixed)
    return [Fix([episode], [episode]) for episode in episodes if episode.id.startswith(prefix)]
