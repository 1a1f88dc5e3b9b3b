"""Where work is done, and which past session was the last one there."""

from __future__ import annotations

from subconscious.store import projects

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.briefing.materials import Outline


class Spot:
    """A checkout, its branch, and the package of a monorepo: the folder in it where a session began."""

    def __init__(self, worktree: str, branch: str = "", folder: str = "") -> None:
        self.worktree, self.branch = worktree, branch
        self.package = folder[len(worktree) + 1 :] if folder.startswith(worktree + "/") else ""

    def marks(self) -> list[str]:
        """List what another spot may have in common with this one, the closest likeness first."""
        branch, package = self.branch and f"on {self.branch}", self.package and f"in {self.package}"
        return list(filter(None, (branch and package and f"{branch} {package}", branch, package, self.worktree)))

    def is_on_another_branch(self, outline: Outline) -> bool:
        return bool(self.branch) and outline.branch not in ("", self.branch)


def of_project(project: projects.Project) -> Spot:
    return Spot(project.worktree, projects.branch(project), project.folder)


def of_outline(outline: Outline) -> Spot:
    return Spot(outline.worktree, outline.branch, outline.places[0] if outline.places else "")


def closest(outlines: list[Outline], here: Spot) -> list[Outline]:
    """Find the last session for each likeness to this spot, the closest first. `outlines` come newest first."""
    last: dict[str, Outline] = {}
    for outline in reversed(outlines):
        last |= dict.fromkeys(of_outline(outline).marks(), outline)
    return list(dict.fromkeys(last[mark] for mark in here.marks() if mark in last))
