"""Bring a session's archive files in line with what was read of its transcript."""

import contextlib
import dataclasses
import os
from collections import defaultdict

import msgspec

from subconscious import files
from subconscious.records import Turn
from subconscious.store import archive
from subconscious.store.archive import Header

Part = tuple[Header, list[Turn]]


class Filed(msgspec.Struct):
    """An archive file as it is on disk. A torn one may have no header."""

    path: str
    data: bytes
    header: Header | None
    turns: list[Turn]

    @classmethod
    def load(cls, path: str) -> "Filed":
        data, header = b"", None
        with contextlib.suppress(FileNotFoundError, archive.NoHeader), open(path, "rb") as file:
            data = file.read()
            header = archive.parse_header(data, path)
        return cls(path, data, header, [turn for _, turn in archive.parse_turns(data) if turn.text])


class Verdict(msgspec.Struct):
    """What a whole reading says of turns that were archived earlier and are not among its own."""

    times: set[str]  # of its rows. A turn of such a time was misread then; any other has left the transcript.
    stay: set[str]  # ids that are kept all the same
    go: set[str]

    def keeps(self, turn: Turn) -> bool:
        return turn.id in self.stay or not (turn.id in self.go or turn.time in self.times)


def extend(parts: list[Part]) -> dict[str, int]:
    """Add turns that follow all that are filed. Returns how many each changed file gained."""
    changed = {}
    for header, turns in parts:
        path = archive.path_for(header)
        if not os.path.exists(path):
            archive.write(path, header, turns, durable=False)  # Until it is safely on disk, the transcript is.
        elif (filed := archive.read_header(path)) == (wider := _updated(filed, header)):
            archive.append(path, turns)
        else:
            archive.write(path, wider, archive.read(path)[1] + turns)
        changed[path] = len(turns)
    return changed


def mend(parts: list[Part], earlier: list[Filed], verdict: Verdict) -> dict[str, int]:
    """File a whole reading, given the files that hold some of it. Returns how many turns each changed file gained."""
    had = {turn.id for filed in earlier for turn in filed.turns}
    _keep_ids_of_errors([turn for _, turns in parts for turn in turns], earlier, had)
    wanted: dict[str, Part] = {}
    for header, turns in parts:
        wanted |= {path: (header, share) for path, share in _shares(archive.path_for(header), turns, earlier).items()}
    placed = {turn.id for _, turns in wanted.values() for turn in turns}
    known, changed = {filed.path: filed for filed in earlier}, {}
    for path in dict.fromkeys([*wanted, *known]):  # A turn that moves is written before it is removed.
        filed = known.get(path) or Filed.load(path)
        turns = wanted[path][1] if path in wanted else []
        others = {turn.id for turn in filed.turns if path not in known or verdict.keeps(turn)} - placed
        whole = _by_time(_interleaved(turns, filed.turns, others)) if others else turns
        if _rewrite(filed, wanted[path][0] if path in wanted else None, whole):
            changed[path] = sum(turn.id not in had for turn in turns)
    return changed


def _rewrite(filed: Filed, header: Header | None, turns: list[Turn]) -> bool:
    if not turns:
        files.remove(filed.path)
        return bool(filed.data)
    header = _updated(filed.header, header) if filed.header and header else filed.header or header
    text = archive.whole(header, turns) if header else ""
    if not text or text.encode(errors="replace") == filed.data:
        return False
    files.write(filed.path, text, durable=bool(filed.data))  # A new file is all in the transcript still.
    return True


def _updated(filed: Header, header: Header) -> Header:
    """A file keeps the project that it was first filed under."""
    return dataclasses.replace(
        archive.with_places(filed, header.places), agent=header.agent, headless=filed.headless or header.headless
    )


def _shares(own: str, turns: list[Turn], earlier: list[Filed]) -> dict[str, list[Turn]]:
    """Files under another machine's mark, or under ours from before state/ was lost, keep their stretch of turns."""
    kin = [filed for filed in earlier if filed.path.rsplit(".", 2)[0] == own.rsplit(".", 2)[0]]
    holders = {turn.id: filed.path for filed in kin for turn in filed.turns}
    shares, path = defaultdict(list), own
    for turn in reversed(turns):
        path = holders.get(turn.id, path)
        shares[path].append(turn)
    return {path: share[::-1] for path, share in shares.items()}


def _keep_ids_of_errors(turns: list[Turn], earlier: list[Filed], had: set[str]) -> None:
    """An error's id depends on the lines that were picked, and that choice may have improved since."""
    present, outdated = {turn.id for turn in turns}, defaultdict(list)
    for turn in (turn for filed in earlier for turn in filed.turns):
        if turn.role == "error" and turn.id not in present:
            outdated[turn.time].append(turn.id)
    for turn in turns:
        if turn.role == "error" and turn.id not in had and outdated.get(turn.time):
            turn.id = outdated[turn.time].pop(0)


def _by_time(turns: list[Turn]) -> list[Turn]:
    """What follows from an action or a question stays with it."""
    groups: list[list[Turn]] = []
    for turn in turns:
        if not (groups and (turn.role in ("error", "refused") or groups[-1][-1].role in ("refused", "question"))):
            groups.append([])
        groups[-1].append(turn)
    return [turn for group in sorted(groups, key=lambda group: group[0].time) for turn in group]


def _interleaved(turns: list[Turn], old: list[Turn], others: set[str]) -> list[Turn]:
    """Put each of the `others` among `turns`, after the turn that it followed in `old`."""
    present, last = {turn.id for turn in turns}, ""
    after: dict[str, dict[str, Turn]] = defaultdict(dict)
    for turn in old:
        if turn.id in present:
            last = turn.id
        elif turn.id in others:
            after[last][turn.id] = turn
    return [*after[""].values(), *(each for turn in turns for each in (turn, *after.get(turn.id, {}).values()))]
