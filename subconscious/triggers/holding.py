"""Which memories hold a command back through their `before`.

A hold interrupts the agent, so it is stricter than a trigger: the command must really be run, and not just be named.
Each shard keeps its holding memories whole. They are gathered in one file in state/, which is all that the hook reads,
so that rules hold while the cache is deleted or being rebuilt.
"""

from __future__ import annotations

from subconscious import files, state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.index.passage import Passage
    from subconscious.settings import Settings

_NAME = "holds.json"


def save(folder: str, changed: dict[str, Passage | None]) -> None:
    """Take in a shard's changed memories. `firing.save` explains the arguments."""
    from subconscious.triggers import running, spelling

    path = f"{folder}/{_NAME}"
    kept = {source: hold for source, hold in files.read_json(path).items() if source not in changed}
    for source, memory in changed.items():
        if memory and (commands := spelling.usable(memory.before, memory.places, holds=True)):
            anchors = {command: running.anchor(command) for command in commands}
            kept[source] = [anchors, memory.encode().decode()]
    _keep(path, kept)


def mark(settings: Settings) -> None:
    """Gather the holds of all shards. While there is none, their file is absent, and the hosts start no Python."""
    from subconscious.index import layout

    try:
        paths = [f"{shard.folder}/{_NAME}" for shard in layout.shards(settings, None)]
    except layout.Missing:
        paths = [state.HOLDS.path()]
    _keep(state.HOLDS.path(), {source: hold for path in paths for source, hold in files.read_json(path).items()})


def _keep(path: str, holds: dict[str, object]) -> None:
    if not holds:
        files.remove(path)
    elif holds != files.read_json(path):
        files.write_json(path, holds)


def memories(command: str) -> list[Passage]:
    """List the memories, of any project, that hold this line. It is only parsed if it has a word of one of theirs."""
    line, holds = command.lower(), files.read_json(state.HOLDS.path()).values()
    likely = [(held, memory) for anchors, memory in holds for held, anchor in anchors.items() if anchor in line]
    if not likely:
        return []
    from subconscious.index import passage
    from subconscious.triggers import running

    calls = running.calls(command)
    found = dict.fromkeys(memory for held, memory in likely if any(running.runs(call, held) for call in calls))
    return [passage.decode(memory.encode()) for memory in found]
