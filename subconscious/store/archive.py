"""Sessions as plain text that outlives the host's clean-up.

    # session {"format": 1, "session": "...", ...}
    ## 2026-09-03T10:00:00.000Z user 9f2c41d07be3a655 main
      The text, indented so that it can't pass for a heading.
    ## 2026-09-03T10:00:05.000Z ran 81d0c47a0b9e2f13 main [passed]
      pnpm build

Each machine writes files of its own, so syncing the folder causes no conflicts. A session has a file in each project
that it worked in.
"""

import dataclasses
import functools
import hashlib
import heapq
import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass

import msgspec

from subconscious import files, state
from subconscious.records import Problem, Turn
from subconscious.store.projects import Project
from subconscious.store.version import FORMAT

_HEADER = b"# session "
_LONGEST_HEADER = 4_000_000
_HEADING = re.compile(rb"\n## (\d{4}-\d\d-\d\dT\S+) (\w+) (\w+) ?([^\r\n]*)")
_PASSED = "[passed]"  # No branch has a bracket in its name.
_NOT_INDENTED = re.compile(r"\n(?!  )[^\n]+")


class NoHeader(Problem):
    pass


@dataclass(frozen=True)
class Header:
    session: str
    host: str
    keys: list[str]
    places: list[str]
    worktree: str
    root: str
    agent: str = ""
    headless: bool = False


def folder() -> str:
    return files.home("archive")


def make_id(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


def header_for(session: str, host: str, project: Project, agent: str = "", headless: bool = False) -> Header:
    return Header(session, host, project.keys, project.places, project.worktree, project.root, agent, headless)


def with_places(header: Header, more: Iterable[str]) -> Header:
    """Add places to a header. The first stays where the session began, and the last the project's root."""
    new = [place for place in dict.fromkeys(more) if place not in header.places]
    if not new:
        return header
    return dataclasses.replace(header, places=[*(header.places[:-1] or header.places), *new, *header.places[-1:]])


def project_folder(root: str) -> str:
    return f"{folder()}/{files.safe_name(os.path.basename(root))[:40]}-{files.checksum(root)}"


def name_of(session: str, agent: str) -> str:
    return ".".join([files.safe_name(part) for part in (session, agent) if part])


def path_for(header: Header) -> str:
    return f"{project_folder(header.root)}/{name_of(header.session, header.agent)}.{_machine(state.MACHINE.path())}.txt"


def paths() -> list[str]:
    return list(files.walk(folder(), (".txt",)))


def write(path: str, header: Header, turns: list[Turn], *, durable: bool = True) -> None:
    files.write(path, whole(header, turns), durable=durable)


def append(path: str, turns: list[Turn]) -> None:
    """A torn append changes the file's size, which makes the next capture mend it from the transcript."""
    with open(path, "ab") as file:
        file.write(_render(turns).encode())


def read(path: str) -> tuple[Header, list[Turn]]:
    with open(path, "rb") as file:
        data = file.read()
    return parse_header(data, path), [turn for _, turn in parse_turns(data)]


def read_header(path: str) -> Header:
    with open(path, "rb") as file:
        return parse_header(file.read(1000) + file.readline(_LONGEST_HEADER), path)


def by_session(folders: Iterable[str] | None = None) -> dict[str, list[str]]:
    """List the files in these project folders, or in all, by their name up to the machine's mark."""
    found: dict[str, list[str]] = {}
    for project in [f"{folder()}/{name}" for name in files.names(folder())] if folders is None else folders:
        for name in files.names(project):
            if name.endswith(".txt"):
                found.setdefault(name.rsplit(".", 2)[0], []).append(f"{project}/{name}")
    return found


def note_files(session: str, found: Iterable[str]) -> None:
    """Record a live session's files, which spares `parts_of` listing the archive."""
    known = files.read_json(state.FILED.path(session)).get("files")
    present = sorted(path for path in {*(known or ()), *found} if os.path.exists(path))
    if present != known:
        files.write_json(state.FILED.path(session), {"files": present})


def parts_of(session: str, among: list[str] | None = None) -> list[tuple[Header, list[Turn]]]:
    """A session's own turns, without its subagents', for each project. `among` saves looking for its files."""
    if among is None:
        among = files.read_json(state.FILED.path(session)).get("files")
        if among is None or not all(path.startswith(folder()) and os.path.exists(path) for path in among):
            among = by_session().get(files.safe_name(session), [])
    projects: dict[str, list[tuple[Header, list[Turn]]]] = {}
    for path in among:
        if os.path.basename(path).count(".") == 2:
            projects.setdefault(os.path.dirname(path), []).append(read(path))
    return [_merged(parts) for parts in projects.values()]


def turns_of(session: str, among: list[str] | None = None) -> tuple[Header | None, list[Turn]]:
    """Merge all of `parts_of`, under the header of the largest with the places of all."""
    parts = parts_of(session, among)
    return _merged(parts) if parts else (None, [])


def _merged(parts: list[tuple[Header, list[Turn]]]) -> tuple[Header, list[Turn]]:
    if len(parts) == 1:
        return parts[0]
    header = max(parts, key=lambda part: len(part[1]))[0]
    turns = heapq.merge(*(turns for _, turns in parts), key=lambda turn: turn.time)
    places = [place for other, _ in parts for place in other.places]
    return with_places(header, places), list({turn.id: turn for turn in turns}.values())


def parse_header(data: bytes, path: str) -> Header:
    start = data.find(_HEADER, 0, 1000) + len(_HEADER)
    try:
        fields = json.loads(data[start : data.index(b"\n", start)])
        if fields.pop("format") == FORMAT:
            return msgspec.convert(fields, Header)
    except (ValueError, TypeError, KeyError, AttributeError):
        raise NoHeader(f"{path} does not start with a session header.") from None
    raise Problem(f"{path} is from a newer release. Upgrade fff-subconscious to read it.")


def parse_turns(data: bytes, start: int = 0, *, only: str = "") -> list[tuple[int, Turn]]:
    """Parse each turn from `start` on, or those of one role, with its offset."""
    headings, wanted = list(_HEADING.finditer(data, start)), only.encode()
    found = []
    for heading, end in zip(headings, [h.start() for h in headings[1:]] + [len(data)], strict=False):
        if not wanted or heading[2] == wanted:
            time, role, key, rest = b"\n".join(heading.groups()).decode(errors="replace").split("\n")
            turn = Turn(key, time, role, _unindented(data[heading.end() : end]), rest.removesuffix(_PASSED).rstrip())
            turn.passed = rest.endswith(_PASSED)
            found.append((heading.start(), turn))
    return found


def _unindented(body: bytes) -> str:
    """Lines that aren't indented, such as merge markers, are left out."""
    text = body.decode(errors="replace")
    lines = text.split("\n  ")
    if "\r" in text or text.count("\n") >= len(lines) + text.endswith("\n"):  # Seldom, and the pattern is slow.
        lines = _NOT_INDENTED.sub("", text.replace("\r\n", "\n")).split("\n  ")
    return "\n".join(lines).strip("\n\r")


def whole(header: Header, turns: list[Turn]) -> str:
    return f"{_HEADER.decode()}{json.dumps({'format': FORMAT, **dataclasses.asdict(header)})}\n{_render(turns)}"


def _render(turns: list[Turn]) -> str:
    return "".join(_heading(turn) + f"\n{turn.text}".replace("\n", "\n  ") + "\n" for turn in turns)


def _heading(turn: Turn) -> str:
    return " ".join(filter(None, ("##", turn.time, turn.role, turn.id, turn.branch, _PASSED if turn.passed else "")))


@functools.cache
def _machine(path: str) -> str:
    if not os.path.exists(path):
        files.write(path, os.urandom(3).hex(), durable=True)
    return files.safe_name(files.read_text(path).strip())
