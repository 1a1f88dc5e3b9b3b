"""Search the files among ours that the index never reads or can't parse. They must not become hiding places."""

import json
import os
import re
from collections.abc import Iterator, Sequence

from subconscious import files
from subconscious.forget.forgotten import Forgotten
from subconscious.records import Problem
from subconscious.store import archive, memories, workspaces
from subconscious.store.scope import EVERYWHERE

_STRAY = re.compile(r"(?<!^readme)\.(?:md|txt)\b", re.I)
_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+')


def find() -> Iterator[str]:
    """List what editors, sync tools and killed processes leave: backups, conflict copies and half-written files."""
    for root, is_ours in ((memories.folder(), memories.is_memory_file), (archive.folder(), _is_archive_file)):
        for folder, folders, found in os.walk(root):
            folders[:] = [name for name in folders if name != ".git"]
            unseen = "/." in folder[len(root) :]
            for name in found:
                if (unseen or name[0] == "." or not is_ours(name)) and _STRAY.search(name):
                    yield f"{folder}/{name}"


def leftovers(*roots: str) -> Iterator[str]:
    """List the half-written files of killed processes, in these folders or in all that hold text."""
    for root in roots or map(files.home, ("archive", "memories", workspaces.OPEN, workspaces.DONE)):
        for folder, _, found in os.walk(root):
            yield from (f"{folder}/{name}" for name in found if name.startswith(".") and name.endswith(".tmp"))


def names_or_holds(path: str, hidden: Forgotten) -> bool:
    """Whether a file that can't be parsed is named after something forgotten, or holds a forgotten text."""
    name = os.path.basename(path).lstrip(".").partition(".")[0]
    if name in hidden.items or name in map(files.safe_name, hidden.sessions):
        return True
    return holds_text(path, hidden, _likely_keys(path))


def holds_text(path: str, hidden: Forgotten, keys: Sequence[str] = (EVERYWHERE,)) -> bool:
    if not (hidden.has_text and os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, encoding="utf-8", errors="replace") as file:
        return is_in_raw(file.read(), hidden, keys)


def is_in_raw(text: str, hidden: Forgotten, keys: Sequence[str] = (EVERYWHERE,)) -> bool:
    """Whether a forgotten text is in this one, plainly or as JSON writes it."""
    unescaped = _ESCAPES.sub(lambda escapes: json.loads(f'"{escapes[0]}"'), text)
    return hidden.covers_text(text, keys) or (unescaped != text and hidden.covers_text(unescaped, keys))


def _is_archive_file(name: str) -> bool:
    return name.endswith(".txt")


def _likely_keys(path: str) -> list[str]:
    """A file has the keys of the sessions beside it. One whose project is unknown may be any project's."""
    for neighbour in files.walk(os.path.dirname(path), (".txt",)):
        try:
            return archive.read_header(neighbour).keys
        except (Problem, OSError):
            continue
    return [EVERYWHERE]
