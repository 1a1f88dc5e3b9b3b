"""Runs under `fff.python`, which may have nothing but fff: JSON request on stdin, matching lines on stdout."""

import contextlib
import importlib.util
import json
import os
import stat
import sys
import time
from collections import Counter
from collections.abc import Iterator
from typing import Any

MAX_FILE = 1 << 30
MOST_MATCHES = 400
PATTERN_CHARS = 100
_PIECE = 1 << 20

Match = tuple[str, str, int]  # pattern, file, line number


def search(roots: list[str], patterns: list[str], seconds: float, needs_fff: bool) -> dict[str, Any]:
    """Several patterns get a sample of lines each, to show where they meet. A lone one gets a line from every file."""
    end, with_fff = time.monotonic() + seconds, needs_fff or bool(importlib.util.find_spec("fff"))
    per_file, most = (5, MOST_MATCHES) if patterns[1:] else (1, sys.maxsize)
    found = list((_with_fff if with_fff else _scan)(roots, patterns, per_file, most, end))
    return {"lines": found, "complete": time.monotonic() < end, "with_fff": with_fff}


def _with_fff(roots: list[str], patterns: list[str], per_file: int, most: int, end: float) -> Iterator[Match]:
    """Patterns go one by one, so that none can crowd out a rarer one."""
    import fff

    def left_ms() -> int:
        return max(1, int((end - time.monotonic()) * 1000))

    for root in roots:
        options: dict[str, Any] = {"enable_content_indexing": False, "enable_home_dir_scanning": True}
        with fff.FileFinder(root, watch=False, cache_budget_max_file_size=MAX_FILE, **options) as finder:
            finder.wait_for_scan_blocking(left_ms())
            for pattern in patterns:
                cursor, matches = None, 0
                while matches < most and time.monotonic() < end:
                    page = finder.grep(
                        _query(pattern), mode="regex", max_file_size=MAX_FILE, cursor=cursor, page_limit=MOST_MATCHES,
                        max_matches_per_file=per_file, time_budget_ms=left_ms(), enforce_time_budget=True,
                    )  # fmt: skip
                    yield from ((pattern, f"{root}/{item.relative_path}", item.line_number) for item in page.items)
                    matches += len(page.items)
                    if (cursor := page.next_cursor()) is None:
                        break


def _query(pattern: str) -> str:
    """Plain mode folds only ASCII case, and reads `!x` and `*.py` as syntax. A regex of escapes does neither.

    A note folder may also hold raw transcripts, which are large and never shown.
    """
    start = pattern[:PATTERN_CHARS].encode(errors="replace").decode()  # The caller checks the whole.
    return "!*.jsonl (?iu)" + "".join(f"\\U{ord(character):08x}" for character in start)


def _scan(roots: list[str], patterns: list[str], per_file: int, most: int, end: float) -> Iterator[Match]:
    """Newest files first, in case time runs out."""
    for root in roots:
        matches = Counter[str]()
        for _, path in sorted(_files(root, end), reverse=True):
            room = {pattern: per_file for pattern in patterns if matches[pattern] < most}
            for pattern, number in _lines(path, room, end):
                matches[pattern] += 1
                yield pattern, path, number


def _files(root: str, end: float) -> Iterator[tuple[float, str]]:
    """With their times. Like fff, it leaves out links and raw transcripts."""
    for folder, folders, names in os.walk(root):
        if time.monotonic() > end:
            return
        folders[:] = [name for name in folders if name[0] != "." and name != "node_modules"]
        for path in (f"{folder}/{name}" for name in names if name[0] != "." and not name.endswith(".jsonl")):
            with contextlib.suppress(OSError):
                info = os.lstat(path)
                if stat.S_ISREG(info.st_mode) and info.st_size <= MAX_FILE:
                    yield info.st_mtime, path


def _lines(path: str, room: dict[str, int], end: float) -> Iterator[tuple[str, int]]:
    """For each pattern, as many line numbers as it has `room` for."""
    with contextlib.suppress(OSError), open(path, "rb") as file:
        before = 0
        while any(room.values()) and time.monotonic() < end and (piece := file.read(_PIECE)):
            if not before and b"\0" in piece[:8192]:
                return
            text = (piece + file.readline()).decode(errors="replace").casefold()
            for pattern in room:
                wanted, start = pattern.casefold(), 0
                while room[pattern] and (at := text.find(wanted, start)) >= 0:
                    yield pattern, before + text.count("\n", 0, at) + 1
                    room[pattern] -= 1
                    start = text.find("\n", at) + 1 or len(text)
            before += text.count("\n")


if __name__ == "__main__":
    json.dump(search(**json.load(sys.stdin)), sys.stdout)
