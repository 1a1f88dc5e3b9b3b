"""Which project a folder belongs to.

A project's keys are its origin, and a `dir:` key for each path that it has had. projects/ in the data folder
remembers each repository that was seen, by path and by marks that move with it. So a renamed one keeps its keys, one
that takes another's path gets a key of its own, and a removed worktree is still known. It also lists the folders of
each origin, for a session that is known only by that.
"""

from __future__ import annotations

import os

from subconscious import files
from subconscious.records import Record
from subconscious.store import git_folder


class Project:
    """Two folders are the same project if their `keys` overlap. `places` are the paths that globs are tried on."""

    def __init__(self, folder: str, worktree: str, root: str, keys: list[str]) -> None:
        self.folder, self.worktree, self.root, self.keys = folder, worktree, root, keys
        self.places = list(dict.fromkeys((folder, worktree, root)))
        self.git = ""  # its repository's git folder, if it has one


class _Sighting(Record):
    """A repository as it was last seen."""

    def __init__(self, root: str = "", origin: str = "", born: str = "") -> None:
        self.root, self.origin, self.born = root, origin, born
        self.commit = ""
        self.paths: list[str] = []  # its `dir:` keys, the present one first

    @property
    def keys(self) -> list[str]:
        return [*self.paths, self.origin] if self.origin else self.paths


def identify(folder: str) -> Project:
    real = worktree = os.path.realpath(folder)
    home = os.path.realpath(os.path.expanduser("~"))
    while worktree not in (home, "/") and not os.path.lexists(worktree + "/.git"):
        gone = None if os.path.exists(worktree) else _recall("at", worktree)
        if gone:
            return _project(folder, worktree, gone, gone.root + "/.git")
        worktree = os.path.dirname(worktree)
    if worktree in (home, "/"):
        return _project(folder, real, _sight(real, ""), "")
    own = git_folder.own(worktree)
    git = git_folder.common(own)
    root = os.path.dirname(git) if os.path.basename(git) == ".git" else git
    if git == own and "/worktrees/" not in git:
        root = worktree  # Its own repository, wherever the git folder is kept: a submodule, for one.
    return _project(folder, worktree, _sight(root, git), git)


def remember(project: Project) -> None:
    """Record a repository, if it has changed. If that fails, the project is still known by its path and origin."""
    if not os.path.isdir(project.git):
        return
    seen = _sight(project.root, project.git)
    seen.commit = git_folder.first_commit(project.git)
    try:
        for folder in {project.root, project.worktree, *git_folder.worktrees(project.git)}:
            _note("at", folder, seen)
        _note("born", seen.born, seen)
        _note("has", seen.commit, seen)
        if seen.origin and project.root not in (known := clones(seen.origin)):
            files.write_json(_file("from", seen.origin), {"roots": [*known, project.root]}, durable=True)
    except OSError:
        return


def clones(origin: str) -> list[str]:
    """List the repositories that were seen with this origin."""
    return list(files.read_json(_file("from", origin)).get("roots", ()))


def of_remote(local: Project, origin: str) -> Project:
    """Name the project of a session whose repository is not at its folder, by the origin that it had.

    Its root is made from the origin, since containers put different repositories at one path. Its places include the
    clones on this machine, so that what excludes them excludes it.
    """
    root = os.path.normpath("/" + origin.removeprefix("origin:"))
    keys = [origin, *local.keys] if os.path.isdir(local.folder) else [origin]
    project = Project(local.folder, local.worktree, root, keys)
    project.places = list(dict.fromkeys((*local.places, *clones(origin), root)))
    return project


def remember_former(root: str, keys: list[str], until: float) -> None:
    """Note that the project at `root` had these keys `until` then, if another repository has since taken its path."""
    project, origins = identify(root), [key for key in keys if key.startswith("origin:")]
    born = git_folder.birth(project.git)[0] / 1e9
    if project.root == root and born > until and origins and origins[0] not in project.keys:
        files.remove(_file("born", _born(project.git)))
        former = _Sighting(root, origins[0], "earlier")
        former.paths = ["dir:" + root]
        _note("at", root, former)
    remember(project)


def own_keys(keys: list[str], root: str) -> list[str]:
    """Drop the keys of a folder above the project, which its turns also have if their session began there."""
    return [key for key in keys if not f"dir:{root}".startswith(key.partition("/#")[0].rstrip("/") + "/")] or keys


def branch(project: Project) -> str:
    head = git_folder.read(git_folder.own(project.worktree) + "/HEAD").strip()
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref: refs/heads/") else ""


def _project(folder: str, worktree: str, seen: _Sighting, git: str) -> Project:
    project = Project(folder, worktree, seen.root, seen.keys)
    project.git = git
    return project


def _sight(root: str, git: str) -> _Sighting:
    seen = _Sighting(root, git and git_folder.origin_key(git, root), git and _born(git))
    itself = _recall("born", seen.born)
    if itself and itself.root == root:
        seen.paths = itself.paths
        return seen
    before, key = _recall("at", root), "dir:" + root
    if before and before.root == root and _is_same(before, seen, git):
        seen.paths = before.paths
    elif before and before.root == root:
        seen.paths = [f"{key}/#{files.checksum(before.paths[0])}"]
    else:
        seen.paths = [key]
    moved = itself or _moved_by_copying(git)
    seen.paths = list(dict.fromkeys(seen.paths + moved.paths)) if moved else seen.paths
    return seen


def _is_same(before: _Sighting, now: _Sighting, git: str) -> bool:
    """Whether what was at this path is still there, or has been restored or cloned again."""
    if not git:
        return not before.born
    if not (before.born and now.born):
        return True  # There is nothing to tell them apart by.
    same_time = before.born.partition(":")[0] == now.born.partition(":")[0]
    return same_time or bool(now.origin and now.origin == before.origin) or git_folder.has_commit(git, before.commit)


def _moved_by_copying(git: str) -> _Sighting | None:
    """Find a repository that was copied here and then deleted. While the original is there, a copy is on its own."""
    found = _recall("has", git and git_folder.first_commit(git))
    return found if found and not os.path.lexists(found.root + "/.git") else None


def _born(git: str) -> str:
    time, inode = git_folder.birth(git)
    return f"{time}:{inode}" if time else ""


def _file(kind: str, name: str) -> str:
    return files.home("projects", f"{kind}-{files.checksum(name)}{files.checksum(name[::-1])}")


def _recall(kind: str, name: str) -> _Sighting | None:
    path = _file(kind, name)
    seen = _Sighting.of(files.read_json(path)) if name and os.path.exists(path) else None
    return seen if seen and seen.paths else None


def _note(kind: str, name: str, seen: _Sighting) -> None:
    known = _recall(kind, name)
    if name and (not known or vars(known) != vars(seen)):
        files.write_json(_file(kind, name), seen, durable=True)
