"""What the words after `forget` name: memories, items, sessions, projects or a text."""

import os
import re
from dataclasses import dataclass, field
from typing import Literal

from subconscious import files
from subconscious.index import layout, manifest, terms
from subconscious.records import Problem
from subconscious.settings import Settings
from subconscious.store import archive, memories, phrases, projects, workspaces
from subconscious.store.memories import Memory
from subconscious.store.projects import Project
from subconscious.upkeep import reach

Kind = Literal["memory", "item", "session", "project", "text"]

LEAST_TEXT = 3
MOST_TEXT = 2000
_LEAST_PREFIX = 4
_ID = re.compile(r"[0-9a-f]{6,11}|(?=\d*[a-f])[0-9a-f]{12,17}|[mn][0-9a-f]{5,13}|[0-9a-f]{7,9}-[0-9a-f]*(-\w*){0,4}")
_ID_WITH_A_SLIP = re.compile(r"(?=(?:[a-z]*\d){3})(?=\w{10,13}$)[mn]?[0-9a-f]*[g-z][0-9a-f]*")


@dataclass
class Target:
    """`name` is a whole id, or else as it was given. `keys` are those of the projects that hold it."""

    kind: Kind
    name: str
    keys: list[str] = field(default_factory=list)
    turns: list[str] = field(default_factory=list)  # that it holds or quotes
    text: str = ""


def resolve(given: list[str], kind: Kind | None, here: Project, settings: Settings) -> list[Target]:
    if kind == "project":
        return [_named_project(name, settings) for name in given]
    known = None if kind == "text" else _Ids(here, settings)
    found = []
    for name in dict.fromkeys(given):
        target = known.find(name, kind) if known else None
        if not target and not kind and name.startswith(("/", ".", "~")):
            target = _project(name, settings, by_name=False)
        found.append(target or _text(name, kind))
    if len(found) > 1 and any(target.kind == "text" for target in found):
        raise Problem("Several targets must all be ids or paths. Give one text at a time, in quotes.")
    return found


class _Ids:
    def __init__(self, here: Project, settings: Settings) -> None:
        self._here, self._settings = here, settings
        self._reader = reach.reader(settings)
        self._archived = archive.paths()
        staged = [path for space in workspaces.every((workspaces.OPEN,)) for path in space.proposal_paths()]
        self._staged = memories.load_all(lambda problem: None, staged)

    def find(self, given: str, kind: Kind | None) -> Target | None:
        name = given.strip().lower() if _looks_like_an_id(given) else given
        may_be_prefix = len(name) >= _LEAST_PREFIX and (bool(kind) or self._is_no_word(name))
        tags = self._reader.tags_from("id:" + name) if may_be_prefix else ["id:" + name]
        found = [*self._memories(name), *self._indexed(tags), *self._sessions(name)]
        if not found and (kind == "session" or _looks_like_an_id(name)):
            found = self._turns(name) or self._sessions_of_memories(name)
        found = [target for target in found if kind in (None, target.kind)]
        exact = [target for target in found if target.name == name]
        found = exact or (found if may_be_prefix else [])
        names = sorted({target.name for target in found})
        if len(names) > 1:
            raise Problem(f"{given!r} fits several ids ({', '.join(names[:4])}). Give more of it.")
        if found:  # A session may have turns in several projects, and a fork may have copied an item to another.
            found[0].keys = list(dict.fromkeys(key for target in found for key in target.keys))
        return found[0] if found else None

    def _is_no_word(self, name: str) -> bool:
        """`deploy` and `e2ee` are text, even if an id happens to start like that."""
        is_mixed = bool(re.search(r"\d", name) and re.search(r"[a-z]", name))
        return _looks_like_an_id(name) or (is_mixed and not all(map(self._reader.frequency, terms.of(name))))

    def _memories(self, start: str) -> list[Target]:
        return [_of_memory(memory) for memory in self._staged if memory.id.startswith(start)]

    def _indexed(self, tags: list[str]) -> list[Target]:
        """The item in each project that has it."""
        found = []
        keys = {key for shard in self._reader.shards for key in shard.keys}
        while tags and (items := self._reader.tagged(tags, ["key:" + key for key in keys], limit=1)):
            item = items[0]
            keys -= set(item.keys)
            if item.kind in ("memory", "retired"):
                found.append(_of_memory(memories.read(item.source)))
            else:
                found.append(Target("item", item.id, item.keys, item.turns, f"{item.asked}\n{item.text}"))
        return found

    def _sessions(self, start: str) -> list[Target]:
        found = []
        for path in self._archived:
            if start and path.rpartition("/")[2].startswith((start, files.safe_name(start) + ".")):
                try:
                    header = archive.read_header(path)
                except Problem:
                    continue  # Erasing goes by such a file's name.
                found.append(Target("session", header.session, header.keys))
        return found

    def _turns(self, start: str) -> list[Target]:
        """In this project. A fix is known by its failed command's id, and `forget` lists turns by theirs."""
        own = reach.of(self._settings, lambda keys: not set(keys).isdisjoint(self._here.keys))
        return [
            Target("item", turn.id, source.keys, [turn.id], turn.text)
            for source in own.of_kind("turn")
            if source.session
            for turn in archive.read(source.path)[1]
            if turn.id.startswith(start)
        ]

    def _sessions_of_memories(self, start: str) -> list[Target]:
        """Its archive file may have been deleted."""
        stored = [*self._staged, *memories.load_all(lambda problem: None)]
        return [Target("session", m.session, m.project) for m in stored if m.session and m.session.startswith(start)]


def _of_memory(memory: Memory) -> Target:
    return Target("memory", memory.id, memory.keys, memory.turns, memory.text)


def _looks_like_an_id(text: str) -> bool:
    """`decade` is a word."""
    name = text.strip().lower()
    return bool(_ID.fullmatch(name) or _ID_WITH_A_SLIP.fullmatch(name)) and not (name.isalpha() and len(name) < 10)


def _text(given: str, kind: Kind | None) -> Target:
    if kind in ("memory", "session"):
        raise Problem(f"No {kind} has the id {given!r}. Nothing was changed.")
    if not kind and _looks_like_an_id(given):
        raise Problem(f"Nothing has the id {given!r}. Nothing was changed. If you mean it as text, add --text.")
    if len(given) > MOST_TEXT or len(phrases.letters(given).encode()) < LEAST_TEXT:
        raise Problem(f"Text to forget must have from {LEAST_TEXT} letters or digits to {MOST_TEXT:,} characters.")
    return Target("text", given)


def _named_project(given: str, settings: Settings) -> Target:
    target = _project(given, settings, by_name=True)
    if not target:
        raise Problem(f"No project matches {given!r}.")
    return target


def _project(given: str, settings: Settings, *, by_name: bool) -> Target | None:
    """Without --project, it takes the path of a project that we know: `.env` or `/etc` is more likely text."""
    with manifest.opened(settings) as known:
        shards = [shard for name, shard in known.shards().items() if name != layout.SHARED]
    roots = {
        (shard.places or [key.removeprefix("dir:") for key in shard.keys[:1]] or [""])[-1]: shard for shard in shards
    }
    named = {
        root: set(shard.keys)
        for root, shard in roots.items()
        if by_name and root and os.path.basename(root).casefold() == given.casefold()
    }
    if len(named) > 1 and not set.intersection(*named.values()):
        raise Problem(f"{given!r} names several projects ({', '.join(named)}). Give its path.")
    keys = set[str]().union(*named.values())
    if not named:
        path = os.path.abspath(os.path.expanduser(given))
        keys = {key for root, shard in roots.items() if path in (root, *shard.places) for key in shard.keys}
        if os.path.isdir(path):
            project = projects.identify(path)
            is_known = any(not set(shard.keys).isdisjoint(project.keys) for shard in shards)
            if by_name or keys or (is_known and project.worktree == os.path.realpath(path)):
                keys.update(project.keys)
    return Target("project", given, sorted(keys)) if keys else None
