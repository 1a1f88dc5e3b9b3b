"""Lasting memories: one Markdown file each, for people to edit and sync."""

import dataclasses
import os
from collections.abc import Callable, Iterable
from typing import Any

from subconscious import files
from subconscious.records import Problem
from subconscious.store import memory_file
from subconscious.store.memory_file import Memory

__all__ = ["Memory"]

MAX_CHARS = 4000
MAX_TRIGGER_CHARS = 200
MAX_FILE_BYTES = 100_000


def folder() -> str:
    return files.home("memories")


def path_for(name: str, into: str = "") -> str:
    return f"{into or folder()}/{files.safe_name(name)}.md"


def paths() -> list[str]:
    return [path for path in files.walk(folder(), (".md",)) if is_memory_file(path)]


def is_memory_file(path: str) -> bool:
    """Tell a memory's file from a sync tool's copy, and from the README of a repository that holds them."""
    name = path.rpartition("/")[2].lower()
    return name.endswith(".md") and ".sync-conflict-" not in name and name != "readme.md"


def load_all(complain: Callable[[Problem], None], among: Iterable[str] | None = None) -> list[Memory]:
    found = []
    for path in paths() if among is None else among:
        try:
            found.append(read(path))
        except Problem as problem:
            complain(problem)
    return found


def find(given: str, among: list[Memory]) -> Memory:
    """Find the memory with this id, or the only one whose id starts like this."""
    found = [memory for memory in among if memory.id == given]
    found = found or [memory for memory in among if given and memory.id.startswith(given)]
    names = sorted({memory.id for memory in found})
    if not names:
        raise Problem(f"No memory has the id {given!r}. `subconscious memories` lists them.")
    if len(names) > 1:
        raise Problem(f"{given!r} fits {len(names)} memories ({', '.join(names[:4])}). Give more of the id.")
    return found[0]


def save(memory: Memory, into: str = "") -> str:
    """Write a memory's file, unless it could not be read back."""
    path = path_for(memory.id, into)
    files.write(path, as_text(memory), durable=True)
    memory.path = path
    return path


def as_text(memory: Memory) -> str:
    try:
        memory_file.parse(text := memory_file.render(memory), path_for(memory.id))
    except ValueError as error:
        raise Problem(f"The memory was not stored: {error}.") from None
    return text


def mark_superseded(path: str, by: str) -> Memory:
    memory = read(path)
    return memory if memory.superseded_by else amend(path, superseded_by=by)


def remove(memory: Memory) -> None:
    """Erase a memory. Those that it was merged from take its place again, so that their facts aren't lost with it."""
    for old in load_all(lambda problem: None) if memory.merged else ():
        if old.id in memory.merged and old.superseded_by == memory.id:
            amend(old.path, superseded_by=memory.superseded_by)
    files.remove(memory.path)


def amend(path: str, **fields: Any) -> Memory:
    """Set fields in a memory's file, which keeps its other bytes."""
    wanted = dataclasses.replace(stored := read(path), **fields)
    fields = {key: value for key, value in fields.items() if value != getattr(stored, key)}
    with open(path, encoding="utf-8", newline="") as file:
        text = file.read()
    for key, value in fields.items():
        text = memory_file.with_field(text, key, value)
    if not _reads_as(text, wanted):  # Its front matter is written in a style that takes no further line.
        text = as_text(wanted)
    files.write(os.path.realpath(path), text, durable=True)
    return wanted


def _reads_as(text: str, wanted: Memory) -> bool:
    try:
        found = memory_file.parse(text.removeprefix("\ufeff").replace("\r\n", "\n"), wanted.path)
    except ValueError:
        return False
    return found == wanted


def read(path: str) -> Memory:
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > MAX_FILE_BYTES:
            raise ValueError(f"it is not a plain file of at most {MAX_FILE_BYTES:,} bytes")
        return memory_file.parse(files.read_text(path), path)
    except UnicodeDecodeError:
        raise Problem(f"{path} is left out: it is not UTF-8. Save it as UTF-8.") from None
    except (OSError, ValueError) as error:
        raise Problem(f"{path} is left out: {error}.") from None
