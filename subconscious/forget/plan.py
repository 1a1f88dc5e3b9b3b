"""Work out what `forget` would remove, for the user to see first. Nothing is changed here."""

import itertools
import os
from collections.abc import Iterable
from dataclasses import dataclass, field

from subconscious.fixes.choice import Fix
from subconscious.forget import holdings, repeats
from subconscious.forget.forgotten import Entry, Forgotten
from subconscious.forget.holdings import Holdings, Match
from subconscious.forget.targets import Target
from subconscious.index.passage import Passage
from subconscious.settings import Settings
from subconscious.store import archive
from subconscious.store.scope import EVERYWHERE
from subconscious.text import terms

_MOST_ELSEWHERE = 50


@dataclass
class Plan:
    """What would go. `repeats` go only if the user agrees; `alike` and `elsewhere` are only mentioned."""

    entry: Entry = field(default_factory=Entry)
    matches: list[Match] = field(default_factory=list)
    repeats: list[Match] = field(default_factory=list)
    alike: list[Match] = field(default_factory=list)
    elsewhere: list[str] = field(default_factory=list)
    fixes: list[Fix] = field(default_factory=list)  # to retire, or other sessions would teach them again

    def agreed(self, *, with_repeats: bool) -> Entry:
        """Complete the entry with the id of all that matched, by which a later capture or another machine knows it."""
        entry, matches = self.entry, self.matches + (self.repeats if with_repeats else [])
        entry.items = sorted({*entry.items, *(match.id for match in matches if match.id)})
        if not entry.phrases:
            entry.within = sorted({*entry.within, *map(entry.hash, {key for match in matches for key in match.keys})})
        return entry


def plan_text(text: str, keys: list[str] | None, settings: Settings) -> Plan:
    """Plan to forget a text in the project with these keys and in what every project sees. None means all projects."""
    found = Plan()
    found.entry.add_text(text)
    found.entry.within = list(map(found.entry.hash, keys or ()))
    hidden, held = _only(found.entry), Holdings(keys, settings)
    turns = held.turns(hidden)
    derived = held.derived_from(turn.id for turn in turns)
    matches = turns + held.memories(hidden) + derived
    found.matches = _distinct(matches + held.merged_from(matches) + held.notes(hidden, ()))
    found.matches += held.broken_files(hidden)
    if keys:
        found.elsewhere = _elsewhere(text, hidden, keys, settings)
        if any(EVERYWHERE in match.keys for match in found.matches) or _was_shared(text, settings):
            found.entry.within.append(found.entry.hash(EVERYWHERE))
    return found


def plan_targets(targets: list[Target], settings: Settings) -> Plan:
    """A memory takes the turns that said it, or recall would go on saying the same. A turn takes its memories."""
    single = [target for target in targets if target.kind in ("memory", "item")]
    whole = [key for target in targets if target.kind == "project" for key in target.keys]
    keys = [key for target in targets for key in target.keys]
    is_told_anywhere = any(one.kind == "memory" and EVERYWHERE in one.keys and one.turns for one in single)
    held = Holdings(None if is_told_anywhere else keys, settings)
    found = Plan(fixes=[target.fix for target in targets if target.fix])
    entry = found.entry
    entry.within, entry.projects = list(map(entry.hash, keys)), list(map(entry.hash, whole))
    entry.items = [name for target in single for name in (target.name, *target.turns, *target.merged)]
    entry.sessions = [target.name for target in targets if target.kind == "session"]
    if whole:
        entry.sessions += {header.session for header, _ in held.sessions() if set(header.keys) & set(whole)}

    hidden = _only(entry)
    turns, chosen = held.turns(hidden), [target for target in single if target.kind == "memory"]
    quoted = {turn for memory in chosen for turn in memory.turns}  # The other facts of these turns stay.
    matches = turns + held.memories(hidden) + held.derived_from({turn.id for turn in turns} - quoted)
    matches += [match for memory in chosen for match in held.quoting(memory.text)]
    found.matches = _distinct(matches + held.merged_from(matches) + held.notes(hidden, whole))
    found.matches += held.broken_files(hidden)
    for target in single:
        _add_repeats(found, target, held, settings)
    found.repeats = _distinct(found.repeats, but=found.matches)
    found.alike = _distinct(found.alike, but=found.matches + found.repeats)
    return found


def _only(entry: Entry) -> Forgotten:
    return Forgotten({entry.name: entry})


def _distinct(matches: list[Match], but: Iterable[Match] = ()) -> list[Match]:
    listed = {match.id for match in but}
    return list({match.id: match for match in matches if match.id not in listed}.values())


def _add_repeats(found: Plan, target: Target, held: Holdings, settings: Settings) -> None:
    """The target may have been given under its own id, a passage's, a derived memory's or its session's."""
    ids = {target.name, *(memory.id for memory in held.derived_from(target.turns) if target.kind == "item")}
    for header, turns in held.sessions():
        if holding := repeats.passages_holding(set(target.turns), turns):
            ids |= {*holding, header.session}
    given, among = repeats.Given(), held.sessions()
    if EVERYWHERE in target.keys or settings.scope == "all":
        receivers = given.receivers(ids)
        paths = [path for path in archive.paths() if os.path.basename(path).partition(".")[0] in receivers]
        among = itertools.chain(among, holdings.read_all(paths))
    repeated, alike = repeats.find(target.text, ids, among, given)
    found.repeats += [holdings.of_turn(reply.turn, reply.header) for reply in repeated]
    found.repeats += held.derived_from(reply.turn.id for reply in repeated)
    found.alike += [holdings.of_turn(reply.turn, reply.header) for reply in alike]


def _elsewhere(text: str, hidden: Forgotten, keys: list[str], settings: Settings) -> list[str]:
    """The index names other projects that hold the text, so their archives aren't read."""

    def is_beside_the_point(item: Passage) -> bool:
        return not {*keys, EVERYWHERE}.isdisjoint(item.keys) or not hidden.covers_text(item.searchable)

    reader, words = holdings.reader(settings), terms.of(text)
    # The index keeps `quokka2` whole, and pairs up the characters of Chinese.
    longer = [term for word in words[-1:] for term in reader.starting_with(word)]
    items = reader.best(dict.fromkeys(longer, 0.1) | dict.fromkeys(words, 1), _MOST_ELSEWHERE, skip=is_beside_the_point)
    return sorted({holdings.project_name(item.keys, item.places) for item in items})


def _was_shared(text: str, settings: Settings) -> bool:
    """A shard counts a note's words even after they were edited away, and keeps them until it is rebuilt."""
    shared = holdings.reader(settings, [EVERYWHERE])
    return all(shared.starting_with(term) for term in terms.of(text))
