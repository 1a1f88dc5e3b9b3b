"""Fixes as `search` and `show` give them."""

from subconscious.fixes import survey
from subconscious.fixes.choice import Fix
from subconscious.fixes.episode import STEP
from subconscious.index.reader import Reader

_LEAST_ID_CHARS = 6


def search(reader: Reader, query: str, since: str) -> list[Fix]:
    return [fix for fix in _visible(survey.search(_folders(reader), query), reader) if fix.date >= since[:10]]


def with_id(reader: Reader, prefix: str) -> list[Fix]:
    return _visible(survey.find(_folders(reader), prefix), reader) if len(prefix) >= _LEAST_ID_CHARS else []


def _folders(reader: Reader) -> list[str]:
    return [shard.folder for shard in reader.shards]


def _visible(found: list[Fix], reader: Reader) -> list[Fix]:
    return [fix for fix in found if reader.scope.allows(fix.episode.project_keys, fix.episode.places)]


def in_full(fix: Fix) -> str:
    episode = fix.episode
    parts = [("Failed", episode.command), ("Error", episode.error), ("The agent said", episode.explanation)]
    parts += [("Passed after" if episode.outcome == STEP else "Worked", command) for command in episode.fix]
    parts.append(("The user asked for that", episode.request))
    return "\n".join(f"{name}: {text}" for name, text in parts if text)


def fields(fix: Fix) -> dict[str, object]:
    return {
        "id": fix.id, "text": fix.text, "date": fix.date, "kind": "fix", "session_id": fix.episode.session,
        "who": "tools", "branch": None, "path": None, "score": fix.times,
    }  # fmt: skip
