"""What the end of a live transcript says, at a cost that doesn't grow with the session."""

from __future__ import annotations

import os
import time

from subconscious.hosts.rows import Memo, parse, string

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.hosts import Host
    from subconscious.records import Turn

SIZE = 256_000
_LANDING_S = 3


def read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - SIZE))
            return file.read(SIZE)
    except FileNotFoundError:
        return b""


def last_messages(host: Host, data: bytes, wanted: int) -> list[Turn]:
    """What the user and the agent said last, oldest first, parsing no more of `data` than it takes."""
    found: list[Turn] = []
    end, parent = len(data), None
    while end > 0 and len(found) < wanted:
        start = data.rfind(b"\n", 0, end - 1) + 1
        line, end = data[start:end], start
        if not (row := parse(line)):
            continue
        if link := host.link(row, Memo()):
            if parent is not None and link.id != parent:
                continue
            parent = link.parent
        said = [turn for turn in host.turns(row, Memo()) if turn.text and not turn.delegated]
        found[:0] = [turn for turn in said if turn.role in ("user", "assistant")]
    return found[-wanted:]


def wait_for_reply(host: Host, path: str, reply: str) -> None:
    """In Claude Code's terminal, Stop often fires before the reply is in the transcript."""
    end, ending = time.monotonic() + _LANDING_S, reply.strip()[-200:]
    while ending and time.monotonic() < end:
        last = last_messages(host, read(path), 1)
        if last and last[0].role == "assistant" and last[0].text.strip().endswith(ending):
            return
        time.sleep(0.1)


def last_compaction(host: Host, data: bytes) -> str:
    """The time of the last compaction in `data`, or nothing."""
    mark = data.rfind(host.COMPACTION_MARK)
    if mark < 0:
        return ""
    row = parse(data[data.rfind(b"\n", 0, mark) + 1 :].partition(b"\n")[0])
    return string(row, "timestamp") if row and host.is_compaction(row) else ""
