"""Drivers for the real Claude Code and pi, which share a throwaway home and a mock model."""

import contextlib
import json
import os
import queue
import re
import shlex
import shutil
import subprocess
import tempfile
import threading
import time

import psutil
import pytest
from support.home import wait_for

from real_hosts.agent_model import AgentModel, request_text

HOSTS = ("claude", "pi")
_KEY = "made-up-key-for-the-mock-server"
_CLAUDE = ["claude", "--permission-mode", "manual"]


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))


def shell_call(host, command):
    """Makes the mock model run `command`, when it is part of a prompt."""
    return f"[[{'Bash' if host == 'claude' else 'bash'} {json.dumps({'command': command})}]]"


class Session:
    """A host that speaks JSON lines on its standard streams."""

    def __init__(self, lab, command):
        self.lab, self.events, self._queue = lab, [], queue.Queue()
        self._errors = lab.home.path / "host-errors.log"
        with self._errors.open("a") as errors:
            streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors}
            self.process = subprocess.Popen(command, cwd=lab.project, env=lab.home.env, encoding="utf-8", **streams)
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        for line in self.process.stdout:
            self.events.append(json.loads(line))
            self._queue.put(self.events[-1])
        self._queue.put(None)

    def send(self, record, until):
        self.process.stdin.write(json.dumps(record) + "\n")
        self.process.stdin.flush()
        while event := self._queue.get(timeout=120):
            if event.get("type") == until:
                return event
        raise AssertionError(f"the host exited: {self._errors.read_text()}")

    def say(self, text, reply=None):
        """Returns the text of the turn's last request to the model."""
        before = len(self.lab.model.turns)
        self.lab.model.replies += [reply] if reply else []
        self.prompt(text)
        assert len(self.lab.model.turns) > before, "the prompt never reached the model"
        return self.lab.sent()

    def close(self):
        self.process.stdin.close()
        assert self.process.wait(120) == 0, self._errors.read_text()
        self.lab.home.settle()


class ClaudeSession(Session):
    def prompt(self, text):
        self.send({"type": "user", "message": {"role": "user", "content": text}}, until="result")

    def compact(self):
        self.prompt("/compact")

    def told(self):
        """What the user was shown."""
        return "\n".join(event.get("output", "") for event in self.events if event.get("subtype") == "hook_response")


class PiSession(Session):
    def prompt(self, text):
        self.send({"type": "prompt", "message": text}, until="agent_settled")

    def command(self, type):
        answer = self.send({"type": type}, until="response")
        assert answer["success"], answer
        return answer.get("data")

    def compact(self):
        self.command("compact")

    def told(self):
        return "\n".join(event["message"] for event in self.events if event.get("method") == "notify")


class Terminal:
    """A host's interactive screen, inside a private tmux server."""

    def __init__(self, lab, command):
        self._folder = tempfile.TemporaryDirectory()  # A socket's path must be short.
        self._env = lab.home.env
        self._tmux("new-session", "-d", "-x", "200", "-y", "70", "-c", lab.project, "exec " + shlex.join(command))

    def _tmux(self, *arguments):
        command = ["tmux", "-u", "-S", f"{self._folder.name}/socket", *arguments]
        return subprocess.run(command, env=self._env, capture_output=True, encoding="utf-8", timeout=60).stdout

    def screen(self):
        return self._tmux("capture-pane", "-p")

    def expect(self, text):
        try:
            wait_for(lambda: text in self.screen())
        except AssertionError:
            raise AssertionError(f"{text!r} is not on the screen:\n{self.screen()}") from None

    def expect_dialog(self, text):
        """Claude Code and Codex ignore what is typed in a dialog's first moments, even if they show it."""
        self.expect(text)
        time.sleep(1)

    def type(self, text):
        self._tmux("send-keys", "-l", text)
        self.expect(text)  # Enter would otherwise count as part of a paste.
        self._tmux("send-keys", "Enter")

    def press(self, *keys):
        """One at a time, each once the screen has answered the last."""
        for key in keys:
            before = self.screen()
            self._tmux("send-keys", key)
            wait_for(lambda before=before: self.screen() != before)

    def editor(self):
        """The line in Claude Code's editor, which stands between two rules. None while a dialog hides it."""
        found = re.findall(r"─\n❯\s?(.*)\n─", self.screen())
        return found[-1].strip() if found else None

    def erase(self, text):
        """Empty the editor, once it shows this text. A key that comes while a dialog closes is lost, so repeat it."""
        wait_for(lambda: self.editor() == text)

        def is_empty():
            self._tmux("send-keys", "C-u")
            return self.editor() not in (None, text)

        wait_for(is_empty)

    def choose(self, option):
        """Move down a numbered menu to this option."""
        number = int(re.findall(rf"(\d)\. {option}", self.screen())[-1])
        for step in range(2, number + 1):
            self.press("Down")
            self.expect(f"❯ {step}.")

    def close(self):
        self._tmux("kill-server")
        self._folder.cleanup()


class Lab:
    def __init__(self, home, programs):
        self.home, self.project, self.model, self._terminals = home, home.project(), AgentModel(), []
        (home.path / "tmp").mkdir()
        others = [os.path.dirname(path) for path in map(shutil.which, ("npm", "tmux", "git")) if path]
        home.env |= {
            "PATH": os.pathsep.join([str(home.path / ".local/bin"), programs, home.env["PATH"], *others]),
            "SHELL": "/bin/bash",
            "TMPDIR": str(home.path / "tmp"),
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": _KEY,
        }
        quiet = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY")
        home.env |= dict.fromkeys((*quiet, "DISABLE_ERROR_REPORTING", "PI_OFFLINE", "PI_SKIP_VERSION_CHECK"), "1")
        provider = {"baseUrl": self.model.url + "/v1", "api": "openai-completions", "apiKey": _KEY}
        write_json(home.path / ".pi/agent/models.json", {"providers": {"mock": provider | {"models": [{"id": "m"}]}}})
        chosen = {"defaultProvider": "mock", "defaultModel": "m", "compaction": {"keepRecentTokens": 10}}
        write_json(home.path / ".pi/agent/settings.json", chosen)

    def run(self, *command, cwd=None):
        options = {"capture_output": True, "encoding": "utf-8", "timeout": 300, "input": ""}
        done = subprocess.run(command, cwd=cwd or self.project, env=self.home.env, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def session(self, host, *options):
        if host == "pi":
            return PiSession(self, ["pi", "--mode", "rpc", *options])
        streams = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
        return ClaudeSession(self, [*_CLAUDE, "-p", *streams, "--include-hook-events", *options])

    def ask(self, host, prompt, reply=None):
        """A whole session of one prompt."""
        session = self.session(host)
        sent = session.say(prompt, reply)
        session.close()
        return sent

    def terminal(self, host):
        if not shutil.which("tmux"):
            pytest.skip("tmux is not installed")
        first_run = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [_KEY[-20:]]}}
        first_run["projects"] = {str(self.project): {"hasTrustDialogAccepted": True}}
        write_json(self.home.path / ".claude.json", first_run)
        started = len(self.logged("start"))
        self._terminals.append(terminal := Terminal(self, _CLAUDE if host == "claude" else ["pi"]))
        wait_for(lambda: len(self.logged("start")) > started)
        terminal.expect("❯" if host == "claude" else "%/")  # Its prompt, or its footer.
        return terminal

    def screens(self):
        return "\n".join(terminal.screen() for terminal in self._terminals)

    def sent(self, index=-1):
        return request_text(self.model.turns[index])

    def logged(self, actor, text=""):
        """This hook's lines in our log that hold `text`."""
        return [line for line in self.home.log().splitlines() if line.split()[2] == actor and text in line]

    def workers(self):
        """The command lines of our processes that are still alive."""
        lines = []
        for pid in self.home.processes():
            with contextlib.suppress(psutil.Error):
                lines.append(psutil.Process(pid).cmdline())
        return [" ".join(words) for words in lines if "-I" in words]

    def close(self):
        for terminal in self._terminals:
            terminal.close()
        self.model.close()


def blocks(sent):
    """The text of each of our blocks in a request."""
    return re.findall(r"<fff_subconscious>(.*?)</fff_subconscious>", sent, re.S)
