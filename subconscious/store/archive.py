"""Sessions as plain text that outlives the host's clean-up.

    # session {"format": 1, "session": "...", ...}
    ## 2026-09-03T10:00:00.000Z user 9f2c41d07be3a655 main
      The text, indented so that it can't pass for a heading.

Each machine writes files of its own, so syncing the folder causes no conflicts.
"""

import contextlib
import dataclasses
import functools
import hashlib
import json
import os
import re
import secrets
from dataclasses import dataclass

import msgspec

from subconscious import files, state
from subconscious.records import Problem, Turn
from subconscious.store.projects import Project
from subconscious.store.version import FORMAT

_HEADER = b"# session "
_HEADING = re.compile(rb"\n## (\d{4}-\d\d-\d\dT\S+) (\w+) (\w+) ?([^\r\n]*)")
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


def project_folder(root: str) -> str:
    return f"{folder()}/{files.safe_name(os.path.basename(root))[:40]}-{files.checksum(root)}"


def path_for(header: Header) -> str:
    parts = [files.safe_name(part) for part in (header.session, header.agent) if part]
    return f"{project_folder(header.root)}/{'.'.join(parts)}.{_machine(state.MACHINE.path())}.txt"


def paths() -> list[str]:
    return list(files.walk(folder(), (".txt",)))


def write(path: str, header: Header, turns: list[Turn], *, durable: bool = True) -> None:
    files.write(path, _whole(header, turns), durable=durable)


def append(path: str, turns: list[Turn]) -> None:
    """A torn append changes the file's size, which makes the next capture `mend` it from the transcript."""
    with open(path, "ab") as file:
        file.write(_render(turns).encode())


def mend(path: str, header: Header, turns: list[Turn], dropped: set[str]) -> list[Turn]:
    """Bring a file in line with a full reading, keeping what the transcript no longer holds. Returns what is new."""
    with open(path, "rb") as file:
        data = file.read()
    with contextlib.suppress(NoHeader):
        header = parse_header(data, path)
    old = {turn.id: turn for _, turn in parse_turns(data) if turn.text and turn.id not in dropped}
    text = _whole(header, list((old | {turn.id: turn for turn in turns}).values()))
    if text.encode() != data:
        files.write(path, text, durable=True)
    return [turn for turn in turns if turn.id not in old]


def read(path: str) -> tuple[Header, list[Turn]]:
    with open(path, "rb") as file:
        data = file.read()
    return parse_header(data, path), [turn for _, turn in parse_turns(data)]


def read_header(path: str) -> Header:
    with open(path, "rb") as file:
        return parse_header(file.read(64_000), path)


def turns_of(session: str, among: list[str] | None = None) -> tuple[Header | None, list[Turn]]:
    """A session's own turns from every machine, without its subagents'. `among` saves listing the archive."""
    header, found, start = None, dict[str, Turn](), files.safe_name(session) + "."
    if among is None:
        projects = [f"{folder()}/{name}" for name in files.names(folder())]
        among = [f"{project}/{name}" for project in projects for name in files.names(project) if name.startswith(start)]
    for path in among:
        if os.path.basename(path).count(".") == 2:
            header, turns = read(path)
            found |= {turn.id: turn for turn in turns}
    return header, list(found.values())


def parse_header(data: bytes, path: str) -> Header:
    start = data.find(_HEADER, 0, 1000) + len(_HEADER)
    try:
        fields = json.loads(data[start : data.index(b"\n", start)])
        if fields.pop("format") == FORMAT:
            return msgspec.convert(fields, Header)
    except (ValueError, TypeError, KeyError, AttributeError):
        raise NoHeader(f"{path} does not start with a session header.") from None
    raise Problem(f"{path} is from a newer release. Upgrade fff-subconscious to read it.")


def parse_turns(data: bytes, start: int = 0) -> list[tuple[int, Turn]]:
    """Each turn from `start` on, with its offset. Lines that aren't indented, such as merge markers, are left out."""
    headings = list(_HEADING.finditer(data, start))
    found = []
    for heading, end in zip(headings, [h.start() for h in headings[1:]] + [len(data)], strict=False):
        time, role, key, branch = b"\n".join(heading.groups()).decode(errors="replace").split("\n")
        body = data[heading.end() : end].decode(errors="replace").replace("\r\n", "\n")
        text = _NOT_INDENTED.sub("", body).replace("\n  ", "\n").strip("\n\r")
        found.append((heading.start(), Turn(key, time, role, text, branch)))
    return found


def _whole(header: Header, turns: list[Turn]) -> str:
    return f"{_HEADER.decode()}{json.dumps({'format': FORMAT, **dataclasses.asdict(header)})}\n{_render(turns)}"


def _render(turns: list[Turn]) -> str:
    return "".join(
        f"## {turn.time} {turn.role} {turn.id} {turn.branch}".rstrip() + f"\n{turn.text}".replace("\n", "\n  ") + "\n"
        for turn in turns
    )


@functools.cache
def _machine(path: str) -> str:
    if not os.path.exists(path):
        files.write(path, secrets.token_hex(3), durable=True)
    return files.safe_name(files.read_text(path).strip())
