"""Where the index is, how its folders are replaced, and how its reader and writer spell tags and times.

Each project has a shard, so that its words are weighed, updated and erased without touching the others'. A shard's
folder holds its search index, and whatever else is derived from its sources.
"""

from __future__ import annotations

import os

from subconscious import files
from subconscious.records import Problem, within
from subconscious.store import scope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.settings import Settings
    from subconscious.store.projects import Project

PREFIX = "index-"
FORMAT = 7
SHARED = "shared"
"""The shard of notes and global memories."""
_UNUSED_S = 7 * 86400


class Unusable(Problem):
    """The index is damaged, and can be rebuilt."""


class Missing(Unusable):
    """The index has not been built, or was deleted."""


class Watch:
    """Calls into tantivy go inside `with Watch():`."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        # A panic has no class that can be imported, and is no Exception.
        if isinstance(error, ValueError | IndexError) or type(error).__name__ == "PanicException":
            raise Unusable("the index is damaged") from error


class Shard:
    """A shard has the `keys` of all its sources. What is read from it must still pass `Scope.allows`."""

    def __init__(self, name: str, folder: str, keys: list[str]) -> None:
        self.name, self.folder, self.keys = name, folder, keys


def folder(settings: Settings) -> str:
    """The index is named for the data folder too: two of those may share a checkout's cache, but never an index."""
    return f"{settings.cache_dir}/{PREFIX}{FORMAT}-{files.checksum(files.home())}"


def catalog_file(settings: Settings) -> str:
    """The catalog holds each shard's keys, by its name."""
    return folder(settings) + "/catalog.json"


def manifest_file(settings: Settings) -> str:
    """The manifest is written last in each update that changes anything."""
    return folder(settings) + "/sources.db"


def grown_file(shard_folder: str) -> str:
    """This file has two stamps for each long note: the one on its passages, and the one from when it last grew."""
    return shard_folder + "/grown.json"


def triggers_file(shard_folder: str) -> str:
    """This file exists once a memory of the shard has had a trigger."""
    return shard_folder + "/triggers.json"


def search_folder(shard_folder: str) -> str:
    return shard_folder + "/search"


def shards(settings: Settings, keys: list[str] | None) -> list[Shard]:
    """List the shards with one of these keys, or with None, all. With no index, raise `Missing`."""
    catalog, top = files.read_json(catalog_file(settings)), folder(settings)
    if "shards" not in catalog:
        raise Missing("the index is missing")
    wanted = set(keys or ())
    return [
        Shard(name, _in_use(f"{top}/{name}"), held)
        for name, held in catalog["shards"].items()
        if keys is None or not wanted.isdisjoint(held)
    ]


def folders_of(settings: Settings, project: Project) -> list[str]:
    """List the project's shards and the shared one, whatever the scope: other projects have other commands."""
    try:
        return [shard.folder for shard in shards(settings, [*project.keys, scope.EVERYWHERE])]
    except Missing:
        return []  # The next prompt has it built.


def _in_use(path: str) -> str:
    """A shard that is being replaced has been moved aside, and stays there if that process is killed."""
    return path if os.path.isdir(path) else path + ".old"


def position_tag(source: str, position: int) -> str:
    return f"at:{files.checksum(source)}{files.checksum(source[::-1])}:{position}"


def sentence_tag(sentence: str) -> str:
    """Name a sentence of a prompt, so that the prompts which share it can be counted."""
    return "said:" + files.checksum(" ".join(sentence.casefold().split()))


def tag_term(tag: str) -> str:
    """Paths in tags may hold bytes that aren't Unicode."""
    return tag if tag.isascii() else ascii(tag)


def ordinal(time: str) -> int:
    """Turn a time into a number that sorts the same way."""
    return int("".join([c for c in time[:19] if c in "0123456789"]).ljust(14, "0"))


def discard(path: str) -> None:
    """Remove a folder. It is renamed first, so that no reader sees half an index."""
    if os.path.lexists(path):
        files.remove(path + ".old")
        os.rename(path, path + ".old")
        files.remove(path + ".old")


def replace(path: str, new: str) -> None:
    """Put a new folder in the place of `path`. Between the two renames, readers use the old one."""
    if os.path.lexists(path):
        files.remove(path + ".old")
        os.rename(path, path + ".old")
    os.rename(new, path)
    files.remove(path + ".old")


def discard_all(settings: Settings) -> None:
    discard_others(settings, unused_s=0)
    discard(folder(settings))


def discard_others(settings: Settings, unused_s: float = _UNUSED_S) -> None:
    """An index of another format stays for a while, as another installed version may be using it."""
    for name in files.names(settings.cache_dir):
        path = f"{settings.cache_dir}/{name}"
        is_index = name.startswith(PREFIX) and name[len(PREFIX) :][:1].isdigit() and os.path.isdir(path)
        if is_index and path != folder(settings) and not within(os.stat(path).st_mtime, unused_s):
            discard(path)
