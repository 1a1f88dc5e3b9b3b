"""A throwaway home in which the product is driven as users and hosts drive it."""

import contextlib
import fcntl
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import psutil
from sandbox import transcript_rows

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = ROOT / "tests/samples"
_FAILURE = re.compile(r"\S+ \S+ (?!command )\S+ +\S+ +failed: ")


def wait_for(condition, timeout=60):
    end = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < end, f"still false after {timeout} s"
        time.sleep(0.05)
    return value


def talk(*texts):
    """Turns that alternate between the user and the agent. A dict is a turn as it stands."""
    roles = ("user", "assistant")
    return [text if isinstance(text, dict) else {"role": roles[n % 2], "text": text} for n, text in enumerate(texts)]


class Session:
    """A Claude Code session: its transcript, and its hooks."""

    def __init__(self, home, id, cwd, date):
        self.home, self.id, self.cwd, self.date, self.turns = home, id, cwd, date, []
        self.transcript = home.path / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(cwd)) / f"{id}.jsonl"
        self.shown = ""

    def add(self, *texts):
        """Append to the transcript, starting with the user."""
        done = len(list(transcript_rows(self.id, self.cwd, self.date, self.turns)))
        self.turns += talk(*texts)
        rows = list(transcript_rows(self.id, self.cwd, self.date, self.turns))[done:]
        self.transcript.parent.mkdir(parents=True, exist_ok=True)
        with self.transcript.open("a", encoding="utf-8") as file:
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        return self

    def hook(self, name, **fields):
        """Returns what the agent gets. What the user sees is left in `shown`."""
        payload = {"session_id": self.id, "transcript_path": str(self.transcript), "cwd": str(self.cwd), **fields}
        answer = json.loads(self.home.hook(name, json.dumps(payload), cwd=self.cwd).stdout or "{}")
        self.shown = answer.get("systemMessage", "")
        return answer.get("hookSpecificOutput", {}).get("additionalContext", "")

    def prompt(self, text):
        return self.hook("inject", prompt=text)

    def start(self, source="startup"):
        context = self.hook("start", source=source)
        self.home.settle()
        return context

    def stop(self):
        """Only the generate hook; the critic is `hook("critic")`."""
        self.hook("generate")
        self.home.settle()

    def end(self):
        self.hook("analyze", reason="other")
        self.home.settle()


class Home:
    def __init__(self, path):
        self.path, self.data = path, path / ".subconscious"
        self.cache = self.data / "cache"
        self.env = {"HOME": str(path), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
        self.set(log_dir=str(path))
        self._sessions = 0
        self._expected = []
        (path / ".claude").mkdir(parents=True)

    def set(self, **settings):
        """Through the environment: critic_delay_s=0 sets critic.delay_s."""
        for key, value in settings.items():
            self.env[f"FFF_SUBCONSCIOUS_{key.upper()}"] = value if isinstance(value, str) else json.dumps(value)

    def project(self, name="app", origin=None):
        folder = self.path / "code" / name
        (folder / ".git").mkdir(parents=True, exist_ok=True)
        if origin:
            (folder / ".git/config").write_text(f'[remote "origin"]\n\turl = {origin}\n')
        return folder

    def session(self, *texts, cwd=None, id=None, date="2026-06-01"):
        self._sessions += 1
        session = Session(self, id or f"{self._sessions:08}-session", cwd or self.project(), date)
        return session.add(*texts) if texts else session

    def run(self, *arguments, cwd=None, input="", check=True):
        """`subconscious ARGUMENTS`, in the project `app` unless `cwd` is given."""
        done = self._python("-m", "subconscious", *map(str, arguments), cwd=cwd, input=input)
        assert not check or done.returncode == 0, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def json(self, command, *arguments, cwd=None):
        return json.loads(self.run(command, "--json", *arguments, cwd=cwd).stdout)

    def search(self, query, *options, cwd=None):
        """The text of each hit."""
        return [hit["text"] for hit in self.json("search", *options, "--", query, cwd=cwd)]

    def hook(self, name, stdin, host="claude", cwd=None):
        done = self._python(str(ROOT / "hooks" / f"{name}.py"), host, cwd=cwd, input=stdin)
        assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
        return done

    def settle(self):
        """Wait for background workers, but not for a critic's delay."""
        busy = Path(self.env.get("FFF_SUBCONSCIOUS_HOME", self.data)) / "state/locks/busy"

        def is_idle():
            with contextlib.suppress(BlockingIOError), busy.open() as file:
                return not fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)

        wait_for(lambda: not busy.exists() or is_idle(), timeout=180)

    def expect_failure(self, cause):
        """Hooks and workers exit 0 whatever happens, so any other failure in the log fails the test."""
        self._expected.append(cause)

    def unexpected_failures(self):
        """A command's own error is not one: it shows in the exit status."""
        logs = [
            path for path in (self.path / "subconscious.log", self.data / "state/subconscious.log") if path.is_file()
        ]
        lines = [line for path in logs for line in path.read_text().splitlines() if _FAILURE.match(line)]
        return [line for line in lines if not any(cause in line for cause in self._expected)]

    def log(self):
        path = self.path / "subconscious.log"
        return path.read_text() if path.exists() else ""

    def files_holding(self, text):
        """Our files that hold this text. The index is compressed, so search it as well."""
        ours = [*self.data.rglob("*"), *self.path.glob("subconscious*.log")]
        return [path for path in ours if path.is_file() and text.lower().encode() in path.read_bytes().lower()]

    def processes(self):
        """Ids of the processes that run with this home. One that forks or starts a program is hidden for a moment."""
        for pause in (0, 0.03, 0.1):
            time.sleep(pause)
            if found := self._visible_processes():
                break
        return found

    def _visible_processes(self):
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get("HOME") == str(self.path) and process.pid != os.getpid():
                    found.append(process.pid)
        return found

    def kill_all(self):
        for pid in self._visible_processes():
            try:
                os.kill(pid, 9)
            except ProcessLookupError:
                continue

    def _python(self, *arguments, cwd, input):
        command, folder = [sys.executable, "-I", *arguments], cwd or self.project()
        options = {"capture_output": True, "encoding": "utf-8", "errors": "surrogateescape", "timeout": 300}
        return subprocess.run(command, env=self.env, cwd=folder, input=input, **options)
