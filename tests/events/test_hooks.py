"""Rules that hold for every hook, and the logs."""

import fcntl
import json
import os
import subprocess
import sys

import pytest
from support.checkout import payload
from support.home import ROOT, wait_for
from support.kiosk import AGAIN, STALL

from subconscious import log
from subconscious.events.table import HOOKS

BAD_INPUT = {
    "empty": ("", "input is empty"),
    "malformed": ('{"session_id": ', "not a JSON object"),
    "a list": ("[1]", "not a JSON object"),
    "no session": ('{"cwd": "/", "session_id": 7}', "has no session_id"),
    "not UTF-8": ("\udcff\udcfe", "not a JSON object"),
    "too large": (" " * 17_000_000, "over 16 MB"),
}


@pytest.mark.parametrize("hook", HOOKS)
@pytest.mark.parametrize("kind", BAD_INPUT)
def test_bad_input_is_logged_with_its_cause_and_lets_the_prompt_through(home, hook, kind):
    text, cause = BAD_INPUT[kind]
    home.expect_failure(cause)
    assert home.hook(hook, text).stdout == ""
    wait_for(lambda: cause in home.log())


def test_a_10_mb_prompt_is_let_through_as_pasted_text(home):
    home.session(*STALL).stop()
    session = home.session()
    assert session.prompt(f"{AGAIN}\n" + "x" * 10_000_000) == "" and "failed" not in home.log()
    assert "keepalive_idle" in home.session().prompt(AGAIN)


def test_a_host_that_never_closes_stdin_is_not_waited_for(home):
    command = [sys.executable, "-I", ROOT / "hooks/inject.py", "claude"]
    home.expect_failure("input is empty")
    with subprocess.Popen(command, env=home.env, stdin=subprocess.PIPE) as process:
        assert process.wait(60) == 0


def test_a_held_index_lock_does_not_hold_the_prompt(home):
    home.expect_failure("gave up after")
    home.session(*STALL).stop()
    with (next(home.cache.glob("index-*/*/search")) / ".tantivy-meta.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert home.session().prompt(AGAIN) == ""
    assert "gave up after" in home.log() and "rebuilding" not in home.log()


def test_a_module_in_the_project_is_never_imported(home):
    for name in ("json", "tantivy", "subconscious"):
        (home.project() / f"{name}.py").write_text(f"open({str(home.path / 'imported')!r}, 'w')")
    session = home.session(*STALL)
    session.start(), session.stop(), session.end()
    assert home.session().prompt(AGAIN) and not (home.path / "imported").exists()


@pytest.mark.parametrize("with_model", [False, True])
def test_the_prompt_path_stays_light(home, with_model):
    if with_model:
        home.set(model_base_url="http://127.0.0.1:9/v1", model_daily_calls=0)
    home.session(*STALL)
    session = home.session()
    session.start()
    name = session.id if with_model else "one with no records yet"
    given = payload(home, name, prompt=AGAIN)

    def imported(*arguments):
        command = [sys.executable, "-I", "-X", "importtime", *arguments]
        done = subprocess.run(command, env=home.env, input=given, capture_output=True, text=True)
        return {line.split("|")[-1].strip() for line in done.stderr.splitlines()}

    modules = imported(ROOT / "hooks/inject.py") - imported("-c", "pass")
    heavy = {"openai", "typer", "filelock", "fff", "tomllib", "logging", "dataclasses", "pathlib", "typing", "hashlib"}
    assert "tantivy" in modules and not modules & (heavy | {"subprocess", "yaml", "contextlib"})
    assert not modules & {"json", "re", "enum", "functools"}


def test_the_prompts_text_is_neither_stored_nor_logged(home):
    home.session(*STALL).stop()
    home.set(debug=1)
    done = home.hook("inject", payload(home, prompt=AGAIN + " xylophone"))
    assert done.stderr.startswith("[fff-sub] inject: injected") and "xylophon" not in done.stderr
    assert home.files_holding("xylophon") == []


def test_a_path_in_a_session_id_stays_inside_our_folder(home):
    home.hook("inject", payload(home, "../../../out", prompt=AGAIN))
    home.settle()
    assert [path.name[:12] for path in home.path.rglob("*out*")] == ["_________out"]


def test_each_hook_logs_one_readable_line_and_files_are_private(home):
    session = home.session(*STALL)
    session.stop()
    before = home.log()
    session.prompt("something else entirely")
    (line,) = home.log().removeprefix(before).splitlines()
    assert line.split()[2:5] == ["inject", session.id[:8], "silent:"]
    assert json.loads((home.path / "subconscious-diag.log").read_text().splitlines()[-1])["outcome"] == "silent"
    ours = [*home.path.glob("*.log"), *(home.data / "state").rglob("*"), *(home.data / "archive").rglob("*")]
    assert {oct(path.stat().st_mode & 0o777) for path in ours} == {"0o600", "0o700"}


@pytest.mark.parametrize("plant", [os.symlink, os.link, lambda _, path: os.mkfifo(path)])
def test_a_planted_log_file_is_left_alone(home, plant):
    (victim := home.path / "victim").write_text("mine")
    plant(victim, home.path / "subconscious.log")
    home.session().prompt("hi")
    assert victim.read_text() == "mine"
    assert "shorter than min_chars" in (home.data / "state/subconscious.log").read_text()


def test_another_users_log_file_is_left_alone(home, monkeypatch):
    from subconscious import settings

    monkeypatch.setenv("FFF_SUBCONSCIOUS_LOG_DIR", str(home.path))
    (home.path / "subconscious.log").write_text("theirs")
    log.configure(settings.load())
    monkeypatch.setattr(os, "getuid", lambda: home.path.stat().st_uid + 1)
    log.write("inject", "ours")
    assert home.log() == "theirs"


def test_logs_are_bounded_and_keep_the_latest_lines(home):
    for name in log.NAMES:
        (home.path / name).write_text("old line\n" * (log.LIMIT // 9))
    home.session().prompt("hi")
    assert all((home.path / name).stat().st_size < log.LIMIT * 0.6 for name in log.NAMES)
    assert "min_chars" in home.log()


def test_a_prompt_has_a_memory_that_was_edited_by_hand_read_again(home):
    home.run("remember", "The staging database is wiped every Sunday.")
    (memory,) = home.data.glob("memories/*.md")
    session = home.session()
    session.prompt("now tidy the footer of the page")
    home.settle()
    before = home.log().count(" index ")
    session.prompt("and the header of the page too")
    home.settle()
    assert home.log().count(" index ") == before
    memory.write_text(memory.read_text().replace("---\n", "---\nbefore: [make reset]\n", 1))
    session.prompt("then make the margins narrower")
    home.settle()
    assert (home.data / "state/holds").exists()
