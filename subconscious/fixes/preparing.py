"""Keep a shard's fixes up to date with its sessions and memories. The caller holds the store lock."""

from collections.abc import Iterable, Iterator

from subconscious import files
from subconscious.fixes import casebook, choice, learning, lookup, objections
from subconscious.fixes.casebook import Casebook, Lesson
from subconscious.forget.forgotten import Forgotten
from subconscious.index import passage
from subconscious.index.manifest import Entry
from subconscious.index.writer import Change
from subconscious.records import Turn
from subconscious.shell import commandline
from subconscious.store import archive
from subconscious.store.archive import Header
from subconscious.triggers import firing

Session = tuple[str, Header, list[Turn]]
"""An archive file's path, header and turns."""


def derive(hidden: Forgotten, change: Change) -> None:
    folder = change.shard.folder
    sessions = [entry for entry in change.changed if entry.kind == "turn"]
    ended = [entry.path for entry in change.gone if entry.kind == "turn"]
    if sessions or ended:
        learn(folder, _read(sessions, hidden), [*ended, *(entry.path for entry in sessions)])
    memories = dict[str, passage.Passage | None].fromkeys(entry.path for entry in change.gone if entry.kind == "memory")
    memories |= {entry.path: _current(entry) for entry in change.changed if entry.kind == "memory"}
    if memories:
        note_rules(folder, {path: memory.text if memory else "" for path, memory in memories.items()})
        firing.save(folder, {path: _triggers(memory) for path, memory in memories.items()})


def learn(folder: str, sessions: Iterable[Session], gone: Iterable[str] = ()) -> None:
    """Learn from the archive files that changed. What those that are `gone` taught before is dropped."""
    lessons = dict[str, Lesson | None].fromkeys(gone)
    recent = firing.Recent(folder)
    recent.drop(lessons)
    for path, header, turns in sessions:
        lessons[path] = _lesson(header, turns)
        recent.add(path, turns)
    recent.save()
    if casebook.exists(folder) or any(one and (one.tools or one.objections) for one in lessons.values()):
        _record(folder, lessons)


def note_rules(folder: str, texts: dict[str, str]) -> None:
    """Note what these memories forbid. They are by file, and one that is gone has no text."""
    old = files.read_json(f"{folder}/{objections.RULES}")
    new = old | {files.checksum(path): objections.forbidden_in(text, is_rule=True) for path, text in texts.items()}
    if (new := {name: rule for name, rule in new.items() if rule}) != old:
        files.write_json(f"{folder}/{objections.RULES}", new)


def _read(entries: list[Entry], hidden: Forgotten) -> Iterator[Session]:
    """Of an older session in which nothing failed or was refused, only the user's words are parsed."""
    newest_first = sorted((entry for entry in entries if not entry.problem), key=lambda entry: entry.last, reverse=True)
    for rank, entry in enumerate(newest_first):
        with open(entry.path, "rb") as file:
            data = file.read()
        is_eventful = rank < casebook.RECENT_SESSIONS or b"Z error " in data or b"Z refused " in data
        header, parsed = (
            archive.parse_header(data, entry.path),
            archive.parse_turns(data, only="" if is_eventful else "user"),
        )
        yield entry.path, header, hidden.kept([turn for _, turn in parsed], header)


def _lesson(header: Header, turns: list[Turn]) -> Lesson:
    episodes = list(learning.episodes(turns, header.worktree))
    for episode in episodes:
        episode.session, episode.agent = header.session, header.agent
        episode.project_keys, episode.places = header.keys, header.places
    commands = [turn for turn in turns if turn.role == "ran"]
    tools = {tool for text in {turn.text for turn in commands} for tool in commandline.tools(text)}
    began = commands[0].time if commands else ""
    return Lesson(began, tools, episodes, list(learning.objections_in(turns)))


def _record(folder: str, lessons: dict[str, Lesson | None]) -> None:
    with Casebook(folder, writing=True) as book:
        changed = [lesson for path, lesson in lessons.items() if book.replace(path, lesson)]
        if changed:
            files.write_json(f"{folder}/{lookup.TRAPS}", {"traps": list(map(lookup.as_trap, choice.traps(book)))})
        solved = [episode for lesson in filter(None, changed) for episode in lesson.episodes if episode.is_harmless]
        keys = {key for episode in solved for line in episode.keys for key in line}
        if keys and not keys <= (known := set(lookup.known_keys(folder).split())):
            files.write(f"{folder}/{lookup.KEYS}", "\n".join(known | keys))


def _current(entry: Entry) -> passage.Passage | None:
    return passage.decode(entry.memory.encode()) if entry.memory else None


def _triggers(memory: passage.Passage | None) -> firing.Triggered | None:
    return firing.Triggered(memory.id, memory.type, memory.when) if memory and memory.when else None
