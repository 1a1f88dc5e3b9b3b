"""Keep a shard's fixes and triggers up to date with its sessions and memories. The caller holds the store lock."""

import os
from collections.abc import Iterable, Iterator

from subconscious import files
from subconscious.fixes import casebook, learning, lookup, survey
from subconscious.fixes.episode import FIXED, Episode
from subconscious.forget.forgotten import Forgotten
from subconscious.index import passage
from subconscious.index.manifest import Entry
from subconscious.index.writer import Change
from subconscious.records import Turn
from subconscious.store import archive
from subconscious.store.archive import Header
from subconscious.triggers import firing


def derive(hidden: Forgotten, change: Change) -> None:
    folder = change.shard.folder
    sessions = [entry for entry in change.changed if entry.kind == "turn"]
    ended = [entry.path for entry in change.gone if entry.kind == "turn"]
    if sessions or ended:
        learn(folder, _read(sessions, hidden), [*ended, *(entry.path for entry in sessions)])
    changed = dict[str, firing.Triggered | None].fromkeys(entry.path for entry in change.gone if entry.kind == "memory")
    changed |= {entry.path: _triggers(entry) for entry in change.changed if entry.kind == "memory"}
    if changed:
        firing.save(folder, changed)


def _read(entries: list[Entry], hidden: Forgotten) -> Iterator[tuple[str, Header, list[Turn]]]:
    """An older session in which nothing failed has nothing to teach, and is not parsed."""
    newest_first = sorted((entry for entry in entries if not entry.problem), key=lambda entry: entry.last, reverse=True)
    for rank, entry in enumerate(newest_first):
        with open(entry.path, "rb") as file:
            data = file.read()
        if rank < firing.MOST_SESSIONS or b"Z error " in data:
            header = archive.parse_header(data, entry.path)
            yield entry.path, header, hidden.kept([turn for _, turn in archive.parse_turns(data)], header)


def _triggers(entry: Entry) -> firing.Triggered | None:
    memory = passage.decode(entry.memory.encode()) if entry.memory else None
    return firing.Triggered(memory.id, memory.type, memory.when) if memory and memory.when else None


def learn(folder: str, sessions: Iterable[tuple[str, Header, list[Turn]]], gone: Iterable[str] = ()) -> None:
    """`sessions` are the archive files that changed, each with all its turns. What `gone` taught before is dropped."""
    learnt: dict[str, list[Episode]] = {path: [] for path in gone}
    recent = firing.Recent(folder)
    recent.drop(learnt)
    for path, header, turns in sessions:
        learnt[path] = [_placed(episode, header) for episode in learning.episodes(turns)]
        recent.add(path, turns)
    recent.save()
    if any(learnt.values()) or (learnt and casebook.exists(folder)):
        _record(folder, learnt)


def _placed(episode: Episode, header: Header) -> Episode:
    episode.session, episode.agent = header.session, header.agent
    episode.project_keys, episode.places = header.keys, header.places
    return episode


def _record(folder: str, learnt: dict[str, list[Episode]]) -> None:
    with casebook.Casebook(folder, writing=True) as book:
        changed = [path for path, episodes in learnt.items() if book.replace(path, episodes)]
        solved = [episode for path in changed for episode in learnt[path] if episode.outcome in FIXED]
        for key in {key for episode in solved for line in episode.keys for key in line}:
            os.close(files.open_private(f"{folder}/{lookup.KEYS}/{key}", os.O_WRONLY))
        if changed:
            files.write_json(f"{folder}/{lookup.TRAPS}", {"traps": survey.traps(book)})
