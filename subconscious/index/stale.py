"""Which memories name a file that their repository had, and that a checkout lacks.

The background work asks git where each named file has ever been. A hook then only looks whether it is there, so the
answer is right for any worktree and branch, and a memory returns with its file.
"""

from __future__ import annotations

import os

from subconscious import files, log
from subconscious.records import Record
from subconscious.store import git_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from subconscious.index.passage import Passage

_PATHS, _NAMES = "named-files.json", "named-files-sought.json"
_NAME = r"(?:[^\W\u3000-\ud7ff\uff00-\uffef]|[@+~./-])+"  # Scripts without spaces run right up to a name.
_WHOLE_NAME = r"`([^`]+)`|([^\s`,;:]+)"  # as it may have brackets or spaces
_MOST_NAMES = 30  # in one memory
_MOST_PATHS = 20  # A name that more files have had, such as index.ts, names none of them.
_COMMITS_FOR_A_NEW_NAME, _COMMITS_SINCE_LAST_LOOK = 1000, 50
_GIT_S = 5


def among(ids: Iterable[str], folders: list[str], worktree: str) -> dict[str, str]:
    """Give those of these memories that are stale in a checkout, each with the name of the file that is gone.

    `folders` are those of the project's shards. A preference or a global memory is never stale.
    """
    named = {id: had for folder in folders for id, had in files.read_json(f"{folder}/{_PATHS}").items()}
    if not named or not os.path.lexists(worktree + "/.git"):
        return {}
    return {
        id: name
        for id in ids
        for name, paths in named.get(id, {}).items()
        if not any(os.path.lexists(f"{worktree}/{path}") for path in paths)
    }


class _Sought(Record):
    """The names in a shard's memories, and what git has said of them."""

    def __init__(self) -> None:
        self.root = self.origin = ""
        self.memories: dict[str, tuple[str, list[str]]] = {}  # each one's id and names, by its file
        self.paths: dict[str, list[str]] = {}  # that each name has stood for
        self.seen = ""  # the state of the repository when git was last asked


def update(folder: str, memories: dict[str, Passage | None]) -> None:
    """Take in a shard's changed memories, by their files, and ask git if a name is new or the repository has moved."""
    sought = _Sought.of(files.read_json(f"{folder}/{_NAMES}"))
    for source, memory in memories.items():
        sought.memories.pop(source, None)
        if memory and memory.places and memory.type != "preference" and (names := _names(memory)):
            sought.root, sought.memories[source] = memory.places[-1], (memory.id, names)
            sought.origin = next((key for key in memory.keys if key.startswith("origin:")), sought.origin)
    if not sought.root:
        return
    root, state = _checkout(sought)
    if not memories and state == sought.seen:
        return
    wanted = {name for _, names in sought.memories.values() for name in names}
    is_new = not wanted <= sought.paths.keys() or not sought.seen
    sought.paths = {name: sought.paths.get(name, []) for name in wanted}
    if wanted and state and (is_new or state != sought.seen):
        _add_paths(sought.paths, _had(root, _COMMITS_FOR_A_NEW_NAME if is_new else _COMMITS_SINCE_LAST_LOOK))
    sought.seen = state
    known = {name: paths for name, paths in sought.paths.items() if 0 < len(paths) <= _MOST_PATHS}
    named = {id: {name: known[name] for name in names if name in known} for id, names in sought.memories.values()}
    files.write_json(f"{folder}/{_PATHS}", {id: had for id, had in named.items() if had})
    files.write_json(f"{folder}/{_NAMES}", sought)


def _names(memory: Passage) -> list[str]:
    """List the words that could be a file's name or path. Git decides which of them are."""
    import re

    text = memory.text
    for root in (memory.places[-1], memory.places[-1].replace(os.path.expanduser("~") + "/", "~/", 1)):
        text = text.replace(root + "/", "")
    words = re.findall(_NAME, text) + ["".join(found) for found in re.findall(_WHOLE_NAME, text)]
    words = [word.rstrip(".-)").removeprefix("@").removeprefix("./") for word in words]
    likely = [word for word in words if "." in word or "/" in word or word[1:].endswith("file")]  # as Makefile does
    return list(dict.fromkeys(likely))[:_MOST_NAMES]


def _checkout(sought: _Sought) -> tuple[str, str]:
    """Give a folder of the repository, and its state. Where a memory was written may be gone, or another machine."""
    from subconscious.store import projects

    for root in [sought.root, *(projects.clones(sought.origin) if sought.origin else ())]:
        if state := _state(root):
            return root, state
    return "", ""


def _state(root: str) -> str:
    """Sum up what changes with a commit, a checkout or a `git mv`, in any worktree. Empty with no repository."""
    git = git_folder.common(git_folder.own(root))
    logs = [f"{git}/worktrees/{name}/logs/HEAD" for name in files.names(git + "/worktrees")]
    stamps = "".join(map(files.stamp, [git + "/index", git + "/logs/HEAD", *logs]))
    return stamps and files.checksum(stamps)


def _had(root: str, commits: int) -> set[str]:
    """List the files that are tracked now, and those that the latest commits of any branch changed."""
    import subprocess

    from subconscious import bounded

    git = ["git", "-C", root, "-c", "core.fsmonitor=false", "-c", "log.showSignature=false"]
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"}
    history = ["log", "--all", f"-{commits}", "--no-renames", "--name-only", "--format="]
    found: set[str] = set()
    for question in (["ls-files"], history):
        try:
            found.update(bounded.run([*git, *question, "-z"], "", _GIT_S, env).stdout.split("\0"))
        except (OSError, subprocess.TimeoutExpired) as error:
            log.write("index", f"git {question[0]} gave no answer in {root}, so stale memories may be missed: {error}")
    return found


def _add_paths(paths: dict[str, list[str]], had: set[str]) -> None:
    """A name stands for each path that ends in it, as people name a file from inside its package."""
    for path in had:
        name = path
        while name:
            if name in paths and path not in paths[name] and len(paths[name]) <= _MOST_PATHS:
                paths[name].append(path)
            name = name.partition("/")[2]
