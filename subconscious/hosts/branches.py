"""Which of a transcript's rows are still part of the conversation, after the user went back in it."""

from subconscious.hosts.rows import Link

ROOT = 0


class Branches:
    """Rows are grouped in stretches, each from a row that may branch off. `leaf` is the last row of an earlier read."""

    def __init__(self, leaf: str) -> None:
        self.leaf = leaf
        self.current = ROOT
        self._is_continued = bool(leaf)
        self._stretch_of = {leaf: ROOT}
        self._parents = [ROOT]

    def add(self, link: Link) -> bool:
        """False if the row hangs on one from an earlier read, which may have been undone by it."""
        if self._is_continued and link.parent is not None and link.parent not in self._stretch_of:
            return False
        if link.id in self._stretch_of:  # A resume may write a row again.
            self.leaf = link.id
            return True
        # A parent lost with a damaged line must not cut off all that came before it.
        stretch = self.current if link.parent is None else self._stretch_of.get(link.parent, self.current)
        if link.may_branch:
            self._parents.append(stretch)
            stretch = self.current = len(self._parents) - 1
        self._stretch_of[link.id] = stretch
        self.leaf = link.id
        return True

    def live(self) -> set[int]:
        found, stretch = {ROOT}, self.current
        while stretch != ROOT:
            found.add(stretch)
            stretch = self._parents[stretch]
        return found
