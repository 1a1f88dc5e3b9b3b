"""Which memories hold a command back through their `before`.

A hold interrupts the agent, so it is stricter than a trigger: the command must really be run, and not just be named.
"""

from __future__ import annotations

import os

from subconscious import files, state
from subconscious.index import layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.index.passage import Passage
    from subconscious.settings import Settings

_NAME = "holds.json"


def save(folder: str, changed: dict[str, Passage | None]) -> None:
    """Keep a shard's holding memories whole, so that a hold needs no index. `firing.save` explains the arguments."""
    from subconscious.triggers import running, spelling

    path = f"{folder}/{_NAME}"
    old = files.read_json(path)
    kept = {source: hold for source, hold in old.items() if source not in changed}
    for source, memory in changed.items():
        if memory and (commands := spelling.usable(memory.before, memory.places, holds=True)):
            anchors = {command: running.anchor(command) for command in commands}
            kept[source] = [anchors, memory.encode().decode()]
    if not kept:
        files.remove(path)
    elif kept != old:
        files.write_json(path, kept)


def mark(settings: Settings) -> None:
    """Record whether any memory holds anything. While none does, the hosts don't start the hook's Python."""
    top = layout.folder(settings)
    if not any(os.path.exists(f"{top}/{shard}/{_NAME}") for shard in files.names(top)):
        files.remove(state.HOLDS.path())
    elif not os.path.exists(state.HOLDS.path()):
        files.write(state.HOLDS.path(), "")


def memories(folders: list[str], command: str) -> list[Passage]:
    """List the memories that hold this command line. It is only parsed if it has a word of one of theirs."""
    line = command.lower()
    holds = [hold for folder in folders for hold in files.read_json(f"{folder}/{_NAME}").values()]
    likely = [(held, memory) for anchors, memory in holds for held, anchor in anchors.items() if anchor in line]
    if not likely:
        return []
    from subconscious.index import passage
    from subconscious.triggers import running

    calls = running.calls(command)
    found = dict.fromkeys(memory for held, memory in likely if any(running.runs(call, held) for call in calls))
    return [passage.decode(memory.encode()) for memory in found]
