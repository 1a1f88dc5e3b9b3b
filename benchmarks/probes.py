"""Labelled histories, indexed by the product in this process, and each prompt as it stood at its time.

Real histories label some of their own prompts. Written projects come with separate prompts to try.
"""

import json
import os
import re
import uuid
from dataclasses import dataclass, field
from pathlib import Path

from sandbox import session_id, transcript_rows

from subconscious import refresh, settings
from subconscious.index.reader import Reader
from subconscious.recall.context import Context
from subconscious.records import Turn
from subconscious.store import projects, scope
from subconscious.text import wrappers

REFUSED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected. "
    "To tell you how to proceed, the user said:\n"
)


@dataclass
class Probe:
    """`label` is recall (then it has `want`), quiet, or empty for a prompt that nobody labelled."""

    prompt: str
    history: list
    label: str = ""
    want: list = field(default_factory=list)
    stale: list = field(default_factory=list)
    session: str = ""
    time: str = ""
    compacted: str = ""
    branch: str = ""

    @property
    def is_plan(self):
        """The host sends an approved plan as a prompt, and the hook lets it pass."""
        return self.prompt.startswith("Implement the following plan:")


def holds(text, phrases):
    def flat(words):
        return " ".join(re.sub(r"[*`]", "", words).casefold().split())

    return any(flat(phrase) in flat(text) for phrase in phrases)


def read(folder):
    return [json.loads(path.read_text(encoding="utf-8")) for path in sorted(Path(folder).glob("*.json"))]


class History:
    """One project, in the home `home`. Projects that share a home share their notes, as they would for a user."""

    def __init__(self, data, home, group, *, memories=False, noise=()):
        self.data, self.home, self.group, self.name = data, home, group, data["project"]
        self.is_real, self.cwd = "failures" in data, home / "code" / self.name
        self.briefings, self.reader = {}, None
        if not self.cwd.exists():
            (self.cwd / ".git").mkdir(parents=True)
            self._write(memories, noise)

    def enter(self):
        """Move this process into the home, and the first time, bring its index up to date."""
        os.environ.clear()
        os.environ.update(HOME=str(self.home), FFF_SUBCONSCIOUS_LOG_DIR=str(self.home))
        os.environ["FFF_SUBCONSCIOUS_FFF_CANON_ROOTS"] = '["~/notes"]'
        if self.reader:
            return
        self.settings, self.project = settings.load(), projects.identify(str(self.cwd))
        refresh.run(self.settings)
        self.reader = Reader(self.settings, scope.Scope(self.settings, self.project))

    def context(self, probe):
        """Also turns the reader back to the probe's time."""
        self.reader.rewind(probe.time)
        context = Context(probe.session)
        context.since = probe.compacted
        return context

    def probes(self):
        if self.is_real:
            return [probe for session in self.data["sessions"][1:] for probe in self._own_prompts(session)]
        return [
            Probe(
                case["prompt"], _messages(case.get("history", [])), label, case.get("want", []), case.get("stale", [])
            )
            for label in ("recall", "quiet")
            for case in self.data[label]
        ]

    def _own_prompts(self, session):
        labels = {
            case["turn"]: (label, case)
            for label in ("quiet", "recall")
            for case in self.data[label]
            if case["session"] == session["id"]
        }
        memories, compacted = {memory["id"]: memory["text"][:250] for memory in self.data["memories"]}, ""
        for number, turn in enumerate(session["turns"]):
            compacted = turn["at"] if turn.get("compacted") else compacted
            if turn["role"] == "user":
                label, case = labels.get(number, ("", {}))
                want = case.get("want", []) + [memories[name] for name in case.get("memories", [])]
                prompt = wrappers.strip(turn["text"].replace("{root}", str(self.cwd)))
                history = _messages(session["turns"][:number])
                name = session_id(self.name, session["id"])
                yield Probe(prompt, history, label, want, [], name, turn["at"], compacted, turn["branch"])

    def _write(self, memories, noise):
        folder = self.home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(self.cwd))
        folder.mkdir(parents=True)
        (self.home / "notes").mkdir(exist_ok=True)
        for session in [*self.data["sessions"], *noise]:
            name = session_id(self.name, session["id"])
            if self.is_real:
                rows = _real_rows(name, session["turns"])
            else:
                rows = transcript_rows(name, self.cwd, session["date"], session["turns"])
            text = "".join(json.dumps(row) + "\n" for row in rows)
            (folder / f"{name}.jsonl").write_text(text.replace("{root}", str(self.cwd)))
        for note in self.data.get("notes", []):
            (path := self.home / "notes" / self.name / note["path"]).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(note["text"], encoding="utf-8")
        for memory in self.data["memories"] if memories else ():
            self._write_memory(memory)

    def _write_memory(self, memory):
        """Dated at its session's end."""
        session = next(session for session in self.data["sessions"] if session["id"] == memory["session"])
        fields = {key: memory.get(key, []) for key in ("id", "type", "cues", "when")}
        fields |= {"project": str(self.cwd), "date": max(turn["at"] for turn in session["turns"])}
        front = "".join(f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in fields.items())
        (folder := self.home / ".subconscious/memories" / self.name).mkdir(parents=True, exist_ok=True)
        text = f"---\n{front}---\n{memory['text']}\n\nWhy: {memory.get('why', '')}\n"
        (folder / f"{memory['id']}.md").write_text(text, encoding="utf-8")


def _messages(turns):
    return [Turn("", turn.get("at", ""), turn["role"], turn["text"]) for turn in turns if turn["text"]][-2:]


def _real_rows(session, turns):
    parent = None
    for number, turn in enumerate(turns):
        for part, (kind, content, more) in enumerate(_real_messages(turn, f"toolu_{number}")):
            name = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{session}/{number}/{part}"))
            row = {"parentUuid": parent, "type": kind, "uuid": name, "timestamp": turn["at"], "cwd": "{root}"}
            row |= {"sessionId": session, "entrypoint": "cli", "gitBranch": turn["branch"]}
            yield row | {"message": {"role": kind, "content": content}, **more}
            parent = name


def _real_messages(turn, call):
    def tool(call, name, given, output, failed, **more):
        yield "assistant", [{"type": "tool_use", "id": call, "name": name, "input": given}], {}
        yield "user", [{"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}], more

    if used := turn.get("tool"):
        given = {"command" if used["name"] == "Bash" else "file_path": used["input"]}
        output = REFUSED + used["rejected"] if "rejected" in used else used["output"]
        yield from tool(call, used["name"], given, output, "rejected" in used or used.get("failed", False))
    if turn["text"]:
        yield turn["role"], turn["text"] if turn["role"] == "user" else [{"type": "text", "text": turn["text"]}], {}
    for number, said in enumerate(turn.get("dialogs", [])):
        if "refused" in said:
            yield from tool(f"{call}_{number}", said["refused"], {}, REFUSED + said["text"], True)
        else:
            asked = {"questions": [{"question": said["question"]}]}
            result = asked | {"answers": {said["question"]: said["text"]}}
            yield from tool(f"{call}_{number}", "AskUserQuestion", asked, "Answered.", False, toolUseResult=result)
