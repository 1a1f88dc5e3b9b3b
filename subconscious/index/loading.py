"""Read a source into passages."""

import os
from collections.abc import Collection

import msgspec

from subconscious import files
from subconscious.forget.forgotten import Forgotten
from subconscious.index import layout, notes, sources, splitting
from subconscious.index.manifest import Entry, Session, Settled
from subconscious.index.passage import HEADLESS, Passage
from subconscious.index.sources import Source
from subconscious.records import Problem, Turn, exchanges, timestamp
from subconscious.redaction import cleaning, redactor
from subconscious.settings import Settings
from subconscious.store import archive, memories, scope
from subconscious.text import wrappers

_TYPED_CHARS = 200


class Loaded(msgspec.Struct):
    """A loaded source's `passages` replace the source's from position `first` on."""

    entry: Entry
    passages: list[Passage] = []
    first: int = 0
    holds_forgotten: bool = False


class Loader(msgspec.Struct):
    """A loader redacts memories, except those at the `clean` paths, which we have just redacted and saved."""

    settings: Settings
    forgotten: Forgotten
    clean: Collection[str] = ()

    def load(self, source: Source, old: Entry | None = None) -> Loaded:
        """A file that can't be used gives no passages, and an entry that names the problem."""
        loaded = Loaded(Entry(source.path, source.kind, shard_of(source), str(source.stamp)))
        try:
            if source.kind == "turn":
                self._session(loaded, old)
            elif source.kind == "memory":
                self._memory(loaded)
            else:
                self._note(loaded, source, old)
        except UnicodeDecodeError:
            loaded.entry.problem = f"{source.path} is left out: it is not UTF-8. Save it as UTF-8."
        except OSError as error:
            loaded.entry.problem = f"{source.path} is left out: {error.strerror}."
        except Problem as problem:
            loaded.entry.problem = str(problem)
        for position, item in enumerate(loaded.passages, loaded.first):
            item.source, item.position = source.path, position
            item.keys, item.places = loaded.entry.keys, loaded.entry.places
        if source.kind == "memory" and loaded.passages:
            loaded.entry.memory = loaded.passages[0].encode().decode()
        loaded.entry.count = loaded.first + len(loaded.passages)
        return loaded

    def _session(self, loaded: Loaded, old: Entry | None) -> None:
        """Only the last exchange can still grow, so an appended file is split again from there."""
        entry = loaded.entry
        with open(entry.path, "rb") as file:
            data = file.read()
        header = archive.parse_header(data, entry.path)
        before = old.session if old and old.keys == header.keys and _holds(old.settled, data) else None
        before = before if before and before.prompts > 1 else None  # A second prompt ends `Passage.run`.
        settled = old.settled if old and before else Settled()
        parsed = archive.parse_turns(data, settled.size)
        offsets = {turn: start for start, turn in parsed}
        turns = self.forgotten.kept(list(offsets), header)
        loaded.first, loaded.holds_forgotten = settled.passages, len(turns) < len(parsed)
        entry.keys, entry.places, entry.last = header.keys, header.places, turns[-1].time if turns else ""

        prompts, typed = settled.prompts, settled.typed
        for exchange in exchanges(turns):
            if exchange[-1] is turns[-1]:
                start, count = offsets[exchange[0]], loaded.first + len(loaded.passages)
                entry.settled = Settled(start, files.checksum(data[:start]), count, prompts, typed)
            said = [wrappers.strip(turn.text) for turn in exchange if turn.role == "user"]
            prompts, typed = prompts + len(said), typed + sum(map(sources.typed, said))
            loaded.passages += splitting.exchange(exchange)
        run = _run(header, turns) if prompts <= 1 else ""
        for item in loaded.passages:
            item.session, item.run = header.session, run
        first = before.first if before else next((turn.time for turn in turns), "")
        is_attended = prompts > 0 or any(turn.role == "plan" for turn in turns)  # unlike a scheduled task
        has_work = is_attended and any(turn.role in ("ran", "file") for turn in turns)
        with_work = bool(before and before.real) or has_work
        real = not header.agent and sources.is_real(typed, prompts, header.headless, with_work=with_work)
        entry.session = Session(header.session, header.root, first, prompts, real)

    def _memory(self, loaded: Loaded) -> None:
        entry = loaded.entry
        memory = memories.read(entry.path)
        if self.forgotten.covers_memory(memory):
            loaded.holds_forgotten = True
            return
        entry.keys, entry.places, entry.last = memory.keys, memory.places, memory.date
        entry.shard = layout.SHARED if memory.is_global else _shard_of_project(memory.project, memory.places)
        texts = [memory.text, memory.why, ", ".join(memory.cues + memory.when + memory.before), memory.quote]
        texts += memory.when + memory.before
        if entry.path not in self.clean:  # People edit these.
            texts = redactor.redact_cleaned(list(map(cleaning.plain, texts)), self.settings)
        text, why, clues, quote, *triggers = texts
        item = Passage(memory.id, "memory", memory.date, type=memory.type)
        item.turns, item.session, item.stamp = memory.turns, memory.session, entry.stamp
        if memory.superseded_by:
            # It has no text to be found by. It is indexed so that the words that it came from count as outdated too.
            item.kind, item.outdated = "retired", f"{quote}\n{text}"
        else:
            item.text, item.why, item.clues = text, why, clues
            item.when, item.before = triggers[: len(memory.when)], triggers[len(memory.when) :]
            item.told, item.brief, item.promoted = memory.told, memory.brief, memory.promoted
        loaded.passages = [item]

    def _note(self, loaded: Loaded, source: Source, old: Entry | None) -> None:
        entry = loaded.entry
        entry.keys, entry.last = list(source.keys) or [scope.EVERYWHERE], timestamp(files.stamp(entry.path).modified)
        entry.places = [*sources.places_of(source.path), *source.places]
        same = old if old and (old.keys, old.places) == (entry.keys, entry.places) else None
        loaded.first, loaded.passages = notes.load(entry, same, self.settings, self.forgotten)


def _run(header: archive.Header, turns: list[Turn]) -> str:
    """Give `Passage.run` for a session of one prompt. A tool's prompts are long, and begin alike."""
    prompt = next((wrappers.strip(turn.text) for turn in turns if turn.role in ("user", "task")), "")
    if header.agent or len(prompt) <= _TYPED_CHARS:
        return ""
    return HEADLESS if header.headless else files.checksum(prompt[:_TYPED_CHARS].partition("\n")[0])


def shard_of(source: Source) -> str:
    """Name a source's shard. A memory's is known only once it is read."""
    if source.kind == "turn":
        return "p-" + files.safe_name(os.path.basename(os.path.dirname(source.path)))
    return _shard_of_project(list(source.keys), list(source.places)) if source.keys else layout.SHARED


def _shard_of_project(keys: list[str], places: list[str]) -> str:
    """Name the shard that a project's sessions are in."""
    return "p-" + files.safe_name(os.path.basename(archive.project_folder(places[-1] if places else keys[0])))


def _holds(settled: Settled, data: bytes) -> bool:
    return data.startswith(b"\n## ", settled.size) and files.checksum(data[: settled.size]) == settled.seal
