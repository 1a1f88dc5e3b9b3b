"""pi: the payloads of our extension, session files and registration."""

from __future__ import annotations

import json
import os
import sys

from subconscious import files
from subconscious.hosts import HOOKS
from subconscious.hosts.rows import blocks, required, string, table, text_of
from subconscious.records import Answer, Event, Turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.hosts import Row
    from subconscious.hosts.registration import Change

NAME = "pi"
TITLE = "pi"
REMOVE_PACKAGE = "pi remove SOURCE"
BRIEFS_WITH_PROMPT = True
COMPACTION_MARK = b'"firstKeptEntryId"'
_INSTALLED = "const INSTALLED: string[] = "


def event(payload: Row) -> Event:
    found = Event(NAME, required(payload, "session"), required(payload, "cwd"), string(payload, "transcript"))
    found.prompt = string(payload, "prompt")
    found.source = string(payload, "source")
    found.kept_from = string(payload, "keptFrom")
    found.headless = bool(payload.get("headless"))
    found.flag_shown = bool(payload.get("flagShown"))
    return found


def render(hook: str, answer: Answer) -> Row:
    output = {"context": answer.context, "lines": answer.lines, "flagFile": answer.flag_file}
    return {key: value for key, value in output.items() if value}


def waiting(seconds: float) -> Row:
    return {"status": "subconscious: remembering…", "waitMs": seconds * 1000}


def sample(hook: str, session: str, cwd: str) -> Row:
    return {"session": session, "cwd": cwd, "prompt": "Is this hook working?"}


def config_folder() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent"))


def transcripts_folder() -> str:
    moved = os.environ.get("PI_CODING_AGENT_SESSION_DIR")
    return os.path.abspath(os.path.expanduser(moved)) if moved else config_folder() + "/sessions"


def header(row: Row, path: str) -> Row | None:
    if row.get("type") != "session" or not (string(row, "id") and string(row, "cwd")):
        return None
    return {"session": row["id"], "folder": row["cwd"], "agent": "", "headless": False}


def turns(row: Row) -> list[Turn]:
    if row.get("type") != "message":
        return []
    message, time = table(row, "message"), string(row, "timestamp")
    role = message.get("role")
    key = f"{row['id']}/{time}" if string(row, "id") else ""  # Ids are short, and forks keep both.

    def turn(number: int, role: str, text: str, call: str = "") -> Turn:
        return Turn(key and f"{key}/{number}", time, role, text, call=call)

    if role == "toolResult":
        outcome = "failed" if message.get("isError") else "output"
        return [turn(0, outcome, text_of(message.get("content")), string(message, "toolCallId"))]
    if role == "bashExecution" and not message.get("excludeFromContext"):
        outcome = "failed" if message.get("exitCode") else "output"
        return [turn(0, "ran", string(message, "command"), "!"), turn(1, outcome, string(message, "output"), "!")]
    found = []
    for number, block in enumerate(blocks(message.get("content")) if role in ("user", "assistant") else []):
        given, call = table(block, "arguments"), string(block, "id")
        if block.get("type") == "text" and (text := string(block, "text")):
            expanded = role == "user" and text.startswith("<skill ")  # /skill:name pastes the skill's text.
            found.append(turn(number, str(role), text.rpartition("</skill>")[2] if expanded else text))
        elif command := string(given, "command"):
            found.append(turn(number, "ran", command, call))
        elif path := string(given, "path"):
            found.append(turn(number, "file", f"{string(block, 'name')} {path}", call))
    return found


def link(row: Row) -> tuple[str, str] | None:
    """The row's id and its parent's. Rows form a tree, and only the last row's branch is live."""
    return (row["id"], string(row, "parentId")) if "parentId" in row and string(row, "id") else None


def is_compaction(row: Row) -> bool:
    return False  # pi keeps recent turns, and only the extension's event says from when.


def registration(wanted: bool) -> list[Change]:
    from subconscious.hosts.registration import MARKER, own_file, skill

    source = files.read_text(f"{files.ROOT}/hooks/subconscious.ts")
    pinned = source.replace(_INSTALLED + "[]", _INSTALLED + json.dumps([sys.executable, files.ROOT]))
    text = f"// {MARKER} manages this file.\n{pinned}" if wanted else None
    return own_file(_extension(), text) + skill(config_folder(), wanted)


def registered() -> list[tuple[str, list[str]]]:
    """Each hook that the host will run, from our extension file or our package, with the command line."""
    from subconscious.hosts.registration import current

    found = []
    if line := (current(_extension()) or "").partition(_INSTALLED + "[")[2].partition("];\n")[0]:
        python, root = json.loads(f"[{line}]")
        found += [(hook, [python, "-I", f"{root}/hooks/{hook}.py", NAME]) for hook in HOOKS]
    return found + [(hook, ["sh", f"{root}/hooks/run.sh", hook, NAME]) for root in _packages() for hook in HOOKS]


def is_packaged() -> bool:
    return bool(_packages())


def _extension() -> str:
    return config_folder() + "/extensions/subconscious.ts"


def _packages() -> list[str]:
    import glob

    config = config_folder()
    packages = files.read_json(config + "/settings.json").get("packages") or []
    sources = [string(item, "source") if isinstance(item, dict) else str(item) for item in packages]
    fetched = [f"{glob.escape(config)}/{place}/package.json" for place in ("git/*/*", "git/*/*/*", "npm/*/*")]
    roots = [os.path.normpath(os.path.join(config, os.path.expanduser(source))) for source in sources]
    roots += [os.path.dirname(path) for pattern in fetched for path in glob.glob(pattern)]
    return [root for root in roots if files.read_json(root + "/package.json").get("name") == "fff-subconscious"]
