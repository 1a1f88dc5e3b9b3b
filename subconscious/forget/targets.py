"""Work out what the user named to `forget`: a memory, an item, a session, a project or a text."""

import os
import re
from dataclasses import dataclass, field
from typing import Literal

from subconscious import files
from subconscious.fixes import listing
from subconscious.fixes.choice import Fix
from subconscious.forget import holdings, phrases
from subconscious.index import layout, manifest
from subconscious.records import Problem, exchanges
from subconscious.settings import Settings
from subconscious.store import archive, memories, projects, workspaces
from subconscious.store.memories import Memory
from subconscious.store.projects import Project
from subconscious.text import terms

Kind = Literal["memory", "item", "session", "project", "text"]

LEAST_TEXT = 3
MOST_TEXT = 2000
_LEAST_PREFIX = 4
_ID_SHAPES = (
    r"[0-9a-f]{6,11}",  # an item's, or the start of a session's
    r"(?=\d*[a-f])[0-9a-f]{12,17}",  # a turn's
    r"[mn][0-9a-f]{5,13}",  # a memory's or a note's
    r"[0-9a-f]{7,9}(-\w{0,13}){1,4}|\w{8}(-\w{4}){3}-\w{12}",  # a session's
    r"(?=([a-z]*\d){3})(?=\w{10,13}$)[mn]?[0-9a-f]*[g-z][0-9a-f]*",  # with one letter that no id has
)
_ID = re.compile("|".join(_ID_SHAPES))


@dataclass
class Target:
    """One thing to forget. `name` is a whole id, or else as it was given. `keys` are its projects'."""

    kind: Kind
    name: str
    keys: list[str] = field(default_factory=list)
    turns: list[str] = field(default_factory=list)  # that it holds, quotes or was told again in
    text: str = ""
    fix: Fix | None = None  # if the item is one
    merged: list[str] = field(default_factory=list)  # the memories that a memory was merged from


def resolve(given: list[str], kind: Kind | None, here: Project, settings: Settings) -> list[Target]:
    """Take each argument for an id, else for a project's path, else for text, unless `kind` says which it is."""
    if kind == "project":
        return [project_named(name, settings) for name in given]
    known = None if kind == "text" else _Ids(here, settings)
    found = []
    for name in dict.fromkeys(given):
        target = known.find(name, kind) if known else None
        if not target and not kind and name.startswith(("/", ".", "~")):
            target = project_at(name, settings)
        found.append(target or _text(name, kind))
    if len(found) > 1 and any(target.kind == "text" for target in found):
        raise Problem("Several targets must all be ids or paths. Give one text at a time, in quotes.")
    return found


def looks_like_an_id(text: str) -> bool:
    """Tell an id, even a mistyped one, from a word such as `decade`."""
    name = text.strip().lower()
    return bool(_ID.fullmatch(name)) and not (name.isalpha() and len(name) < 8)


class _Ids:
    """Looks an id, or its start, up in every project."""

    def __init__(self, here: Project, settings: Settings) -> None:
        self._here, self._settings = here, settings
        self._reader = holdings.reader(settings)
        self._archived = archive.paths()
        staged = [path for space in workspaces.every((workspaces.OPEN,)) for path in space.proposal_paths()]
        self._staged = memories.load_all(lambda problem: None, staged)

    def find(self, given: str, kind: Kind | None) -> Target | None:
        name = given.strip().lower() if looks_like_an_id(given) else given
        may_be_prefix = len(name) >= _LEAST_PREFIX and (bool(kind) or self._is_no_word(name))
        tags = self._reader.tags_from("id:" + name) if may_be_prefix else ["id:" + name]
        found = [*self._memories(name), *self._sessions(name), *self._items(name, tags)]
        if not found and (kind == "session" or looks_like_an_id(name)):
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
        return looks_like_an_id(name) or (is_mixed and not all(map(self._reader.frequency, terms.of(name))))

    def _memories(self, start: str) -> list[Target]:
        return [of_memory(memory) for memory in self._staged if memory.id.startswith(start)]

    def _items(self, start: str, tags: list[str]) -> list[Target]:
        """A fix has the id of its failed command, with which a passage may begin too."""
        found = self._fixes(start) if looks_like_an_id(start) else []
        return found + [item for item in self._indexed(tags) if all(item.name != fix.name for fix in found)]

    def _fixes(self, start: str) -> list[Target]:
        """A fix goes with the exchange that it was learnt from."""
        found = []
        for fix in listing.with_id(self._reader, start):
            for header, turns in holdings.read_all(self._files_of(fix.episode.session)):
                grouped = [[turn.id for turn in exchange] for exchange in exchanges(turns)]
                holding = [ids for ids in grouped if fix.episode.id in ids]
                found += [Target("item", fix.id, holdings.own_keys(header), ids, fix.text, fix) for ids in holding]
        return found

    def _indexed(self, tags: list[str]) -> list[Target]:
        """Find the item in each project that has it."""
        found = []
        keys = {key for shard in self._reader.shards for key in shard.keys}
        while tags and (items := self._reader.tagged(tags, ["key:" + key for key in keys], limit=1)):
            item = items[0]
            keys -= set(item.keys)
            if item.kind in ("memory", "retired"):
                found.append(of_memory(memories.read(item.source)))
            else:
                found.append(Target("item", item.id, holdings.own_keys(item), item.turns, f"{item.asked}\n{item.text}"))
        return found

    def _sessions(self, start: str) -> list[Target]:
        found = []
        for path in self._files_of(start):
            try:
                header = archive.read_header(path)
            except Problem:
                continue  # Erasing goes by such a file's name.
            found.append(Target("session", header.session, holdings.own_keys(header)))
        return found

    def _files_of(self, start: str) -> list[str]:
        starts = (start, files.safe_name(start) + ".")
        return [path for path in self._archived if start and path.rpartition("/")[2].startswith(starts)]

    def _turns(self, start: str) -> list[Target]:
        """Find this project's turns by the ids that `forget` itself lists."""
        own = holdings.reach(self._settings, lambda keys: not set(keys).isdisjoint(self._here.keys))
        return [
            Target("item", turn.id, holdings.own_keys(source), [turn.id], turn.text)
            for source in own.of_kind("turn")
            if source.session
            for turn in archive.read(source.path)[1]
            if turn.id.startswith(start)
        ]

    def _sessions_of_memories(self, start: str) -> list[Target]:
        """A session whose archive file was deleted is still named by its memories."""
        stored = [*self._staged, *memories.load_all(lambda problem: None)]
        return [Target("session", m.session, m.project) for m in stored if m.session and m.session.startswith(start)]


def of_memory(memory: Memory) -> Target:
    said_in = [*memory.turns, *memory.told_in]
    return Target("memory", memory.id, memory.keys, said_in, memory.text, merged=memory.merged)


def _text(given: str, kind: Kind | None) -> Target:
    if kind in ("memory", "session"):
        raise Problem(f"No {kind} has the id {given!r}. Nothing was changed.")
    if not kind and looks_like_an_id(given):
        raise Problem(f"Nothing has the id {given!r}. Nothing was changed. If you mean it as text, add --text.")
    return of_text(given)


def of_text(text: str) -> Target:
    if len(text) > MOST_TEXT or len(phrases.letters(text).encode()) < LEAST_TEXT:
        raise Problem(f"Text to forget must have from {LEAST_TEXT} letters or digits to {MOST_TEXT:,} characters.")
    return Target("text", text)


def project_named(given: str, settings: Settings) -> Target:
    """Find a project by its folder's name, or by any path in it."""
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


def project_at(given: str, settings: Settings) -> Target | None:
    """Find the known project whose root or worktree this is. `.env` or `/etc` is more likely text."""
    path, known = os.path.realpath(os.path.expanduser(given)), _known_projects(settings)
    project = projects.identify(path)
    keys = known.get(path, set())
    if project.worktree == path and any(not other.isdisjoint(project.keys) for other in known.values()):
        keys |= set(project.keys)
    return Target("project", given, sorted(keys)) if keys else None


def _known_projects(settings: Settings) -> dict[str, set[str]]:
    """Return each project's keys, by its root. One that has only memories has no places."""
    with manifest.opened(settings) as known:
        shards = [shard for name, shard in known.shards().items() if name != layout.SHARED and shard.keys]
    found: dict[str, set[str]] = {}
    for shard in shards:
        root = shard.places[-1] if shard.places else shard.keys[0].removeprefix("dir:")
        found.setdefault(root, set()).update(projects.own_keys(shard.keys, root))
    return found
