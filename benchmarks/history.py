"""Generated sessions shaped like real ones: about 5% prose, the rest tool output, from the standard library's text."""

import random
import re
import sysconfig
from pathlib import Path


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
        self.code = "".join(path.read_text(encoding="utf-8", errors="replace") for path in files)
        self.sentences = re.findall(r"[A-Z][a-z]+(?: [\w(),'-]+){5,}\.?", self.code)

    def prose(self, count):
        name = f"{self.random.choice(['load', 'sync', 'parse'])}_{self.random.getrandbits(20):x}"
        return " ".join(self.random.choices(self.sentences, k=count)) + f" See {name}()."

    def turns(self, exchanges):
        turns = []
        for _ in range(exchanges):
            start = self.random.randrange(len(self.code) - 12_000)
            output = self.code[start : start + 12_000]
            tool = {"name": self.random.choice(["Read", "Bash"]), "input": "src/module.py", "output": output}
            turns += [
                {"role": "user", "text": self.prose(2)},
                {"role": "assistant", "text": self.prose(9), "tool": tool},
            ]
        return turns

    def fill(self, box, megabytes):
        """One project holds everything, which is the worst case for scoping. Returns the transcripts' paths."""
        paths, size = [], 0
        while size < megabytes * 1e6:
            date = f"2026-{self.random.randint(1, 12):02}-{self.random.randint(1, 28):02}"
            session = box.write_session("big", f"s{len(paths)}", date, self.turns(self.random.randint(5, 120)))
            paths.append(Path(session["transcript_path"]))
            size += paths[-1].stat().st_size
        return paths

    def scatter(self, box, sessions):
        """Many small sessions, a hundred to a project. The project `big` is the first."""
        for number in range(sessions):
            project = f"p{number // 100}" if number >= 100 else "big"
            turns = [{**turn, "tool": None} for turn in self.turns(2)]
            box.write_session(project, f"s{number}", f"2026-{number % 12 + 1:02}-{number % 28 + 1:02}", turns)

    def remember(self, box, memories):
        """Write memories of the project `big`. Every second one has triggers, and every fifth is a preference."""
        for number in range(memories):
            when = f'when: ["tool{number} build", "src/mod{number}.py"]' if number % 2 else "when: []"
            self._write_memory(box, f"fact{number}", "learning" if number % 5 else "preference", when)

    def add_holds(self, box, holds):
        """Write rules that hold `git zap0`, `git zap1` and so on."""
        for number in range(holds):
            self._write_memory(box, f"hold{number}", "preference", f'before: ["git zap{number}"]')

    def _write_memory(self, box, name, kind, triggers):
        (folder := box.home / ".subconscious/memories").mkdir(exist_ok=True)
        front = f"project: {box.project('big')}\ntype: {kind}\n{triggers}"
        (folder / f"{name}.md").write_text(f"---\n{front}\n---\n{self.prose(2)}\n\nWhy: {self.prose(1)}\n")
