"""`doctor` finds what is broken, and the fix that it gives works."""

import json
import os
import shutil
import sys

import pytest
from real_hosts.story import FACT, PROBLEM
from support.checkout import run
from support.model import status


@pytest.fixture(autouse=True)
def installed(home):
    (home.path / ".pi/agent").mkdir(parents=True)
    home.session(PROBLEM, FACT)
    home.run("install")


def failures(home, *options):
    done = home.run("doctor", "--json", *options, check=False)
    found = {result["name"]: result["detail"] for result in json.loads(done.stdout) if result["state"] == "FAIL"}
    assert done.returncode == bool(found)
    return found


def edit(home, name, old, new):
    text = (home.path / name).read_text()
    assert old in text
    (home.path / name).write_text(text.replace(old, new))


def test_a_healthy_install_passes_and_the_samples_leave_no_session(home):
    assert home.run("doctor").stdout.count("all 7 hooks ran") == 2
    assert not home.files_holding("Is this hook working")
    assert not list(home.data.glob("state/sessions/*doctor*"))


@pytest.mark.parametrize(
    ("host", "name", "old", "new", "cause"),
    [
        ("Claude Code", ".claude/settings.json", "inject.py", "gone.py", "the inject hook does not run"),
        ("Claude Code", ".claude/settings.json", '"SessionEnd"', '"Notification"', "not registered: analyze"),
        ("pi", ".pi/agent/extensions/subconscious.ts", json.dumps(sys.executable), '"/gone"', "does not run"),
        ("pi", ".pi/agent/extensions/subconscious.ts", "agent_end", "turn_end", "from another version"),
    ],
    ids=["script", "event", "interpreter", "extension"],
)
def test_a_broken_hook_is_named_and_install_mends_it(home, host, name, old, new, cause):
    edit(home, name, old, new)
    found = failures(home)
    assert list(found) == [host]
    assert cause in found[host] and "subconscious install" in found[host]
    home.run("install")
    assert not failures(home)


def test_duplicates_are_found_and_install_removes_them(home):
    path = home.path / ".claude/settings.json"
    settings = json.loads(path.read_text())
    settings["hooks"]["UserPromptSubmit"] *= 2
    path.write_text(json.dumps(settings))
    assert "duplicate hooks (inject)" in failures(home)["Claude Code"]
    home.run("install")
    assert not failures(home)


@pytest.mark.parametrize(("text", "cause"), [('"disableAllHooks": true, ', "disableAllHooks"), (",", "line 2")])
def test_host_settings_that_stop_all_hooks_are_named(home, text, cause):
    edit(home, ".claude/settings.json", '"hooks": {', text + '"hooks": {')
    assert cause in failures(home)["Claude Code"]


def test_no_host_is_a_failure(home):
    for folder in (".claude", ".pi"):
        shutil.rmtree(home.path / folder)
    assert list(failures(home)) == ["hosts"]


def test_an_unread_transcript_makes_the_index_stale_unless_it_is_live(home):
    transcript = home.session("Where do the invoices go?", "Into the ledger bucket.").transcript
    assert not failures(home)
    os.utime(transcript, (0, 0))
    assert "1 transcript not read" in failures(home)["index"]
    home.run("index")
    assert not failures(home)


def test_a_damaged_index_is_found(home):
    (meta,) = home.cache.glob("index-*/**/meta.json")
    meta.write_text("{")
    assert "index --rebuild" in failures(home)["index"]
    home.run("index", "--rebuild")
    assert not failures(home)


def test_a_bad_setting_is_named_with_its_source(home):
    home.set(max_chars="many")
    assert "max_chars in FFF_SUBCONSCIOUS_MAX_CHARS" in failures(home)["settings"]


def test_an_open_data_folder_is_found_and_the_fix_works(home):
    home.data.chmod(0o755)
    run(home, "sh", "-c", failures(home)["permissions"].partition("Run: ")[2])
    assert not failures(home)


def test_fff_is_loaded_for_real(home):
    home.set(fff_python="/gone")
    assert "fff.python" in failures(home)["fff"]
    if not (python := os.environ.get("TEST_FFF_PYTHON")):
        pytest.skip("the real fff is not installed; tests/run.sh installs it")
    home.set(fff_python=python)
    assert "ok    fff: loads" in home.run("doctor").stdout


def test_only_model_makes_a_call_and_a_good_one_ends_a_pause(home, model):
    assert not failures(home) and not model.requests
    model.script("other", status(401))
    assert "401" in failures(home, "--model")["model call"]
    assert "paused" in failures(home)["budget"]
    assert not failures(home, "--model") and not failures(home)
    assert len(model.requests) == 2


def test_a_spent_budget_is_a_failure(home, model):
    home.run("doctor", "--model")
    home.set(model_daily_calls=1)
    assert "model.daily_calls" in failures(home)["budget"]


def test_model_without_a_model_says_how_to_choose_one(home):
    assert "install --model" in failures(home, "--model")["model call"]
