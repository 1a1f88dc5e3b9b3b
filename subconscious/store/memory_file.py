"""A memory, and its form as Markdown with YAML front matter. People write these by hand too."""

import contextlib
import functools
import hashlib
import os
import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from subconscious import files
from subconscious.records import clip, timestamp
from subconscious.store import projects
from subconscious.store.scope import EVERYWHERE

TYPES = ("decision", "learning", "preference", "pattern", "todo")
RETIRED = "retired"
"""In `superseded_by`, for a memory that nothing replaces."""

_MAX_FRONT_CHARS = 8000  # The C parser recurses, so this also bounds its stack.
_FRONT = re.compile(r"\s*+-{3,}[ \t\r]*\n(.*?\n)??[ \t]*(?:-{3,}|\.\.\.)[ \t\r]*(?:\n|$)", re.S)
_WHY = re.compile(r"\n[ \t*_]*+why[*_]*:[*_]*[ \t]*", re.I)
_OPEN_PRIVATE = re.compile(r"(?<!\w)<\s*private\s*>(?!.*<\s*/\s*private)", re.I | re.S)
_QUOTE = re.compile(r"\n[ \t]*+quote:[ \t]*\n(?=\s*>)", re.I)
_CONFLICT = re.compile(r"^<{7} .*^={7}$.*^>{7} ", re.S | re.M)
_OWN_NAME = re.compile(r"m[0-9a-f]{12}\b")
_OWN_ID = re.compile(r"^[ \t]*id[ \t]*:", re.I | re.M)
_BARE_GLOB = re.compile(r"(?:[:,-] |\[) *\*")
_TYPE = re.compile(r"\w[\w-]{0,29}")
_TYPES = {"to-do": "todo"} | {kind + "s": kind for kind in TYPES}
_DAY = re.compile(r"\d{4}-\d\d-\d\d", re.A)
_OTHER_DAYS = ("%Y %m %d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")  # Only forms that have one reading.
_TRUTH = dict.fromkeys(("true", "yes", "y", "on", "1"), True) | dict.fromkeys(("false", "no", "n", "off", "0"), False)


_SCOPE_KEYS = ("project", "projects", "places", "global")
_SYNONYMS = ("repo", "repository", "folder", "dir", "directory", "path", "root", "cwd", "workspace", "scope", "local")
_HOLD_ANY_TEXT = ("cues", "when", "before", "why")
_TRIGGER_KEYS = ("when", "before")
_KEY_LINE = re.compile(r"""^[ \t*_>"'`-]*+(\w[\w -]{0,29}?)[ \t*_"'`]*+[:=：][ \t*_"'`\[]*+(.*)""", re.M)
_FOLDER = re.compile(r"(?:~|\$HOME|/|dir:|origin:)(?!.*\.\w{1,4}$)")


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
    when: list[str] = field(default_factory=list)  # triggers: a fragment of a command or an error, a path or a glob
    session: str = ""  # empty if the user stored it, with `remember` or by hand
    turns: list[str] = field(default_factory=list)
    supersedes: list[str] = field(default_factory=list)
    superseded_by: str = ""  # a memory's id, or RETIRED
    date: str = field(default_factory=timestamp)
    id: str = field(default_factory=lambda: "m" + os.urandom(6).hex())
    path: str = ""
    before: list[str] = field(default_factory=list)  # holds: commands that are denied once, with this as the reason
    told: int = 1  # how many times the user has said it
    brief: bool = True  # if not, it waits for its trigger or a search
    promoted: bool = False  # it has been copied into the repository's AGENTS.md or CLAUDE.md
    told_in: list[str] = field(default_factory=list)  # ids of the turns, besides `turns`, that `told` counts
    merged: list[str] = field(default_factory=list)  # ids of all the memories whose words it carries on

    @property
    def keys(self) -> list[str]:
        return [*self.project, EVERYWHERE] if self.is_global else self.project

    @property
    def all_text(self) -> str:
        return "\n".join([self.text, self.why, self.quote, *self.cues, *self.when, *self.before])

    def loosen(self, commands: list[str]) -> None:
        """Make plain triggers of these holds."""
        self.when = list(dict.fromkeys(self.when + commands))
        self.before = [command for command in self.before if command not in commands]


def type_name(text: str, otherwise: str = "learning") -> str:
    """Name a type. Users may invent categories, but a type is always one harmless word."""
    name = "-".join(text.lower().split())
    return _TYPES.get(name, name) if _TYPE.fullmatch(name) else otherwise


def render(memory: Memory) -> str:
    import yaml

    front = {
        "id": memory.id, "type": memory.type, "date": memory.date, "global": memory.is_global,
        "project": memory.project, "places": memory.places, "cues": memory.cues, "when": memory.when,
        "before": memory.before, "told": memory.told > 1 and memory.told, "promoted": memory.promoted,
        "session": memory.session, "turns": memory.turns, "supersedes": memory.supersedes,
        "superseded_by": memory.superseded_by, "told_in": memory.told_in, "merged": memory.merged,
    }  # fmt: skip
    front = {key: value for key, value in front.items() if value or key == "global"}
    if not memory.brief:
        front["brief"] = False
    head = yaml.safe_dump(front, sort_keys=False, allow_unicode=True, default_flow_style=None, width=1000)
    parts = [memory.text, memory.why and f"Why: {memory.why}"]
    parts.append(memory.quote and "Quote:\n> " + " ".join(memory.quote.split()))
    return f"---\n{head}---\n" + "\n\n".join(filter(None, parts)) + "\n"


def with_field(text: str, key: str, value: object) -> str:
    """Set one field in a memory's file, and leave every other byte as its editor wrote it."""
    import yaml

    mark, end = "\ufeff" * text.startswith("\ufeff"), "\r\n" if "\r\n" in text else "\n"
    text = text.removeprefix(mark)
    written = yaml.safe_dump([value], allow_unicode=True, default_flow_style=True, width=_MAX_FRONT_CHARS)
    line = f"{key}: {written.strip()[1:-1]}{end}"
    if not (front := _FRONT.match(text)):
        return f"{mark}---{end}{line}---{end}{text}"
    head = front[1] or ""
    start = front.start(1) if head else text.index("\n", text.index("---")) + 1
    indent = head[: len(head) - len(head.lstrip())].rpartition("\n")[2]
    further_lines = rf"(?:{indent}[ \t-].*\n)*"
    old = re.search(rf"^{indent}{key.replace('_', '[_-]')}[ \t]*:.*\n{further_lines}", head, re.I | re.M)
    first, last = old.span() if old else (len(head), len(head))
    return mark + text[: start + first] + indent + line + text[start + last :]


def parse(text: str, path: str) -> Memory:
    """Read a memory's file, or raise ValueError with the cause. A file that names no project is for every project."""
    if "\0" in text:
        raise ValueError("it is not UTF-8 text")
    if "<<<<<<< " in text and _CONFLICT.search(text):
        raise ValueError("it has a merge conflict")
    name, front = os.path.basename(path), _FRONT.match(text)
    # One that has lost its front matter must not spread to every project.
    if not front and (text.lstrip().startswith("---") or _OWN_NAME.match(name) or _OWN_ID.search(text)):
        raise ValueError("it does not start with front matter between two --- lines")
    fields = _fields(front[1] or "") if front else {}

    def one(key: str) -> str:
        if len(values := fields.get(key, ())) > 1:
            raise ValueError(f"`{key}` must be a single value")
        return values[0] if values else ""

    def truth(key: str, otherwise: bool) -> bool:
        if (value := _TRUTH.get(one(key).lower()) if one(key) else otherwise) is None:
            raise ValueError(f"`{key}` must be true or false")
        return value

    head, rest = (front[1] or "", text[front.end() :]) if front else ("", text)
    body, why, quote = split_body(rest)
    if not body:
        raise ValueError("it has no text")
    keys, places = _project(fields.get("project", []) + fields.get("projects", []))
    if one("global"):
        everywhere = truth("global", False)
    elif everywhere := not keys and "places" not in fields:
        _check_no_project_was_meant(head, fields, rest)
    if not keys and not everywhere:
        raise ValueError("it names no `project` and is not `global: true`")
    return Memory(
        body, type_name(one("type")), why or one("why"), quote, everywhere, keys, fields.get("places") or places,
        fields.get("cues", []), fields.get("when", []), one("session"),
        fields.get("turns", []), fields.get("supersedes", []),
        one("superseded_by"), _date(one("date")) or timestamp(os.path.getmtime(path)),
        files.safe_name(one("id") or _made_id(name, body)), path,
        fields.get("before", []), _times(one("told")), truth("brief", True), truth("promoted", False),
        fields.get("told_in", []), fields.get("merged", []),
    )  # fmt: skip


def split_body(body: str) -> tuple[str, str, str]:
    """Split a body into the fact, its reason and its quote. The first line is always part of the fact."""
    rest, quote = _split(body.strip(), _QUOTE)
    text, why = _split(rest, _WHY)
    return text.strip(), why.strip(), quote.strip().removeprefix(">").strip()


def _split(text: str, heading: re.Pattern[str]) -> tuple[str, str]:
    """The parts are redacted apart, so a private section must stay in one piece."""
    head, *tail = heading.split(text, 1)
    return (head, tail[0]) if tail and not _OPEN_PRIVATE.search(head) else (text, "")


def _fields(front: str) -> dict[str, list[str]]:
    """Read front matter from YAML's nodes, which is fast and keeps every value as text, also `no` and `1e3`."""
    import yaml  # It would add a tenth to the work after each reply, which seldom reads a memory.

    if len(front) > _MAX_FRONT_CHARS:
        raise ValueError(f"its front matter is over {_MAX_FRONT_CHARS:,} characters")
    front = front.replace(":\xa0", ": ")  # As pasted from a web page.
    try:
        root = yaml.compose(front, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except yaml.YAMLError as error:
        line = f" near line {mark.line + 2}" if (mark := getattr(error, "problem_mark", None)) else ""
        hint = "; put a value that starts with * in quotes" if _BARE_GLOB.search(front) else ""
        raise ValueError(f"its front matter is not valid YAML{line}{hint}") from None
    if root is not None and not isinstance(root, yaml.MappingNode):
        raise ValueError("its front matter is not a list of `name: value` lines")
    fields = {}
    for key, value in root.value if root else ():
        if isinstance(key.value, str):
            name = key.value.strip().lower().replace("-", "_")
            nodes = value.value if isinstance(value, yaml.SequenceNode) else (value,)
            if name in _TRIGGER_KEYS:
                texts = [_trigger(name, node).strip() for node in nodes]
            else:
                texts = [node.value.strip() for node in nodes if isinstance(node.value, str)]
            fields[name] = [text for text in texts if text not in ("", "null", "~")]
    return fields


def _trigger(key: str, node: Any) -> str:
    """Read a trigger as it was written. To YAML, `- Error: no space` is a mapping."""
    if node.id == "scalar":
        return str(node.value)
    if node.id == "mapping" and len(node.value) == 1 and all(part.id == "scalar" for part in node.value[0]):
        return ": ".join(part.value for part in node.value[0])
    raise ValueError(f"an entry of `{key}` is not plain text; put it in quotes")


def _times(text: str) -> int:
    if text and not re.fullmatch(r"[0-9]{1,6}", text):
        raise ValueError(f"`told` must be a whole number, not {clip(text, 40)!r}")
    return max(int(text or 1), 1)


def _project(given: list[str]) -> tuple[list[str], list[str]]:
    """Find the keys and places that `project` names. We write keys; people write a folder."""
    keys, places = [], []
    for value in given:
        if value.startswith(("/", "~")):
            found = _identify(os.path.expanduser(value))
            keys += found.keys
            places += found.places
        elif value.startswith(("dir:", "origin:")):
            keys.append(value)
            places += [value[4:]] if value.startswith("dir:") else []
        else:
            raise ValueError(f"`project` must be a folder's full path, such as ~/code/app, not {clip(value, 40)!r}")
    return keys, places


_identify = functools.lru_cache(256)(projects.identify)


def _check_no_project_was_meant(front: str, fields: dict[str, list[str]], body: str) -> None:
    """Raise ValueError if a file would be global only by a slip. Other keys, such as `title`, are the user's own."""
    advice = "Put `project: FOLDER` or `global: true` on a line of its own in the front matter"
    written = [key for key, _ in _KEY_LINE.findall(front)]  # Also those that are nested in another's value.
    for key in [*fields, *written]:
        if key.lower() in ("project", "projects"):
            raise ValueError(f"its `{key}` is empty or out of place. {advice}")
        holds_folder = key not in _HOLD_ANY_TEXT and any(map(_FOLDER.match, fields.get(key, ())))
        if _is_like_a_scope_key(key) or key.lower() in _SYNONYMS or holds_folder:
            raise ValueError(f"`{clip(key, 40)}` can't say which project it is for. {advice}")
    for key, value in _KEY_LINE.findall(body):
        if key.lower() in _SCOPE_KEYS or (_is_like_a_scope_key(key) and _FOLDER.match(value)):
            raise ValueError(f"its `{key}` is outside the front matter. {advice}")


def _is_like_a_scope_key(key: str) -> bool:
    import difflib  # Only a file that names no project needs it.

    parts = re.split(r"[ _-]", key.lower())
    return any(difflib.get_close_matches(part, _SCOPE_KEYS, cutoff=0.76) or part == "proj" for part in parts)


def _date(text: str) -> str:
    if not text or _DAY.match(text):
        return text
    for form in _OTHER_DAYS:
        with contextlib.suppress(ValueError):
            return datetime.strptime(re.sub(r"[-/., ]+", " ", text), form).date().isoformat()
    raise ValueError(f"`date` must start with YYYY-MM-DD, not {clip(text, 40)!r}")


def _made_id(name: str, text: str) -> str:
    """Make an id that is the same on every machine. The name alone would put words on the forget list."""
    return "m" + hashlib.sha256(f"{name}\0{text}".encode(errors="replace")).hexdigest()[:12]
