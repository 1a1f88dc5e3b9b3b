"""Which project a folder belongs to, read from `.git` without running git."""

from __future__ import annotations

import os


class Project:
    """Two folders are the same project if their `keys` overlap. `places` are the paths that globs are tried on."""

    def __init__(self, folder: str, worktree: str, root: str, keys: list[str]) -> None:
        self.folder, self.worktree, self.root, self.keys = folder, worktree, root, keys
        self.places = list(dict.fromkeys((folder, worktree, root)))


def identify(folder: str) -> Project:
    real = os.path.realpath(folder)
    home = os.path.realpath(os.path.expanduser("~"))
    worktree = real
    while worktree not in (home, "/") and not os.path.lexists(worktree + "/.git"):
        worktree = os.path.dirname(worktree)
    if worktree in (home, "/"):
        return Project(folder, real, real, ["dir:" + real])
    common = _common_folder(worktree)
    root = os.path.dirname(common) if os.path.basename(common) == ".git" else common
    if common == _git_folder(worktree) and "/worktrees/" not in common:
        root = worktree  # Its own repository, wherever the git folder is kept: a submodule, for one.
    origin = _origin(_read(common + "/config"))
    return Project(folder, worktree, root, ["dir:" + root, *([_origin_key(origin, root)] if origin else [])])


def branch(project: Project) -> str:
    head = _read(_git_folder(project.worktree) + "/HEAD").strip()
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref: refs/heads/") else ""


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read(200_000))
    except OSError:
        return ""


def _git_folder(worktree: str) -> str:
    pointer = _read(worktree + "/.git").partition("gitdir:")[2].strip()
    return os.path.realpath(os.path.join(worktree, pointer)) if pointer else worktree + "/.git"


def _common_folder(worktree: str) -> str:
    git = _git_folder(worktree)
    if pointer := _read(git + "/commondir").strip():
        return os.path.realpath(os.path.join(git, pointer))
    parent = os.path.dirname(git)
    return os.path.dirname(parent) if parent.endswith("/.git/worktrees") else git


def _origin(config: str) -> str:
    inside = False
    for line in config.splitlines():
        line = line.strip()
        if line.startswith("["):
            inside = line.lower().replace(" ", "").startswith('[remote"origin"]')
        elif inside and line.partition("=")[0].strip().lower() == "url":
            return line.partition("=")[2].split(" #")[0].split(" ;")[0].strip().strip('"')
    return ""


def _origin_key(url: str, root: str) -> str:
    """The same for every way to spell a remote, and free of credentials."""
    url = url.removeprefix("file://")
    if url.startswith(("/", ".", "~")) or ":" not in url:
        return "dir:" + os.path.realpath(os.path.join(root, os.path.expanduser(url))).removesuffix("/.git")
    rest = url.partition("://")[2] or url
    host, _, path = rest.rpartition("@")[2].partition("/" if "://" in url else ":")
    path = path.partition("?")[0].strip("/").removesuffix(".git")
    return f"origin:{host.partition(':')[0]}/{path}".lower()
