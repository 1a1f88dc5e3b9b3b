"""What a repository's `.git` says, read without running git."""

from __future__ import annotations

import os

from subconscious import files


def read(path: str, size: int = 200_000) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read(size))
    except OSError:
        return ""


def own(worktree: str) -> str:
    pointer = read(worktree + "/.git").partition("gitdir:")[2].strip()
    return os.path.realpath(os.path.join(worktree, pointer)) if pointer else worktree + "/.git"


def common(git: str) -> str:
    """The folder that all worktrees share."""
    if pointer := read(git + "/commondir").strip():
        return os.path.realpath(os.path.join(git, pointer))
    parent = os.path.dirname(git)
    return os.path.dirname(parent) if parent.endswith("/.git/worktrees") else git


def worktrees(git: str) -> list[str]:
    """List the linked worktrees, also those that were deleted and that git has not yet pruned."""
    entries = [f"{git}/worktrees/{name}" for name in files.names(git + "/worktrees")]
    pointers = [os.path.join(entry, read(entry + "/gitdir").strip()) for entry in entries]
    return [os.path.realpath(os.path.dirname(pointer)) for pointer in pointers if pointer.endswith("/.git")]


def birth(git: str) -> tuple[int, int]:
    """When git made the folder, in nanoseconds, and its inode. A rename changes neither. Zeros if unknown."""
    try:
        return os.stat(git + "/description").st_mtime_ns, os.stat(git).st_ino
    except OSError:
        return 0, 0


def first_commit(git: str) -> str:
    """Return the oldest commit in HEAD's log. It survives copying, and moves on as git prunes the log."""
    words = read(git + "/logs/HEAD", 200).split(" ")
    commit = words[1] if len(words) > 2 else ""
    return commit if len(commit) in (40, 64) and not commit.strip("0123456789abcdef") else ""


def has_commit(git: str, commit: str) -> bool:
    """Whether a repository holds a commit. Hooks ask this too, and importing subprocess to run git costs 10 ms."""
    if not commit:
        return False
    if os.path.exists(f"{git}/objects/{commit[:2]}/{commit[2:]}"):
        return True
    try:
        packs = [name for name in os.listdir(git + "/objects/pack") if name.endswith(".idx")]
        return any(_is_packed(f"{git}/objects/pack/{name}", bytes.fromhex(commit)) for name in packs)
    except (OSError, ValueError):
        return False


def _is_packed(index: str, name: bytes) -> bool:
    """After 8 bytes, a pack's index counts the names up to each first byte, and then lists them in order."""
    with open(index, "rb") as file:
        counts = bytes(4) + file.read(8 + 1024)[8:]
        start, end = (int.from_bytes(counts[4 * at : 4 * at + 4]) for at in (name[0], name[0] + 1))
        file.seek(start * len(name), os.SEEK_CUR)
        return name in file.read(max(0, min(end - start, 1 << 20)) * len(name))


def origin_key(git: str, root: str) -> str:
    """Return a key for the remote that is the same for all its spellings and free of credentials, or nothing."""
    url = _origin(read(git + "/config")).removeprefix("file://")
    if not url:
        return ""
    return url_key(url) or "dir:" + os.path.realpath(os.path.join(root, os.path.expanduser(url))).removesuffix("/.git")


def url_key(url: str) -> str:
    """Return the key of a remote on a server, or nothing for a path."""
    if url.startswith(("/", ".", "~", "file://")) or ":" not in url:
        return ""
    rest = url.partition("://")[2] or url
    host, _, path = rest.rpartition("@")[2].partition("/" if "://" in url else ":")
    path = path.partition("?")[0].strip("/").removesuffix(".git")
    return f"origin:{host.partition(':')[0]}/{path}".lower()


def _origin(config: str) -> str:
    inside = False
    for line in config.splitlines():
        line = line.strip()
        if line.startswith("["):
            inside = line.lower().replace(" ", "").startswith('[remote"origin"]')
        elif inside and line.partition("=")[0].strip().lower() == "url":
            return line.partition("=")[2].split(" #")[0].split(" ;")[0].strip().strip('"')
    return ""
