"""The materials for a briefing as they stood at an earlier time, for `replay`."""

from subconscious.briefing import commands, materials, outlining, preparation
from subconscious.briefing.materials import Materials, Outline
from subconscious.fixes import lookup
from subconscious.forget import forgotten
from subconscious.index import layout, manifest
from subconscious.index.reader import Reader
from subconscious.records import Turn
from subconscious.settings import Settings
from subconscious.store import archive


class Past:
    """A project's history. `entries` are its archive files that the reader's scope allows, newest first."""

    def __init__(self, settings: Settings, reader: Reader) -> None:
        own = manifest.sessions(settings, reader.scope.project.keys)
        self.entries = [(entry, session) for entry, session in own if reader.scope.allows(entry.keys, entry.places)]
        self._reader, self._hidden = reader, forgotten.load()
        self.folders = layout.folders_of(settings, reader.scope.project)
        self._sessions: dict[str, tuple[archive.Header, list[Turn]]] = {}
        self._outlines: dict[tuple[str, int], Outline] = {}

    def session(self, path: str) -> tuple[archive.Header, list[Turn]]:
        if path not in self._sessions:
            self._sessions[path] = outlining.read(path, self._hidden)
        return self._sessions[path]

    def outline(self, path: str, before: str) -> Outline | None:
        header, turns = self.session(path)
        turns = [turn for turn in turns if turn.time < before]
        if turns and (path, len(turns)) not in self._outlines:
            self._outlines[path, len(turns)] = outlining.of_turns(header, turns)
        return self._outlines.get((path, len(turns)))

    def materials(self, before: str) -> Materials:
        """Gather the materials as they stood at a time, and turn the reader back to it."""
        begun = [entry for entry, session in self.entries if session.real and session.first < before]
        outlines = [self.outline(entry.path, before) for entry in begun[: preparation.REACH]]
        known = materials.newest_first(preparation.talks(list(filter(None, outlines))))
        found = Materials()
        found.outlines, found.commands = (
            preparation.thin(known),
            commands.habits([outline.commands for outline in known]),
        )
        traps, visible = lookup.traps(self.folders, before), self._reader.scope
        found.traps = [trap for trap in traps if visible.allows(trap.project_keys, trap.places)]
        self._reader.rewind(before)
        found.facts, found.further_facts = preparation.facts(self._reader.tagged(["kind:memory"], limit=10_000))
        return found
