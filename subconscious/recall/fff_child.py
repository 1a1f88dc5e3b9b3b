"""Runs under `fff.python`, which may have nothing but fff: JSON request on stdin, matching lines on stdout."""

import json
import sys
import time
from typing import Any

MAX_FILE = 1 << 30
MOST_MATCHES = 400
PATTERN_CHARS = 100


def search(roots: list[str], patterns: list[str], seconds: float) -> dict[str, Any]:
    """`lines` are (pattern, file, line number). Patterns go one by one, so that none can crowd out a rarer one.

    Several patterns get a sample of lines, to show where they meet. A lone one gets a line from every file.
    """
    import fff

    end, found = time.monotonic() + seconds, []
    per_file, most = (5, MOST_MATCHES) if patterns[1:] else (1, sys.maxsize)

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
                    found += [(pattern, f"{root}/{item.relative_path}", item.line_number) for item in page.items]
                    matches += len(page.items)
                    if (cursor := page.next_cursor()) is None:
                        break
    return {"lines": found, "complete": time.monotonic() < end}


def _query(pattern: str) -> str:
    """Plain mode folds only ASCII case, and reads `!x` and `*.py` as syntax. A regex of escapes does neither.

    A note folder may also hold raw transcripts, which are large and never shown.
    """
    start = pattern[:PATTERN_CHARS].encode(errors="replace").decode()  # The caller checks the whole.
    return "!*.jsonl (?iu)" + "".join(f"\\U{ord(character):08x}" for character in start)


if __name__ == "__main__":
    json.dump(search(**json.load(sys.stdin)), sys.stdout)
