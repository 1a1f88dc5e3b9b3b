"""Where transcripts are, and which files there are none that we can read."""

import os
from collections.abc import Iterable

from subconscious import files, hosts
from subconscious.records import count
from subconscious.settings import Settings, folder
from subconscious.store import sessions

_OTHER_FORMATS = (".json", ".ndjson", ".jsonl.gz", ".jsonl.zst", ".db", ".sqlite", ".vscdb")
_BESIDE_TRANSCRIPTS = (".meta.json", "/sessions-index.json")
_MOST_NAMED = 10


def everywhere(settings: Settings) -> list[str]:
    own = [root for host in hosts.every() for root in host.transcripts_folders()]
    found = [path for root in own for path in files.walk(root, (".jsonl",))]
    added = [path for root in _added_roots(settings) for path in files.walk(root, (".jsonl", *_OTHER_FORMATS))]
    return found + [path for path in added if not path.endswith(_BESIDE_TRANSCRIPTS)]


def with_subagents(transcripts: Iterable[str]) -> list[str]:
    """And with any other file that a host keeps of the same session."""
    given = list(filter(None, transcripts))
    related = [other for path in given for host in hosts.every() for other in host.related_transcripts(path)]
    return list(dict.fromkeys(given + related))


def skipped_beside(transcript: str) -> list[str]:
    """Those of sessions that ran switched off, as far as their names tell."""
    place = os.path.dirname(transcript)
    names = [name for name in files.names(place) if name.endswith(".jsonl")]
    return [f"{place}/{name}" for name in names if sessions.is_skipped(name.removesuffix(".jsonl").rpartition("_")[2])]


def changed_beside(transcript: str, since: float) -> list[str]:
    """Claude Code and pi keep a project's sessions in one folder, and Codex a day's."""
    place = os.path.dirname(transcript)
    paths = [f"{place}/{name}" for name in files.names(place) if name.endswith(".jsonl")]
    return [path for path in paths if files.stamp(path).modified >= since]


def why_unread(path: str, settings: Settings) -> str:
    """For a file that names no session. Hosts write such files too, and that is no problem unless someone speaks."""
    with open(path, "rb") as file:
        start = file.read(1_000_000)
    is_added = path.startswith(tuple(root + "/" for root in _added_roots(settings)))
    if b'"role"' not in start and not (is_added and start.strip()):
        return ""
    return f"{path} is not read: it is in no format that we know ({', '.join(hosts.NAMES)})."


def shortened(problems: list[str]) -> list[str]:
    if len(problems) <= _MOST_NAMED + 1:
        return problems
    return [*problems[:_MOST_NAMED], f"{count(len(problems) - _MOST_NAMED, 'more transcript')} are not read."]


def _added_roots(settings: Settings) -> list[str]:
    return [folder(root).rstrip("/") for root in settings.fff.transcripts_root]
