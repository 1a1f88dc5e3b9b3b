"""Lasting memories: one Markdown file each, with YAML front matter, for people to edit and sync."""

import os
import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import yaml

from subconscious import files
from subconscious.records import Problem, timestamp
from subconscious.store.scope import EVERYWHERE

MAX_CHARS = 4000
MAX_FILE_BYTES = 100_000
_FRONT = re.compile(r"\s*---[ \t]*\n(.*?\n)??[ \t]*---[ \t]*(?:\n|$)", re.S)
_WHY = re.compile(r"^[ \t*_]*why[*_]*:[*_]*[ \t]*", re.I | re.M)
_QUOTE = re.compile(r"^[ \t]*quote:[ \t]*\n(?=\s*>)", re.I | re.M)
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # Every value stays text: `no` and `1e3` mean what they say.


@dataclass
class Memory:
    text: str
    type: str = "learning"
    why: str = ""
    quote: str = ""
    is_global: bool = False
    project: list[str] = field(default_factory=list)
    places: list[str] = field(default_factory=list)
    cues: list[str] = field(default_factory=list)
    session: str = ""
    turns: list[str] = field(default_factory=list)
    supersedes: list[str] = field(default_factory=list)
    superseded_by: str = ""
    date: str = field(default_factory=timestamp)
    id: str = field(default_factory=lambda: "m" + secrets.token_hex(6))
    path: str = ""

    @property
    def keys(self) -> list[str]:
        return [*self.project, EVERYWHERE] if self.is_global else self.project

    @property
    def all_text(self) -> str:
        return "\n".join([self.text, self.why, self.quote, *self.cues])


def folder() -> str:
    return files.home("memories")


def paths(*, with_conflicts: bool = False) -> list[str]:
    return [path for path in files.walk(folder(), (".md",)) if with_conflicts or is_memory_file(path)]


def is_memory_file(path: str) -> bool:
    return path.lower().endswith(".md") and ".sync-conflict-" not in path


def load_all(complain: Callable[[Problem], None]) -> list[Memory]:
    found = []
    for path in paths():
        try:
            found.append(read(path))
        except Problem as problem:
            complain(problem)
    return found


def type_name(text: str, otherwise: str = "learning") -> str:
    """Users may invent categories, but a type is always one harmless word."""
    name = text.strip().lower().replace(" ", "-")
    plain = {
        "to-do": "todo",
        **{kind + "s": kind for kind in ("pattern", "decision", "learning", "preference", "todo")},
    }
    return plain.get(name, name) if re.fullmatch(r"\w[\w-]{0,29}", name) else otherwise


def save(memory: Memory, into: str = "") -> str:
    front = {
        "id": memory.id, "type": memory.type, "date": memory.date, "global": memory.is_global,
        "project": memory.project, "places": memory.places, "cues": memory.cues, "session": memory.session,
        "turns": memory.turns, "supersedes": memory.supersedes,
    }  # fmt: skip
    front = {key: value for key, value in front.items() if value or key == "global"}
    head = yaml.safe_dump(front, sort_keys=False, allow_unicode=True, default_flow_style=None, width=1000)
    parts = [memory.text, memory.why and f"Why: {memory.why}"]
    parts.append(memory.quote and "Quote:\n> " + " ".join(memory.quote.split()))
    memory.path = f"{into or folder()}/{files.safe_name(memory.id)}.md"
    files.write(memory.path, f"---\n{head}---\n" + "\n\n".join(filter(None, parts)) + "\n", durable=True)
    return memory.path


def mark_superseded(path: str, by: str) -> None:
    """Adds one line, and leaves the rest as its editor wrote it."""
    text = files.read_text(path)
    if (front := _FRONT.match(text)) and front[1] and not read(path).superseded_by:
        marked = f"{text[: front.end(1)]}superseded_by: {by}\n{text[front.end(1) :]}"
        files.write(os.path.realpath(path), marked, durable=True)


def read(path: str) -> Memory:
    try:
        if os.path.getsize(path) > MAX_FILE_BYTES:
            raise ValueError(f"it is over {MAX_FILE_BYTES:,} bytes")
        return _parse(files.read_text(path), path)
    except yaml.YAMLError as error:
        line = f" near line {mark.line + 2}" if (mark := getattr(error, "problem_mark", None)) else ""
        raise Problem(f"{path} is left out: its front matter is not valid YAML{line}.") from None
    except UnicodeDecodeError:
        raise Problem(f"{path} is left out: it is not UTF-8.") from None
    except (OSError, ValueError) as error:
        raise Problem(f"{path} is left out: {error}.") from None


def _parse(text: str, path: str) -> Memory:
    if not (front := _FRONT.match(text)) or not isinstance(given := yaml.load(front[1] or "", _LOADER), dict):
        raise ValueError("it does not start with front matter between two --- lines")
    fields: dict[str, Any] = {str(key).lower(): value for key, value in given.items()}

    def one(key: str) -> str:
        if not isinstance(value := fields.get(key, ""), str):
            raise ValueError(f"`{key}` must be a single value")
        return "" if value in ("null", "~") else value.strip()

    def several(key: str) -> list[str]:
        value = fields.get(key, [])
        return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str) and item]

    body, quote = (*_QUOTE.split(text[front.end() :], 1), "")[:2]
    body, why = (*_WHY.split(body, 1), "")[:2]
    memory = Memory(
        body.strip(), type_name(one("type")), why.strip(), quote.strip().removeprefix(">").strip(),
        one("global").lower() in ("true", "yes", "on", "1"), several("project"), several("places"), several("cues"),
        one("session"), several("turns"), several("supersedes"), one("superseded_by"), one("date"),
        one("id") or os.path.basename(path)[:-3], path,
    )  # fmt: skip
    if not memory.text or "\n<<<<<<< " in text:
        raise ValueError("it has a merge conflict" if memory.text else "it has no text")
    if not memory.keys:
        raise ValueError("it names no `project` and is not `global: true`")
    memory.date = memory.date or timestamp(os.path.getmtime(path))
    if not re.match(r"\d{4}-\d\d-\d\d", memory.date):
        raise ValueError("`date` must start with YYYY-MM-DD")
    return memory
