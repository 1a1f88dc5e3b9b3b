"""`install` and `uninstall`: what they add to the hosts' files, and that they take away exactly that."""

import json
import os
import subprocess
import sys
import threading
import tomllib

import pytest
from real_hosts.story import FACT, PROBLEM, QUESTION, add_later_sessions
from support.checkout import registered_commands, registered_prompt, run, snapshot
from support.home import ROOT, wait_for

from subconscious.install import edits
from subconscious.records import Problem

THEIRS = {
    "model": "opus",
    "env": {"GREETING": "héllo 世界"},
    "hooks": {
        "Stop": [{"matcher": "", "hooks": [{"type": "command", "command": "say fff-subconscious || true"}]}],
        "SessionEnd": [],
        "PreToolUse": [{"matcher": "Bash", "hooks": []}],
    },
}


@pytest.fixture
def settings(home):
    path = home.path / ".claude/settings.json"
    path.write_text(json.dumps(THEIRS, indent=4, ensure_ascii=False) + "\n")
    return path


def outside(home):
    """Every file but our data and logs."""
    return {name: data for name, data in snapshot(home.path).items() if not name.startswith((".subc", "subconscious"))}


def user_config(home):
    return tomllib.loads((home.data / "config.toml").read_text())


def test_install_keeps_other_settings_and_a_backup(home, settings):
    before = settings.read_bytes()
    settings.chmod(0o640)
    home.run("install")
    after = json.loads(settings.read_text())
    assert after | {"hooks": {}} == THEIRS | {"hooks": {}}
    assert after["hooks"]["Stop"][0] == THEIRS["hooks"]["Stop"][0]
    assert after["hooks"]["PreToolUse"][:-1] == THEIRS["hooks"]["PreToolUse"]
    counts = {event: len(commands) for event, commands in registered_commands(home).items()}
    once = [
        "SessionStart",
        "SubagentStart",
        "PreCompact",
        "UserPromptSubmit",
        "PreToolUse",
        "StopFailure",
        "PostToolUse",
        "PostToolUseFailure",
        "SessionEnd",
    ]
    assert counts == dict.fromkeys(once, 1) | {"Stop": 3}
    assert settings.read_text().startswith('{\n    "model": "opus",\n    "env": {\n        "GREETING": "héllo 世界"')
    assert settings.stat().st_mode & 0o777 == 0o640
    assert [path.read_bytes() for path in settings.parent.glob("*.bak")] == [before]


def test_install_again_changes_nothing_even_after_edits_to_our_entries(home, settings):
    (home.path / ".pi/agent").mkdir(parents=True)
    home.run("install")
    edited = json.loads(settings.read_text())
    edited["hooks"]["Stop"].reverse()
    edited["hooks"]["UserPromptSubmit"][0]["hooks"][0]["timeout"] = 5
    settings.write_text(json.dumps(edited))
    before = outside(home)
    assert "Would write" not in home.run("install", "--dry-run").stdout
    home.run("install")
    assert outside(home) == before


def test_install_replaces_another_copys_entries_and_keeps_the_first_backup(home, settings):
    before = settings.read_bytes()
    home.run("install")
    wanted = registered_commands(home)
    settings.write_text(settings.read_text().replace("/hooks/", "/elsewhere/"))
    home.run("install")
    assert registered_commands(home) == wanted
    assert [path.read_bytes() for path in settings.parent.glob("*.bak")] == [before]


@pytest.mark.parametrize(
    "text",
    [json.dumps(THEIRS), '\ufeff{\r\n\t"hooks": {},\r\n\t"half": "\\ud83d"\r\n}', ""],
    ids=["compact", "windows", "empty"],
)
def test_uninstall_gives_back_the_very_files_and_keeps_the_data(home, settings, text):
    settings.write_bytes(text.encode())
    (home.path / ".pi/agent").mkdir(parents=True)
    home.session(PROBLEM, FACT)
    before = outside(home)
    home.run("install")
    assert json.loads(settings.read_bytes()).get("half") == json.loads(text.encode() or "{}").get("half")
    home.run("uninstall")
    assert outside(home) == before
    assert home.files_holding("claim_event")
    assert not home.cache.exists()


def test_uninstall_keeps_what_the_user_changed_since(home, settings):
    home.run("install")
    edited, added = json.loads(settings.read_text()), {"type": "command", "command": "date"}
    edited["hooks"]["UserPromptSubmit"][0]["hooks"].append(added)
    settings.write_text(json.dumps(edited | {"model": "haiku"}))
    home.run("uninstall")
    after = json.loads(settings.read_text())
    assert after["model"] == "haiku"
    assert after["hooks"]["UserPromptSubmit"] == [{"hooks": [added]}]
    assert after["hooks"]["Stop"] == THEIRS["hooks"]["Stop"]
    assert "SessionStart" not in after["hooks"]


def test_a_symlinked_settings_file_is_written_through(home, settings):
    (real := home.path / "dotfiles/claude.json").parent.mkdir()
    settings.rename(real)
    settings.symlink_to("../dotfiles/claude.json")
    home.run("install")
    assert settings.is_symlink() and "inject.py" in real.read_text()
    home.run("uninstall")
    assert settings.is_symlink() and json.loads(real.read_text()) == THEIRS
    assert os.listdir(real.parent) == ["claude.json"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{\n  "model": "opus",\n  oops\n}', "line 3, column 3"),
        ('{"name": "é"}'.encode("utf-16"), "not UTF-8"),
        (b"[]", "must hold a JSON object"),
        (b'{"hooks": {"Stop": "date"}}', "hooks.Stop"),
    ],
)
def test_unreadable_settings_stop_everything_and_the_error_says_where(home, settings, data, cause):
    settings.write_bytes(data)
    (home.path / ".pi/agent").mkdir(parents=True)
    before = outside(home)
    for command in ("install", "uninstall"):
        done = home.run(command, check=False)
        assert done.returncode == 1
        assert str(settings) in done.stderr and cause in done.stderr
    assert outside(home) == before


def test_a_place_that_cannot_be_written_stops_everything(home, settings):
    (home.path / ".local").write_text("in the way")
    before = outside(home)
    assert ".local is a file" in home.run("install", check=False).stderr
    assert outside(home) == before


def test_a_read_only_file_is_refused(settings, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: path != os.path.realpath(settings))  # Root may write anything.
    with pytest.raises(Problem, match=r"settings\.json is read-only"):
        edits.check(edits.Change(str(settings), "{}"))


def test_other_peoples_files_with_our_names_stay(home):
    names = (".local/bin/subconscious", ".claude/skills/subconscious/SKILL.md", ".pi/agent/extensions/subconscious.ts")
    *theirs, extension = paths = [home.path / name for name in names]
    for path in paths:
        path.parent.mkdir(parents=True)
        path.write_text("theirs")
    assert "is another extension" in home.run("install", check=False).stderr
    extension.unlink()
    said = home.run("install").stdout
    home.run("uninstall")
    for path in theirs:
        assert f"Left {path} alone" in said
        assert path.read_text() == "theirs"


def test_an_install_that_hooks_could_not_import_is_refused(home):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home.path / "bare"], check=True)
    home.env["PYTHONPATH"] = os.pathsep.join([str(ROOT), *sys.path])
    done = run(home, home.path / "bare/bin/python", "-m", "subconscious", "install", check=False)
    assert "sees neither PYTHONPATH" in done.stderr
    assert not (home.path / ".claude/settings.json").exists()


def test_a_dry_run_names_the_changes_and_makes_none(home, settings):
    before = snapshot(home.path)
    assert f"Would write {settings}" in home.run("install", "--dry-run", "--model", "claude").stdout
    assert snapshot(home.path) == before
    home.run("install")
    before = snapshot(home.path)
    assert "Would remove" in home.run("uninstall", "--dry-run", "--purge").stdout
    assert snapshot(home.path) == before


def test_hosts_are_found_by_folder_or_command_and_their_folders_can_move(home):
    (home.path / ".claude").rmdir()
    assert "None of Claude Code, pi and Codex was found" in home.run("install").stdout
    assert not (home.path / ".claude").exists()
    (command := home.path / ".local/bin/pi").touch(0o755)
    (home.path / "work claude").mkdir()
    home.env["PATH"] += f":{command.parent}"
    home.env |= {"CLAUDE_CONFIG_DIR": "~/work claude", "PI_CODING_AGENT_DIR": str(home.path / "agent")}
    home.run("install")
    assert (home.path / "agent/extensions/subconscious.ts").exists()
    assert "inject.py" in (home.path / "work claude/settings.json").read_text()


def test_install_indexes_lists_projects_and_shows_where_they_left_off(home):
    home.session(PROBLEM, FACT)
    add_later_sessions(home)
    home.session(QUESTION, "Done.", date="2026-07-01")
    said = home.run("install").stdout
    assert "Found 1 project" in said and str(home.project()) in said
    assert "Where you left off" in said
    assert "claim_event" in registered_prompt(home, QUESTION)
    assert "claim_event" in run(home, home.path / ".local/bin/subconscious", "search", "refund").stdout


def test_install_works_with_mode_off_and_reads_nothing(home):
    home.session(PROBLEM, "The answer is zanzibar.")
    home.set(mode="off")
    home.run("install")
    assert registered_commands(home)
    assert not home.files_holding("zanzibar")


def test_our_cache_dir_comes_and_goes_but_the_users_stays(home):
    home.run("config", "min_chars", "20")
    home.run("install", "--cache-dir", home.path / "ours")
    assert user_config(home) == {"min_chars": 20, "cache_dir": str(home.path / "ours")}
    home.run("uninstall")
    assert user_config(home) == {"min_chars": 20}
    assert not (home.path / "ours").exists()
    home.run("config", "cache_dir", "~/mine")
    home.run("install", "--cache-dir", home.path / "ours")
    home.run("uninstall")
    assert user_config(home)["cache_dir"] == "~/mine"


def test_a_key_in_the_environment_is_offered_but_not_used(home):
    home.env["DEEPSEEK_API_KEY"] = key = "made-up" + "-key"
    said = home.run("install").stdout
    assert "api.deepseek.com would get" in said and "nothing leaves this machine" in said
    assert "api.deepseek.com will get" in home.run("install", "--model", "deepseek").stdout
    assert user_config(home) == {"model": {"provider": "deepseek"}}
    assert not home.files_holding(key)


def test_another_url_does_not_inherit_the_last_ones_key(home):
    (home.data / "config.toml").write_text('[model]\nbase_url = "http://127.0.0.1:1/v1"\napi_key_env = "OLD_KEY"\n')
    home.run("install", "--model", "http://localhost:2/v1")
    assert user_config(home) == {"model": {"provider": "openai", "base_url": "http://localhost:2/v1"}}


@pytest.mark.parametrize("choice", ["gpt", "openai", "http://"])
def test_a_bad_model_choice_changes_nothing(home, choice):
    before = outside(home)
    assert "URL" in home.run("install", "--model", choice, check=False).stderr
    assert outside(home) == before


def test_purge_asks_first_and_then_removes_all_our_data(home, settings):
    home.session(PROBLEM, FACT)
    before = outside(home)
    home.run("install")
    home.run("remember", "Tabs win.")
    home.run("report")
    assert "Add --yes" in home.run("uninstall", "--purge", check=False).stderr
    assert registered_commands(home)["SessionStart"] and home.files_holding("Tabs win.")
    home.run("uninstall", "--purge", "--yes")
    assert snapshot(home.path) == before
    assert "No data is left" in home.run("uninstall").stdout
    assert not home.data.exists()


def test_purge_leaves_and_names_what_is_not_ours(home):
    (home.data / "diary.txt").write_text("mine")
    home.run("remember", "Tabs win.")
    assert "diary.txt" in home.run("uninstall", "--purge", "--yes").stdout
    assert os.listdir(home.data) == ["diary.txt"]


def test_no_worker_writes_data_back_after_a_purge(home, model):
    purging = threading.Event()
    model.script("analyze", lambda request: purging.wait(60) and {"summary": "Refunds.", "memories": []})
    waiting, ending = home.session(), home.session()
    for session in (waiting, ending):
        session.start()
        session.add(PROBLEM, FACT)
    waiting.hook("critic")
    ending.hook("analyze", reason="other")
    wait_for(lambda: model.calls("analyze"))
    command = [sys.executable, "-I", "-m", "subconscious", "uninstall", "--purge", "--yes"]
    with subprocess.Popen(command, env=home.env, stdout=subprocess.PIPE, text=True) as purge:
        assert any("Waiting for background work" in line for line in purge.stdout)
        purging.set()
        purge.communicate()
    wait_for(lambda: not home.processes())
    assert purge.returncode == 0
    assert not home.data.exists() and not home.log()
