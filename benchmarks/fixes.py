#!/usr/bin/env python3
"""Play labelled histories through the code that learns fixes and fires triggers, in process. See docs/benchmarks.md."""

import argparse
import json
import random
import re
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

from subconscious.capture import digest
from subconscious.fixes import lookup, preparing
from subconscious.index.passage import Passage
from subconscious.recall import block
from subconscious.records import Turn, clip
from subconscious.shell import failures
from subconscious.store import archive
from subconscious.triggers import firing, matching
from subconscious.triggers.matching import Request

ROOT = "/home/dev/my side projects/app"  # Folders with spaces are the harder case.
TRAP_CHARS = 700  # the briefing's share for traps


def archived(session, number, turn):
    """The turns that capture keeps of one recorded turn."""
    kept, tool = [], turn.get("tool")
    if tool and tool["name"] != "Bash":
        kept.append(("file", f"{tool['name']} {tool['input']}"))
    elif tool and "rejected" not in tool:
        lines = failures.error_lines(tool["output"], tool.get("failed", False)) or ["failed"] * tool.get("failed", 0)
        kept.append(("ran", clip(tool["input"], digest.ACTION_CHARS)))
        kept.append(("error", "\n".join(clip(line, digest.ACTION_CHARS) for line in lines)))
    kept.append((turn["role"], turn["text"]))
    kept += [("user", said["text"]) for said in turn.get("dialogs", [])]
    return [Turn(archive.make_id(f"{session}{number}{role}"), turn["at"], role, text) for role, text in kept if text]


class Player:
    """One project. `given` has, for each session, (turn number, kind, text)."""

    def __init__(self, project, folder, with_memories):
        self.project, self.folder, self.with_memories = project, folder, with_memories
        self.turns, self.shown, self.given = defaultdict(list), defaultdict(set), defaultdict(list)
        self.memories, self.unlearnt, self.compacted = {}, set(), {}

    def play(self):
        sessions = {session["id"]: session["turns"] for session in self.project["sessions"]}
        order = [
            (max(t["at"] for t in turns[: n + 1]), name, n)
            for name, turns in sessions.items()
            for n in range(len(turns))
        ]
        for _, name, number in sorted(order):
            turn = sessions[name][number]
            if not number or turn["role"] == "user" or turn.get("compacted"):
                self.learn()
            if not number or turn.get("compacted"):
                self.start(name, number, turn)
            self.act(name, number, turn)
            self.turns[name] += archived(name, number, turn)
            self.unlearnt.add(name)
            if self.with_memories and number == len(sessions[name]) - 1:
                self.merge(name, turn["at"])
        return self.given

    def learn(self):
        changed = [
            (name, archive.Header(name, "claude", [], [], ROOT, ROOT), self.turns[name]) for name in self.unlearnt
        ]
        preparing.learn(self.folder, changed)
        self.unlearnt.clear()

    def start(self, name, number, turn):
        self.shown[name], self.compacted[name], room = set(), turn["at"], TRAP_CHARS
        for trap in lookup.traps(self.folder):
            if (room := room - len(trap.text)) >= 0:
                self.given[name].append((number, "briefing", trap.text))

    def act(self, name, number, turn):
        if tool := turn.get("tool"):
            command = tool["input"] if tool["name"] == "Bash" else ""
            result = lookup.Result(command, tool.get("output", ""), tool.get("failed", False))
            action = matching.Action(
                command, [] if command else [matching.edited(tool["name"], tool["input"], ROOT)], result.lines
            )
            fix = lookup.look_up([self.folder], result, lambda e: e.session != name or e.time < self.compacted[name])
            news = [(fix.ids, fix.label, fix.text)] if fix and self.shown[name].isdisjoint(fix.ids) else []
            found = firing.fired([self.folder], action.weight, action.words)
            self.tell(name, number, "tool", news + self.triggered(name, found))
        if turn["role"] == "user":
            self.tell(
                name,
                number,
                "prompt",
                self.triggered(name, firing.fired([self.folder], Request(turn["text"]).weight)),
            )

    def triggered(self, name, found):
        news = firing.news(found, self.shown[name], [self.folder], ROOT)
        items = [self.memories[memory] for memory in news[: firing.MOST_AT_ONCE]]
        return [([item.id], block.label(item), item.text) for item in items]

    def tell(self, name, number, kind, news):
        out = block.Block(9000, brief=kind == "tool")
        for ids, label, text in news:
            out.add(label, text)
            self.shown[name].update(ids)
        if news:
            self.given[name].append((number, kind, out.text()))

    def merge(self, name, time):
        for memory in (memory for memory in self.project["memories"] if memory["session"] == name):
            self.memories[memory["id"]] = Passage(memory["id"], "memory", time, who=memory["type"], text=memory["text"])
            retired = dict.fromkeys(memory.get("supersedes", []))
            triggered = firing.Triggered(memory["id"], memory["type"], memory.get("when", []))
            firing.save(self.folder, {memory["id"]: triggered, **retired})


def flat(text):
    return " ".join(re.sub(r"[*`]", "", text).casefold().split())


def marks(project, given):
    """Yields (figure, value, label)."""
    turns = {session["id"]: session["turns"] for session in project["sessions"]}
    memories = {memory["id"]: memory["text"][:250] for memory in project["memories"]}

    def got(session, first, last, kinds=("briefing", "prompt", "tool")):
        return "".join(text for number, kind, text in given[session] if first <= number <= last and kind in kinds)

    def had(label, last):
        played = turns[label["session"]][: label["turn"] + 1]
        start = max((number for number, turn in enumerate(played) if turn.get("compacted")), default=0)
        wanted = label["want"] + [memories[name] for name in label["memories"]]
        return any(flat(phrase) in flat(got(label["session"], start, last)) for phrase in wanted)

    for label in project["failures"]:
        yield "fix", had(label, label["turn"]), label
    for label in project["quiet_failures"]:
        yield "fix_silent", not got(label["session"], label["turn"], label["turn"], ["tool"]), label
    for label in project["quiet"]:
        yield "prompt_silent", not got(label["session"], label["turn"], label["turn"] + 1, ["prompt", "tool"]), None
    for label in project["recall"]:
        later = [n for n, turn in enumerate(turns[label["session"]]) if n > label["turn"] and turn["role"] == "user"]
        yield "hit", had(label, later[0] - 1 if later else 10**9), None
    for session, played in list(turns.items())[1:]:
        yield "session_chars", len(got(session, 0, 10**9, ["prompt", "tool"])), None
        for number, turn in enumerate(played):
            if "tool" in turn and not turn["tool"].get("failed"):
                yield "tool_spoke", bool(got(session, number, number, ["tool"])), None


def played(project, with_memories):
    with tempfile.TemporaryDirectory() as folder:
        return Player(project, folder, with_memories).play()


def figures(all_marks):
    values = defaultdict(list)
    for figure, value, _ in all_marks:
        values[figure].append(value)
    return {figure: round(statistics.fmean(found), 3) for figure, found in sorted(values.items())}


def read(folder):
    texts = (path.read_text(encoding="utf-8") for path in sorted(Path(folder).glob("*.json")))
    return [json.loads(text.replace("{root}", ROOT)) for text in texts]


def describe(project, session, number, given):
    tool = next(one for one in project["sessions"] if one["id"] == session)["turns"][number].get("tool", {})
    errors = failures.error_lines(tool.get("output", ""), tool.get("failed", False))
    notes = [
        line for n, kind, text in given[session] if n == number for line in text.split("\n") if line.startswith("- ")
    ]
    where = f"{project['project']}:{session}:{number}"
    return f"{where} {clip(tool.get('input', ''), 70)} => {clip(str(errors), 160)}\n    {notes}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="a folder of project files with labelled failures")
    parser.add_argument("--memories", action="store_true", help="add the written memories after each session")
    parser.add_argument("--verbose", action="store_true", help="print each label that was missed")
    parser.add_argument("--sample", type=int, default=0, help="print this many of the delivered fixes, at random")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    everything, delivered = [], []
    for project in read(args.folder):
        given = played(project, args.memories)
        found = list(marks(project, given))
        everything += found
        print(project["project"], json.dumps(figures(found)))
        for figure, value, label in found:
            if args.verbose and label and not value:
                print("NOT", figure, describe(project, label["session"], label["turn"], given), label.get("want", ""))
        delivered += [(project, name, n, given) for name in given for n, _, text in given[name] if "- [fix," in text]
    for one in random.Random(args.seed).sample(delivered, min(args.sample, len(delivered))):
        print(describe(*one))
    print("all", json.dumps(figures(everything) | {"fixes_delivered": len(delivered)}))


if __name__ == "__main__":
    main()
