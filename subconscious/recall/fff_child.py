"""Runs under `fff.python`, which may have nothing but fff: JSON request on stdin, matching lines on stdout."""

import json
import sys
import time
from typing import Any

MAX_FILE = 1 << 30
MOST_MATCHES = 400


def search(roots: list[str], patterns: list[str], seconds: float) -> list[tuple[str, str, int]]:
    """(pattern, file, line number). Patterns go one by one, so that a common one can't crowd out a rare one."""
    import fff

    end, found = time.monotonic() + seconds, []

    def left_ms() -> int:
        return max(1, int((end - time.monotonic()) * 1000))

    for root in roots:
        options: dict[str, Any] = {"enable_content_indexing": False, "enable_home_dir_scanning": True}
        with fff.FileFinder(root, watch=False, cache_budget_max_file_size=MAX_FILE, **options) as finder:
            finder.wait_for_scan_blocking(left_ms())
            for pattern in patterns:
                cursor, matches = None, 0
                # A capital makes fff heed case, and it folds only ASCII.
                folded = "".join(c.lower() if c.isascii() else c for c in pattern)
                forms = {folded} if pattern.isascii() else {folded, pattern.lower(), pattern.capitalize()}
                for form in forms:
                    while matches < MOST_MATCHES and time.monotonic() < end:
                        page = finder.multi_grep(
                            [form], max_file_size=MAX_FILE, cursor=cursor, page_limit=MOST_MATCHES,
                            max_matches_per_file=20, time_budget_ms=left_ms(), enforce_time_budget=True,
                        )  # fmt: skip
                        found += [(pattern, f"{root}/{item.relative_path}", item.line_number) for item in page.items]
                        matches += len(page.items)
                        if (cursor := page.next_cursor()) is None:
                            break
    return found


if __name__ == "__main__":
    json.dump(search(**json.load(sys.stdin)), sys.stdout)
