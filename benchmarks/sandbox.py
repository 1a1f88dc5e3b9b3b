"""A throwaway home in which the installed product is driven the way Claude Code drives it."""

import json
import os
import re
import subprocess
import tempfile
import uuid
from pathlib import Path


def session_id(project, name):
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"{project}/{name}"))


def transcript_rows(identifier, cwd, date, turns):
    """Yield Claude Code rows for turns of the form {role, text, tool?: {name, input, output}}."""
    parent = None
    for number, turn in enumerate(turns):
        messages = []
        if tool := turn.get("tool"):
            call, field = f"toolu_{number:04}", "command" if tool["name"] == "Bash" else "file_path"
            use = {"type": "tool_use", "id": call, "name": tool["name"], "input": {field: tool["input"]}}
            result = {"type": "tool_result", "tool_use_id": call, "content": tool["output"]}
            messages += [("assistant", [use]), ("user", [result])]
        text = turn["text"]
        messages.append((turn["role"], text if turn["role"] == "user" else [{"type": "text", "text": text}]))
        for part, (role, content) in enumerate(messages):
            row = session_id(identifier, f"{number}.{part}")
            clock = f"{number // 3600 % 24:02}:{number // 60 % 60:02}:{number % 60:02}.{part:03}"
            yield {
                "parentUuid": parent,
                "isSidechain": False,
                "type": role,
                "message": {"role": role, "content": content},
                "uuid": row,
                "timestamp": f"{date}T{clock}Z",
                "userType": "external",
                "entrypoint": "cli",
                "cwd": str(cwd),
                "sessionId": identifier,
            }
            parent = row


def _matches(matcher, fields):
    subject = fields.get("tool_name") or fields.get("source") or fields.get("agent_type")
    return matcher in (None, "", "*") or not subject or re.fullmatch(matcher, subject)


class Sandbox:
    """`command` is the path of the product's `subconscious` executable. No model is configured."""

    def __init__(self, command):
        self.command = os.path.abspath(command)
        self._folder = tempfile.TemporaryDirectory(prefix="subconscious eval ", ignore_cleanup_errors=True)
        self.home = Path(self._folder.name).resolve()
        self.notes, self.hooks_file = self.home / "notes", self.home / ".claude/settings.json"
        for folder in (self.notes, self.home / ".claude/projects", self.home / ".subconscious"):
            folder.mkdir(parents=True)
        (self.home / ".subconscious/config.toml").write_text('[fff]\ncanon_roots = ["~/notes"]\n')
        self.env = {
            "HOME": str(self.home),
            "PATH": "/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "FFF_SUBCONSCIOUS_LOG_DIR": str(self.home),
        }

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._folder.cleanup()

    def project(self, name):
        path = self.home / "code" / name
        (path / ".git").mkdir(parents=True, exist_ok=True)
        return path

    def write_session(self, project, name, date, turns):
        """Write a transcript, unless there are no turns yet; return the hook payload's common fields."""
        cwd, identifier = self.project(project), session_id(project, name)
        path = self.home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(cwd)) / f"{identifier}.jsonl"
        path.parent.mkdir(exist_ok=True)
        if turns:
            rows = transcript_rows(identifier, cwd, date, turns)
            lines = (json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in rows)
            path.write_text("".join(lines), encoding="utf-8")
        return {"session_id": identifier, "transcript_path": str(path), "cwd": str(cwd)}

    def cli(self, *args, project=None, check=True):
        done = subprocess.run(
            [self.command, *args],
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            cwd=self.project(project) if project else self.home,
        )
        if check and done.returncode:
            raise SystemExit(f"subconscious {args[0]} exited {done.returncode}: {done.stderr[-300:]}")
        return done.stdout

    def hook(self, event, session, **fields):
        """Run every command registered for the event; return what the model would get.

        The user would see `shown`, and `held` tells of a held call.
        """
        settings = json.loads(self.hooks_file.read_text())
        payload, context, self.shown, self.held = (
            json.dumps({**session, "hook_event_name": event, **fields}),
            "",
            "",
            False,
        )
        groups = [group for group in settings["hooks"].get(event, []) if _matches(group.get("matcher"), fields)]
        for entry in (entry for group in groups for entry in group["hooks"]):
            done = subprocess.run(
                entry["command"],
                shell=True,
                input=payload,
                capture_output=True,
                encoding="utf-8",
                cwd=session["cwd"],
                env={**self.env, "CLAUDE_PROJECT_DIR": session["cwd"]},
                timeout=30,
                check=True,
            )
            answer = json.loads(done.stdout.strip() or "{}")
            output = answer.get("hookSpecificOutput", {})
            context += (
                output.get("additionalContext", "")
                + output.get("permissionDecisionReason", "")
                + answer.get("reason", "")
            )
            self.held = self.held or output.get("permissionDecision") == "deny"
            self.shown += answer.get("systemMessage", "")
        return context
