"""The things that can be forgotten."""

import os
from dataclasses import dataclass, field
from typing import Literal

from subconscious.index import layout, manifest
from subconscious.records import Problem
from subconscious.settings import Settings
from subconscious.store import phrases, projects
from subconscious.store.memories import Memory

Kind = Literal["memory", "item", "session", "project", "text"]

LEAST_TEXT = 3
MOST_TEXT = 2000


@dataclass
class Target:
    """`name` is a whole id, or else as it was given. `keys` are those of the projects that hold it."""

    kind: Kind
    name: str
    keys: list[str] = field(default_factory=list)
    turns: list[str] = field(default_factory=list)  # that it holds or quotes
    text: str = ""


def of_memory(memory: Memory) -> Target:
    return Target("memory", memory.id, memory.keys, memory.turns, memory.text)


def of_text(text: str) -> Target:
    if len(text) > MOST_TEXT or len(phrases.letters(text).encode()) < LEAST_TEXT:
        raise Problem(f"Text to forget must have from {LEAST_TEXT} letters or digits to {MOST_TEXT:,} characters.")
    return Target("text", text)


def project_at(given: str, settings: Settings) -> Target | None:
    """Only the root or a worktree of a project that we know: `.env` or `/etc` is more likely text."""
    path, known = os.path.realpath(os.path.expanduser(given)), _known_projects(settings)
    project = projects.identify(path)
    keys = known.get(path, set())
    if project.worktree == path and any(not other.isdisjoint(project.keys) for other in known.values()):
        keys |= set(project.keys)
    return Target("project", given, sorted(keys)) if keys else None


def project_named(given: str, settings: Settings) -> Target:
    """By its folder's name, or by any path in it."""
    known = _known_projects(settings)
    named = {root: keys for root, keys in known.items() if os.path.basename(root).casefold() == given.casefold()}
    if len(named) > 1 and not set.intersection(*named.values()):
        raise Problem(f"{given!r} names several projects ({', '.join(named)}). Give its path.")
    if named:
        return Target("project", given, sorted(set.union(*named.values())))
    if target := project_at(given, settings):
        return target
    if not os.path.isdir(path := os.path.expanduser(given)):
        raise Problem(f"No project matches {given!r}.")
    return Target("project", given, projects.identify(path).keys)


def _known_projects(settings: Settings) -> dict[str, set[str]]:
    """Each one's keys, by its root. One that has only memories has no places."""
    with manifest.opened(settings) as known:
        shards = [shard for name, shard in known.shards().items() if name != layout.SHARED and shard.keys]
    found: dict[str, set[str]] = {}
    for shard in shards:
        root = shard.places[-1] if shard.places else shard.keys[0].removeprefix("dir:")
        found.setdefault(root, set()).update(projects.own_keys(shard.keys, root))
    return found
