"""Work out what `forget` would remove, and remove it."""

import os
from dataclasses import dataclass, field

from subconscious import locks, state
from subconscious.index import manifest, sources
from subconscious.index.loading import Loader
from subconscious.index.reader import Reader
from subconscious.records import Problem, Turn, clip
from subconscious.settings import Settings
from subconscious.store import archive, forgotten, memories, projects, workspaces
from subconscious.store.scope import Scope
from subconscious.upkeep import erase, refresh

LEAST_TEXT = 3
LEAST_PREFIX = 6
MOST_TEXT = 2000


@dataclass
class Plan:
    """`matches` are (kind, id, text), for the user to see first. `with_derived`: a turn takes its memories along."""

    what: str
    entry: forgotten.Entry = field(default_factory=forgotten.Entry)
    literal: str = ""
    with_derived: bool = True
    matches: list[tuple[str, str, str]] = field(default_factory=list)


def plan(target: str, kind: str, settings: Settings) -> Plan:
    """`kind` is memory, session, project or text; if it is empty, the first of those that fits."""
    paths = memories.paths() + [path for space in workspaces.every() for path in space.proposal_paths()]
    stored = memories.load_all(lambda problem: None, paths)
    headers = dict(_headers())
    found = None
    if kind in ("", "memory"):
        found = _memory(target, stored)
    if not found and kind in ("", "session"):
        found = _session(target, headers, stored)
    if not found and kind in ("", "project"):
        found = _project(target, headers, stored, by_name=bool(kind))
    if not found and not kind:
        found = _passage(target, settings)
    if not found and kind in ("", "text"):
        found = _text(target)
    if not found:
        raise Problem(f"No {kind} matches {target!r}.")
    hidden = _collect(found, headers, stored, settings)
    unparsed = {*paths, *archive.paths()} - headers.keys() - {memory.path for memory in stored}
    found.matches += [("broken file", "", path) for path in sorted(unparsed) if erase.names_or_holds(path, hidden)]
    return found


def carry_out(found: Plan, settings: Settings) -> None:
    with locks.Held(state.STORE):
        erase.discard_derived(settings)  # First, so that no prompt recalls it if this process is killed.
        forgotten.save(found.entry)
        hidden = forgotten.load(found.literal)
        erase.apply_new(settings, hidden)
        refresh.reindex(settings, hidden)


def _headers() -> list[tuple[str, archive.Header]]:
    found = []
    for path in archive.paths():
        try:
            found.append((path, archive.read_header(path)))
        except Problem:
            continue  # Erasing searches these as plain text.
    return found


def _memory(target: str, stored: list[memories.Memory]) -> Plan | None:
    """The turn that it came from goes too, or recall would go on saying the same."""
    ids = _by_prefix(target, {memory.id for memory in stored})
    chosen = next((memory for memory in stored if memory.id in ids), None)
    if not chosen:
        return None
    literal = chosen.text if len(chosen.text) >= 20 else ""  # As in the `remember` command that an agent ran.
    return Plan(f"memory {chosen.id}", forgotten.Entry(items=[chosen.id, *chosen.turns]), literal, with_derived=False)


def _session(target: str, headers: dict[str, archive.Header], stored: list[memories.Memory]) -> Plan | None:
    ids = _by_prefix(target, {header.session for header in headers.values()} | {m.session for m in stored if m.session})
    return Plan(f"session {ids[0]}", forgotten.Entry(sessions=ids)) if ids else None


def _project(
    target: str, headers: dict[str, archive.Header], stored: list[memories.Memory], *, by_name: bool
) -> Plan | None:
    """Without --project, it takes the path of a project that we know: `.env` or `/etc` is more likely text."""
    if not by_name and not target.startswith(("/", ".", "~")):
        return None
    known = [(h.places, h.keys) for h in headers.values()] + [(m.places, m.project) for m in stored if m.places]
    path = os.path.abspath(os.path.expanduser(target))
    named = {
        places[-1]: set(keys)
        for places, keys in known
        if by_name and os.path.basename(places[-1]).casefold() == target.casefold()
    }
    if len(named) > 1 and not set.intersection(*named.values()):
        raise Problem(f"{target!r} names several projects ({', '.join(named)}). Give its path.")
    keys = set().union(*named.values()) or {key for places, found in known if path in places for key in found}
    if not named and os.path.isdir(path):
        project = projects.identify(path)
        is_known = any(set(found) & set(project.keys) for _, found in known)
        if by_name or keys or (is_known and project.worktree == os.path.realpath(path)):
            keys.update(project.keys)
    if not keys:
        return None
    entry = forgotten.Entry(sessions=sorted({h.session for h in headers.values() if keys.intersection(h.keys)}))
    entry.projects = [entry.hash(key) for key in keys]
    return Plan(f"the project {target}", entry)


def _passage(target: str, settings: Settings) -> Plan | None:
    """The id that `search` and the injected block show."""
    found = Reader(settings, Scope(settings, projects.identify("/"), wide=True)).tagged(["id:" + target], limit=1)
    return Plan(f"item {target}", forgotten.Entry(items=found[0].turns or [target])) if found else None


def _text(target: str) -> Plan:
    letters = "".join(forgotten.words(target))
    if len(letters.encode()) < LEAST_TEXT or len(target) > MOST_TEXT:
        raise Problem(f"Text to forget must have from {LEAST_TEXT} letters or digits to {MOST_TEXT:,} characters.")
    found = Plan("the text", literal=target)
    found.entry.add_text(target)
    return found


def _by_prefix(target: str, ids: set[str]) -> list[str]:
    found = (
        [target] if target in ids else sorted(i for i in ids if len(target) >= LEAST_PREFIX and i.startswith(target))
    )
    if len(found) > 1:
        raise Problem(f"{target!r} fits {len(found)} ids ({', '.join(found[:4])}). Give more of it.")
    return found


def _notes(settings: Settings) -> list[sources.Source]:
    with manifest.opened(settings) as known:
        return [
            source for source in sources.others(settings, known.shards().values()).values() if source.kind == "note"
        ]


def _collect(
    found: Plan, headers: dict[str, archive.Header], stored: list[memories.Memory], settings: Settings
) -> forgotten.Forgotten:
    """Add the id of all that matches, which is how another machine, or a later capture, knows it."""
    hidden, entry = forgotten.Forgotten({"new": found.entry}, found.literal), found.entry
    turns: list[Turn] = []
    for path, header in headers.items():
        if hidden.items or entry.texts or header.session in hidden.sessions:
            turns += [turn for turn in archive.read(path)[1] if hidden.covers_turn(turn, header)]
    found.matches += [("turn", turn.id[:10], clip(turn.text, 100)) for turn in turns]
    gone = {turn.id for turn in turns}
    chosen = [m for m in stored if hidden.covers_memory(m) or (found.with_derived and gone.intersection(m.turns))]
    found.matches += dict.fromkeys(("memory", memory.id, clip(memory.text, 100)) for memory in chosen)
    notes, earlier = [], forgotten.load()
    for source in _notes(settings) if entry.texts or found.what.startswith("item n") else ():
        passages = Loader(settings, earlier).load(source).passages
        notes += [item for item in passages if item.id in hidden.items or hidden.covers_text(item.searchable)]
    found.matches += [("note", item.id, f"{item.who}: {clip(item.text, 80)}") for item in notes]
    entry.items = sorted({*entry.items, *gone, *(m.id for m in chosen), *(item.id for item in notes)})
    return hidden
