"""What `install` offers and asks on a real terminal, and that it asks and sends nothing without one."""

import os
import pty
import select
import signal
import subprocess
import sys
import threading
import time
import tomllib

import pytest
from support.asking import refusal
from support.home import wait_for
from support.model import ModelServer

from subconscious.cli import choose_model

SAID = ("We will write every export as Parquet from now on, because CSV loses the types of the columns.", "Agreed.")
MEMORY = {"type": "decision", "text": "Exports are written as Parquet.", "quote": "write every export as Parquet"}
QUIET = {"generate": {"enabled": False}, "critic": {"enabled": False}}


class Screen:
    """`subconscious install` with a terminal of its own."""

    def __init__(self, home):
        self._keyboard, terminal = pty.openpty()
        self.text, self._answered = "", 0
        self.process = subprocess.Popen(
            [sys.executable, "-I", "-m", "subconscious", "install"], env=home.env | {"TERM": "xterm", "COLUMNS": "200"},
            cwd=home.path, stdin=terminal, stdout=terminal, stderr=terminal,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job ignores it.
        )  # fmt: skip
        self._terminal = terminal

    def _read(self):
        while select.select([self._keyboard], [], [], 0)[0]:
            self.text += os.read(self._keyboard, 65536).decode(errors="replace")
        return self.text[self._answered :]

    def expect(self, text):
        wait_for(lambda: text in self._read() or self.process.poll() is not None)
        assert text in self._read(), self.text

    def answer(self, question, answer):
        self.expect(question)
        self._answered = len(self.text)
        os.write(self._keyboard, f"{answer}\n".encode())

    def finish(self):
        wait_for(lambda: (self._read(), self.process.poll())[1] is not None)
        self._read()
        os.close(self._keyboard)
        os.close(self._terminal)
        assert self.process.returncode == 0, self.text
        return self.text


def saved(home):
    return tomllib.loads((home.data / "config.toml").read_text())


def put_on_path(home, *commands):
    (folder := home.path / "bin").mkdir()
    for command in commands:
        (folder / command).write_text("#!/bin/sh\nexit 1\n")
        (folder / command).chmod(0o700)
    home.env["PATH"] = f"{folder}:{home.env['PATH']}"


def today():
    return time.strftime("%Y-%m-%d", time.gmtime())


@pytest.mark.parametrize(
    ("answers", "chosen"),
    [
        (["1", ""], {"model": {"provider": "claude"}, **QUIET}),
        (["2", "2", ""], {"model": {"provider": "pi"}, "critic": {"edits": False, "send_back": False}}),
        (["3", "2", "y"], {"model": {"provider": "deepseek"}, "critic": {"edits": True, "send_back": True}}),
    ],
)
def test_the_login_comes_first_and_each_level_says_what_it_costs(home, answers, chosen):
    put_on_path(home, "claude", "pi")
    (home.path / ".pi/agent").mkdir(parents=True)
    (home.path / ".pi/agent/settings.json").write_text('{"defaultProvider": "acme", "defaultModel": "big"}')
    home.env["DEEPSEEK_API_KEY"] = "made-up"
    screen = Screen(home)
    screen.answer("Which model?", "9")
    for question, answer in zip(("Which model?", "For what?", "Switch on?"), answers, strict=False):
        screen.answer(question, answer)
    text = screen.finish()
    assert "1  Your Claude Code login" in text and "2  Your pi login (acme/big)" in text
    assert "3  api.deepseek.com" in text and "number from 1 to 4" in text
    assert text.count("tokens on a day") == 3 and text.count("It gets") == 2
    assert "Hits from earlier sessions" in text
    assert saved(home) == chosen


def test_enter_chooses_no_model_and_the_question_does_not_come_back(home):
    put_on_path(home, "claude")
    screen = Screen(home)
    screen.answer("Which model?", "")
    screen.finish()
    assert saved(home) == {"model": {"provider": "none"}}
    assert "Which model?" not in Screen(home).finish()


@pytest.mark.parametrize(
    ("before", "answer", "after"),
    [
        ("", "1", {"edits": True, "send_back": False}),
        ("", "2", {"edits": False, "send_back": True}),
        ("critic.edits = false", "y", {"edits": False, "send_back": True}),
        ("critic.edits = true", "", {"edits": True, "send_back": False}),
    ],
)
def test_someone_who_has_a_model_is_asked_about_the_critic_once(home, before, answer, after):
    put_on_path(home, "claude")
    home.data.mkdir(exist_ok=True)
    (home.data / "config.toml").write_text(f'model.provider = "claude"\n{before}\n')
    assert "Switch on?" not in home.run("install", input="y\n").stdout
    screen = Screen(home)
    screen.answer("Switch on?", answer)
    screen.finish()
    assert saved(home)["critic"] == after
    assert "Switch on?" not in Screen(home).finish()


def test_each_level_fits_the_default_budget(home):
    [budget] = home.json("config", "model.daily_tokens")
    assert choose_model.MEMORIES.daily_tokens < choose_model.EVERYTHING.daily_tokens <= budget["value"] * 2 // 3


def test_from_a_local_server_to_memories_in_one_sitting(home):
    server = ModelServer()
    server.always("analyze", {"summary": "Exports.", "memories": [MEMORY]})
    home.env["OLLAMA_HOST"] = server.url.removeprefix("http://").removesuffix("/v1")
    home.session(*SAID, date=today())
    home.session(*SAID, "And the quokka report?", "Later.", cwd=home.project("other"), date=today())
    home.session(*SAID, "And the wombat report?", "Later.", date="2020-01-01")
    screen = Screen(home)
    screen.answer("Which model?", "1")
    screen.answer("The model's name", "small")
    screen.answer("For what?", "1")
    screen.expect("Send them?")
    assert "In all 2 calls" in screen.text and not server.requests
    screen.answer("Send them?", "2")
    screen.answer("Review them now?", "")
    screen.expect(MEMORY["text"])
    screen.answer("Enter", "")
    screen.answer("Keep future memories", "")
    text = screen.finish()
    server.close()
    assert "Analysing" in text and "100%" in text
    [request] = server.requests
    assert request.body["model"] == "small" and "quokka" not in request.text and "wombat" not in request.text
    assert [memory["text"] for memory in home.json("memories")] == [MEMORY["text"]]


def test_nothing_is_sent_unasked_and_a_refusal_is_shown(home, model):
    home.session(*SAID, date=today())
    home.set(critic_enabled=0)
    assert "Send them?" not in home.run("install").stdout
    screen = Screen(home)
    screen.answer("Send them?", "")
    assert "Nothing was sent" in screen.finish() and not model.requests
    model.always("analyze", refusal("Retired on Monday."))
    screen = Screen(home)
    screen.answer("Send them?", "y")
    assert "Retired on Monday." in screen.finish()


def test_ctrl_c_leaves_the_analysis_running(home, model):
    release = threading.Event()
    home.set(critic_enabled=0)
    model.always("analyze", lambda request: release.wait(60) and {"summary": "Exports.", "memories": [MEMORY]})
    home.session(*SAID, date=today())
    screen = Screen(home)
    screen.answer("Send them?", "y")
    screen.expect("Analysing")
    screen.process.send_signal(signal.SIGINT)
    assert "goes on in the background" in screen.finish()
    release.set()
    home.settle()
    assert [job["status"] for job in home.json("list")] == ["ready"]


@pytest.mark.parametrize(
    ("variables", "offered"),
    [
        ({}, []),
        ({"OLLAMA_HOST": "0.0.0.0"}, [("http://localhost:11434/v1", "")]),
        ({"OLLAMA_HOST": ":8000"}, [("http://localhost:8000/v1", "")]),
        ({"OLLAMA_HOST": "https://box.test"}, [("https://box.test/v1", "")]),
        ({"OLLAMA_HOST": "box:port"}, []),
        ({"OPENAI_API_KEY": "k"}, [("https://api.openai.com/v1", "OPENAI_API_KEY")]),
        ({"OPENAI_API_KEY": "k", "OPENAI_BASE_URL": "http://box.test/v1"}, [("http://box.test/v1", "OPENAI_API_KEY")]),
    ],
)
def test_offers_come_from_what_is_set(monkeypatch, tmp_path, variables, offered):
    monkeypatch.setattr("os.environ", {"HOME": str(tmp_path), "PATH": str(tmp_path), **variables})
    assert [(offer.choice, offer.key_variable) for offer in choose_model.found()] == offered


def test_ollamas_models_are_read_from_its_folder(monkeypatch, tmp_path):
    monkeypatch.setattr("os.environ", {"HOME": str(tmp_path), "PATH": str(tmp_path)})
    for name in ("qwen3/8b", "nomic-embed-text/latest"):
        (path := tmp_path / ".ollama/models/manifests/registry.ollama.ai/library" / name).parent.mkdir(parents=True)
        path.touch()
    assert [offer.names for offer in choose_model.found()] == [("qwen3:8b",)]
