"""The files that feed the index, and the passages in each."""

import os
import stat
from dataclasses import dataclass, field
from typing import Any

from subconscious import files, log
from subconscious.index import splitting
from subconscious.index.passage import Passage
from subconscious.records import Problem, Turn, timestamp
from subconscious.redaction import cleaning, redactor
from subconscious.settings import Settings, folder
from subconscious.store import archive, memories, scope
from subconscious.store.forgotten import Forgotten

NOTE_SUFFIXES = (".md", ".markdown", ".mdx", ".txt", ".text", ".rst", ".org", ".adoc", ".log")
MAX_NOTE_BYTES = 20_000_000
REAL_SESSION_CHARS = 30


@dataclass
class Loaded:
    """`passages` replace the source's from position `first` on. `record` is handed back with the next load."""

    passages: list[Passage] = field(default_factory=list)
    first: int = 0
    record: dict[str, Any] = field(default_factory=dict)
    holds_forgotten: bool = False


def note_roots(settings: Settings) -> list[str]:
    return list(dict.fromkeys(map(folder, settings.fff.canon_roots + settings.fff.transcripts_root)))


def scan(settings: Settings, kinds: tuple[str, ...] = ("turn", "memory", "note")) -> dict[str, tuple[str, files.Stamp]]:
    """Each source's kind and stamp, by path."""
    found = dict.fromkeys(archive.paths() if "turn" in kinds else [], "turn")
    found |= dict.fromkeys(memories.paths() if "memory" in kinds else [], "memory")
    for root in note_roots(settings) if "note" in kinds else []:
        if not os.path.exists(root):
            log.write("index", f"skipped the note folder {root}: it does not exist")
        paths = [root] if os.path.isfile(root) else files.walk(root)
        found |= {path: "note" for path in paths if is_source(path, "note", settings)}
    stamps = {}
    for path, kind in found.items():
        try:
            if stamp := files.stamp(path):
                stamps[path] = (kind, stamp)
        except OSError as error:
            log.write("index", f"skipped {path}: {error.strerror}")
    return stamps


def is_source(path: str, kind: str, settings: Settings) -> bool:
    if kind != "note":
        return path.endswith(".txt") if kind == "turn" else memories.is_memory_file(path)
    ours = path.startswith((files.home() + "/", settings.cache_dir + "/")) or os.path.basename(path) in log.NAMES
    if ours or not path.lower().endswith(NOTE_SUFFIXES):
        return False
    return not (settings.exclude and scope.matches(settings.exclude, _places(path)))


def load(
    path: str, kind: str, settings: Settings, forgotten: Forgotten, record: dict[str, Any], *, clean: bool = False
) -> Loaded:
    """Raises Problem for a file that can't be used. `clean` is for a memory that we have just redacted and saved."""
    try:
        if kind == "turn":
            return _session(path, forgotten, record)
        return _memory(path, settings, forgotten, clean) if kind == "memory" else _note(path, settings, forgotten)
    except UnicodeDecodeError:
        raise Problem(f"{path} is left out: it is not UTF-8. Save it as UTF-8.") from None
    except OSError as error:
        raise Problem(f"{path} is left out: {error.strerror}.") from None


def is_real(chars: int, prompts: int, headless: bool) -> bool:
    """Whether a person worked in this session, rather than said hello or ran a script."""
    return chars >= REAL_SESSION_CHARS and not (headless and prompts <= 1)


def _session(path: str, forgotten: Forgotten, record: dict[str, Any]) -> Loaded:
    """Only the last exchange can still grow, so an appended file is split again from there."""
    with open(path, "rb") as file:
        data = file.read()
    header = archive.parse_header(data, path)
    offset, seal, position, chars, prompts = record.get("resume") or (0, "", 0, 0, 0)
    if not data.startswith(b"\n## ", offset) or files.checksum(data[:offset]) != seal:
        offset = position = chars = prompts = 0
    loaded = Loaded(first=position, record={"session": header.session, "keys": header.keys, "root": header.root})
    exchanges: list[tuple[int, list[Turn]]] = []
    for start, turn in archive.parse_turns(data, offset):
        if forgotten.covers_turn(turn, header):
            loaded.holds_forgotten = True
        elif turn.role == "user" or not exchanges:
            exchanges.append((start, [turn]))
        else:
            exchanges[-1][1].append(turn)
    for start, turns in exchanges:
        if turns is exchanges[-1][1]:
            loaded.record["resume"] = (start, files.checksum(data[:start]), position, chars, prompts)
        if turns[0].role == "user":
            chars, prompts = chars + len(turns[0].text), prompts + 1
        for item in splitting.exchange(turns):
            item.source, item.position, item.session = path, position, header.session
            item.keys, item.places = header.keys, header.places
            loaded.passages.append(item)
            position += 1
    loaded.record |= {"prompts": prompts, "last": loaded.passages[-1].time if loaded.passages else ""}
    if not header.agent and is_real(chars, prompts, header.headless) and loaded.passages:
        loaded.passages[-1].ends = header.worktree
    return loaded


def _memory(path: str, settings: Settings, forgotten: Forgotten, clean: bool) -> Loaded:
    stamp, memory = files.stamp(path), memories.read(path)
    if forgotten.covers_memory(memory):
        return Loaded(holds_forgotten=True)
    item = Passage(memory.id, "memory", memory.date)
    item.source, item.turns, item.keys, item.places = path, memory.turns, memory.keys, memory.places
    if memory.superseded_by:
        # It has no text to be found by. It is indexed so that the turns that it came from count as outdated too.
        item.kind = "retired"
        return Loaded([item])
    item.who, item.session, item.stamp = memory.type, memory.session, stamp
    item.text, item.clues = memory.text + (f"\nWhy: {memory.why}" if memory.why else ""), ", ".join(memory.cues)
    if not clean:  # People edit these.
        item.text, item.clues = redactor.redact_cleaned(
            [cleaning.plain(item.text), cleaning.plain(item.clues)], settings
        )
    return Loaded([item])


def _note(path: str, settings: Settings, forgotten: Forgotten) -> Loaded:
    stamp, info = files.stamp(path), os.stat(path)
    if not stat.S_ISREG(info.st_mode) or info.st_size > MAX_NOTE_BYTES:
        raise Problem(f"{path} is left out: it is not a plain file of at most {MAX_NOTE_BYTES // 10**6} MB.")
    if "\0" in (text := files.read_text(path)):
        raise Problem(f"{path} is left out: it is not UTF-8 text. Save it as UTF-8.")
    title, places = cleaning.plain(os.path.basename(path)), _places(path)
    loaded = Loaded()
    for headings, body in splitting.sections(redactor.redact(text, settings)):
        name = "n" + archive.make_id(f"{headings}\0{' '.join(body.split())}")[:10]
        if name not in forgotten.items and not forgotten.covers_text(f"{headings}\n{body}"):
            item = Passage(name, "note", timestamp(info.st_mtime), who=title, text=body)
            item.asked, item.source, item.position, item.stamp = headings, path, len(loaded.passages), stamp
            item.keys, item.places = [scope.EVERYWHERE], places
            loaded.passages.append(item)
    return loaded


def _places(path: str) -> list[str]:
    return list(dict.fromkeys((path, os.path.realpath(path))))
