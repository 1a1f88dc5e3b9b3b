"""What the hooks need to know about the workspaces that await merge, kept in one small file."""

from __future__ import annotations

from subconscious import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def read() -> dict[str, Any]:
    return {"waiting": 0, "disputed": [], **files.read_json(files.state("staging.json"))}


def write(waiting: int, disputed: list[str]) -> None:
    files.write_json(files.state("staging.json"), {"waiting": waiting, "disputed": disputed})
