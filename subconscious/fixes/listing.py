"""Fixes as `search`, `show`, `retire` and `forget` find them: all that a reader's scope allows, harmless or not."""

from subconscious.fixes import casebook
from subconscious.fixes.casebook import Casebook, Episode
from subconscious.fixes.choice import Fix
from subconscious.index.reader import Reader
from subconscious.store import retired

_LEAST_ID_CHARS = 6


def search(reader: Reader, query: str, since: str = "") -> list[Fix]:
    """The fixes that hold at least half of the query's words, those with the most first."""
    words = set(query.casefold().split())

    def held(episode: Episode) -> int:
        text = "\n".join([episode.command, episode.error, *episode.steps, episode.command_that_passed]).casefold()
        return sum(word in text for word in words)

    ways: dict[tuple[str, str], list[Episode]] = {}
    for episode in _solved(reader):
        if 2 * held(episode) >= len(words) and episode.time >= since:
            ways.setdefault((episode.keys[0][0], episode.change), []).append(episode)
    found = [Fix(worked, worked) for worked in ways.values()]
    return sorted(found, key=lambda fix: (held(fix.episode), fix.date), reverse=True)


def with_id(reader: Reader, prefix: str) -> list[Fix]:
    """Each solved episode whose id starts so, as a fix of its own."""
    episodes = _solved(reader) if len(prefix) >= _LEAST_ID_CHARS else []
    return [Fix([episode], [episode]) for episode in episodes if episode.id.startswith(prefix)]


def retire(fix: Fix) -> None:
    retired.add_fix(fix.episode.project_keys, fix.episode.change)


def in_full(fix: Fix) -> str:
    episode = fix.episode
    parts = [("Failed", episode.command), ("Error", episode.error), *(("Then", step) for step in episode.steps)]
    return "\n".join(f"{name}: {text}" for name, text in (*parts, ("Worked", episode.command_that_passed)))


def fields(fix: Fix) -> dict[str, object]:
    return {
        "id": fix.id, "text": fix.text, "date": fix.date, "kind": "fix", "session_id": fix.episode.session,
        "who": "tools", "branch": None, "path": None, "score": fix.times, "harmless": fix.episode.is_harmless,
    }  # fmt: skip


def _solved(reader: Reader) -> list[Episode]:
    found = {}
    for folder in filter(casebook.exists, [shard.folder for shard in reader.shards]):
        with Casebook(folder) as book:
            found.update({one.id: one for one in book.fixed() if reader.scope.allows(one.project_keys, one.places)})
    return list(found.values())
