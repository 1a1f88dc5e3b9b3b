"""Claude Code: hook payloads, transcripts and registration."""

from __future__ import annotations

import json
import os
import sys

from subconscious import files
from subconscious.hosts.rows import blocks, required, string, table, text_of
from subconscious.records import Answer, Event, Problem, Turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.hosts import Row
    from subconscious.hosts.registration import Change

NAME = "claude"
TITLE = "Claude Code"
REMOVE_PACKAGE = "claude plugin uninstall subconscious"
BRIEFS_WITH_PROMPT = False
COMPACTION_MARK = b'"compact_boundary"'
EVENTS = {
    "start": "SessionStart",
    "inject": "UserPromptSubmit",
    "generate": "Stop",
    "critic": "Stop",
    "analyze": "SessionEnd",
}
NOT_THE_USER = (
    "<task-notification>", "<command-name>", "<command-message>", "<local-command-", "[Request interrupted",
    "<bash-stdout>", "<bash-stderr>", "<user-prompt-submit-hook>", "<ide_", "Stop hook feedback:",
    "This session is being continued from a previous conversation",
)  # fmt: skip


def event(payload: Row) -> Event:
    cwd = os.environ.get("CLAUDE_PROJECT_DIR") or required(payload, "cwd")
    found = Event(NAME, required(payload, "session_id"), cwd, string(payload, "transcript_path"))
    found.prompt = string(payload, "prompt")
    found.reply = string(payload, "last_assistant_message")
    found.source = string(payload, "source")
    found.machine_made = found.prompt.lstrip().startswith(NOT_THE_USER)
    return found


def render(hook: str, answer: Answer) -> Row:
    output: Row = {}
    if answer.context:
        output["hookSpecificOutput"] = {"hookEventName": EVENTS[hook], "additionalContext": answer.context}
    if answer.lines:
        output["systemMessage"] = "\n".join(answer.lines)
    return output


def waiting(seconds: float) -> Row:
    return {}  # It takes one answer, and shows its own spinner meanwhile.


def sample(hook: str, session: str, cwd: str) -> Row:
    return {"session_id": session, "cwd": cwd, "hook_event_name": EVENTS[hook], "prompt": "Is this hook working?"}


def config_folder() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"))


def transcripts_folder() -> str:
    return config_folder() + "/projects"


def header(row: Row, path: str) -> Row | None:
    """Who the transcript belongs to, if this row says."""
    if not (string(row, "sessionId") and string(row, "cwd")):
        return None
    return {
        "session": row["sessionId"],
        "folder": _start_folder(row["cwd"], path),
        "agent": string(row, "agentId") if row.get("isSidechain") else "",
        "headless": string(row, "entrypoint").startswith("sdk"),
    }


def _start_folder(cwd: str, path: str) -> str:
    """A row's `cwd` follows the agent's `cd`, but the transcript's folder is named for where the session began."""
    folder = cwd
    while folder != os.path.dirname(folder):
        if "".join(c if c.isascii() and c.isalnum() else "-" for c in folder) in path.split("/"):
            return folder
        folder = os.path.dirname(folder)
    return cwd


def turns(row: Row) -> list[Turn]:
    kind = row.get("type")
    if kind == "attachment":
        queued = table(row, "attachment")  # A prompt typed while a tool runs.
        if queued.get("type") != "queued_command" or queued.get("commandMode", "prompt") != "prompt":
            return []
        kind, content, origin = "user", queued.get("prompt"), table(queued, "origin")
    elif kind in ("user", "assistant"):
        content, origin = table(row, "message").get("content"), table(row, "origin")
    else:
        return []
    if row.get("isMeta") or row.get("isCompactSummary") or row.get("isApiErrorMessage"):
        return []
    found, key, time = [], string(row, "uuid"), string(row, "timestamp")
    branch = "" if row.get("gitBranch") == "HEAD" else string(row, "gitBranch")
    for number, block in enumerate(blocks(content)):
        form, name = block.get("type"), f"{key}/{number}" if key else ""
        if form == "text":
            text = string(block, "text")
            role = "subagent" if row.get("isSidechain") else str(kind)
            if kind == "user" and text.startswith("<bash-input>"):
                role, text = "ran", text.removeprefix("<bash-input>").removesuffix("</bash-input>")
            elif kind == "user":
                text = _typed(text) if origin.get("kind", "human") == "human" else ""
            if text:
                found.append(Turn(name, time, role, text, branch))
        elif form == "tool_use":
            given, call = table(block, "input"), string(block, "id")
            if command := string(given, "command"):
                found.append(Turn(name, time, "ran", command, branch, call))
            elif path := string(given, "file_path") or string(given, "notebook_path"):
                found.append(Turn(name, time, "file", f"{string(block, 'name')} {path}", branch, call))
        elif form == "tool_result":
            role = "failed" if block.get("is_error") else "output"
            found.append(Turn(name, time, role, text_of(block.get("content")), branch, string(block, "tool_use_id")))
    return found


def _typed(text: str) -> str:
    """The part of a user row that the user typed."""
    if not text.lstrip().startswith(NOT_THE_USER):
        return text
    name, arguments = (text.partition(f"<command-{part}>")[2].partition("</command-")[0] for part in ("name", "args"))
    return f"{name} {arguments}" if name and len(arguments.split()) > 2 and text.startswith("<command-") else ""


def link(row: Row) -> tuple[str, str] | None:
    return None  # Parallel tool calls fork `parentUuid` too, so the file's order is the conversation's.


def is_compaction(row: Row) -> bool:
    return row.get("type") == "system" and row.get("subtype") == "compact_boundary"


def registration(wanted: bool) -> list[Change]:
    import shlex

    from subconscious.hosts.registration import MARKER, Change, script, skill

    path = config_folder() + "/settings.json"
    before, settings = _settings(path), _settings(path)
    hooks = settings.setdefault("hooks", {})
    for name, groups in list(hooks.items()):
        for group in [group for group in groups if any(map(_is_ours, group.get("hooks", [])))]:
            group["hooks"] = [entry for entry in group["hooks"] if not _is_ours(entry)]
            if not group["hooks"]:
                groups.remove(group)
            if not groups and not wanted:
                del hooks[name]
    for hook, name in EVENTS.items() if wanted else ():
        # A missing script makes Python exit 2, which would block the prompt. $PPID is the host's process.
        command = f"{shlex.join([sys.executable, '-I', script(hook), NAME])} $PPID || true # {MARKER} {hook}"
        hooks.setdefault(name, []).append({"hooks": [{"type": "command", "command": command}]})
    if not hooks and before.get("hooks") != {}:
        del settings["hooks"]
    text = json.dumps(settings, indent=2, ensure_ascii=False) + "\n"
    return ([] if settings == before else [Change(path, text, backup=True)]) + skill(config_folder(), wanted)


def registered() -> list[tuple[str, list[str]]]:
    """Each hook that the host will run, from its settings or our plugin, with the command line."""
    settings = _settings(config_folder() + "/settings.json")
    if settings.get("disableAllHooks"):
        raise Problem(f"disableAllHooks is set in {config_folder()}/settings.json. Remove it.")
    tables = [(settings, "")] + [(files.read_json(root + "/hooks/hooks.json"), root) for root in _plugins()]
    return [
        (entry["command"].split()[-1], ["env", f"CLAUDE_PLUGIN_ROOT={root}", "sh", "-c", entry["command"]])
        for source, root in tables
        for groups in source.get("hooks", {}).values()
        for group in groups
        for entry in group.get("hooks", [])
        if _is_ours(entry)
    ]


def is_packaged() -> bool:
    return bool(_plugins())


def _plugins() -> list[str]:
    enabled = table(_settings(config_folder() + "/settings.json"), "enabledPlugins")
    installed = table(files.read_json(config_folder() + "/plugins/installed_plugins.json"), "plugins")
    ours = [name for name in installed if name.startswith("subconscious@") and enabled.get(name)]
    markets = files.read_json(config_folder() + "/plugins/known_marketplaces.json")
    # A plugin from a local folder runs in that folder, not from its copy.
    local = {name: string(table(table(markets, name.partition("@")[2]), "source"), "path") for name in ours}
    return [local[name] or string(copy, "installPath") for name in ours for copy in blocks(installed[name])[:1]]


def _is_ours(entry: object) -> bool:
    from subconscious.hosts.registration import MARKER

    return isinstance(entry, dict) and f"|| true # {MARKER} " in string(entry, "command")


def _settings(path: str) -> Row:
    advice = "Nothing was changed. Fix it and run again."
    try:
        settings = json.loads(files.read_text(path).rstrip() or "{}")
    except FileNotFoundError:
        return {}
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}: {error.msg}"
        raise Problem(f"{path} is not valid JSON ({where}). {advice}") from None
    except UnicodeDecodeError as error:
        raise Problem(f"{path} is not UTF-8 (byte {error.start}). {advice}") from None
    if not isinstance(settings, dict) or not isinstance(settings.get("hooks", {}), dict):
        raise Problem(f'{path} must hold a JSON object, and so must its "hooks". {advice}')
    for name, groups in settings.get("hooks", {}).items():
        if not (
            isinstance(groups, list)
            and all(isinstance(group, dict) and isinstance(group.get("hooks", []), list) for group in groups)
        ):
            raise Problem(f'hooks.{name} in {path} must be a list of objects with a "hooks" list. {advice}')
    return settings
