"""What the end of a live transcript says, at a cost that doesn't grow with the session."""

from __future__ import annotations

import os
import time

from subconscious.hosts.rows import Memo, blocks, last_row_with, parse, string, table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.hosts import Host
    from subconscious.hosts.rows import RawTurn, Row
    from subconscious.records import Turn

SIZE = 256_000
_LANDING_S = 3
_OLD_TEXT = ("old_string", "oldText")
_NEW_TEXT = ("content", "new_string", "new_source", "newText")


def read(path: str, size: int = SIZE) -> bytes:
    try:
        with open(path, "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - size))
            return file.read(size)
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
    row = last_row_with(host.COMPACTION_MARK, data)
    return string(row, "timestamp") if host.is_compaction(row) else ""


def edits(host: Host, data: bytes, cwd: str) -> list[tuple[RawTurn, str, str]]:
    """List each edit in `data` with the text that it replaced and the text that it wrote. Nothing is redacted."""
    found, memo = [], Memo({"cwd": cwd})
    for row in filter(None, map(parse, data.split(b"\n"))):
        for turn in host.turns(row, memo):
            if turn.edited and not turn.delegated:
                found.append((turn, *(_from_patch(row, turn) if "payload" in row else _from_arguments(row, turn))))
    return found


def _from_arguments(row: Row, turn: RawTurn) -> tuple[str, str]:
    """Claude Code and pi give one change, or a list of them, in a tool call's arguments."""
    calls = [block for block in blocks(table(row, "message").get("content")) if string(block, "id") == turn.call]
    given = [table(call, "input") or table(call, "arguments") for call in calls]
    changes = [change for one in given for change in (one, *blocks(one.get("edits")))]
    old, new = ([string(change, key) for change in changes for key in keys] for keys in (_OLD_TEXT, _NEW_TEXT))
    return "\n".join(filter(None, old)), "\n".join(filter(None, new))


def _from_patch(row: Row, turn: RawTurn) -> tuple[str, str]:
    """Codex gives one patch for several files, in a call or its event. Only the part for the turn's file is read."""
    item = table(row, "payload")
    change = table(table(table(item, "item"), "changes"), turn.edited)
    if change.get("type") == "add":
        return "", string(change, "content")
    given = parse(string(item, "arguments").encode(errors="replace")) or item
    texts = [part for value in given.values() for part in (value if isinstance(value, list) else [value])]
    patch = next((text for text in texts if isinstance(text, str) and "*** Begin Patch" in text), "")
    parts = [part.partition("\n") for part in patch.replace("\n*** Move to: ", " -> ").split("\n*** ")]
    bodies = {os.path.join(turn.folder, _patched_file(head)): body for head, _, body in parts}
    lines = (string(change, "unified_diff") or bodies.get(turn.edited, "")).split("\n")
    old, new = ([line[1:] for line in lines if line[:1] in (" ", sign)] for sign in "-+")
    return "\n".join(old), "\n".join(new)


def _patched_file(heading: str) -> str:
    return heading.partition(" File: ")[2].rpartition(" -> ")[2].strip()
