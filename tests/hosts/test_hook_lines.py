"""Our lines under the other programs that load Claude Code's settings."""

import json
import shlex
import sys

import pytest
from support.checkout import copy_checkout, payload, registered_commands, run, snapshot
from support.home import ROOT, SAMPLES
from support.kiosk import AGAIN, STALL

from subconscious import hosts
from subconscious.events import table
from subconscious.hosts import hook_lines
from subconscious.install import launch

CURSOR = json.dumps({"cursor_version": "1", "session_id": "c1", "prompt": "why does `touch ran` fail?"})
THEIRS = {"type": "command", "command": 'echo "mine" || true # another-tool inject'}


def command(hook):
    return shlex.join(launch.command(hook, "claude", "1", *launch.pins()))


def old_line(hook, command):
    return f"{command} || true # fff-subconscious {hook}"


def settings_with(form, command=command):
    """The bytes of a file with tabs, CRLF, other scripts and a hook of the user's."""
    hooks = {}
    for hook, event in table.of_host("claude"):
        entry = {"type": "command", "command": form(hook.name, command(hook.name))}
        hooks.setdefault(event, [{"hooks": [THEIRS]}]).append({"hooks": [entry]})
    return json.dumps({"name": "密", "hooks": hooks}, indent="\t", ensure_ascii=False).replace("\n", "\r\n").encode()


@pytest.fixture
def old_settings(home):
    (path := home.path / ".claude/settings.json").write_bytes(settings_with(old_line))
    return path


def as_cursor(home, line, text):
    return run(home, "sh", "-c", f"{line} <<'END'\n{text}\nEND", check=False)


def test_an_appended_payload_is_run_by_an_old_line_and_only_read_by_a_new_one(home):
    home.expect_failure("has no cwd")
    home.session(*STALL).stop()
    home.run("install")
    home.run("remember", "--before", "git push", "Run the linter first.")
    lines = registered_commands(home)
    plugin = json.loads((ROOT / "hooks/hooks.json").read_text())["hooks"]
    home.env["CLAUDE_PLUGIN_ROOT"] = str(stand_in := home.path / "a plugin")
    (stand_in / "hooks").mkdir(parents=True)
    (stand_in / "hooks/run.sh").write_text("cat; exit 2")
    for entry in (entry for groups in plugin.values() for group in groups for entry in group["hooks"]):
        done = as_cursor(home, entry["command"], CURSOR)
        assert (done.returncode, done.stdout) == (0, CURSOR + "\n")
    for line in {line for some in lines.values() for line in some}:
        done = as_cursor(home, line, CURSOR)
        assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert "keepalive_idle" in as_cursor(home, *lines["UserPromptSubmit"], payload(home, prompt=AGAIN)).stdout
    assert not (home.project() / "ran").exists()
    as_cursor(home, old_line("inject", "true"), CURSOR)
    assert (home.project() / "ran").exists()


@pytest.mark.parametrize("hook", table.HOOKS)
def test_every_hook_repairs_every_line_whatever_its_payload(home, old_settings, hook):
    home.expect_failure("the hook's input")
    for given in ("", "{", CURSOR):
        old_settings.write_bytes(settings_with(old_line))
        run(home, "sh", "-c", old_line(hook, command(hook)), input=given)
        assert old_settings.read_bytes() == settings_with(hook_lines.safe)


@pytest.mark.parametrize("config", ['mode = "off"', "mode = = ="])
def test_a_line_is_repaired_while_we_are_off_or_paused(home, old_settings, config):
    home.expect_failure("")
    (home.data / "config.toml").write_text(config)
    home.hook("inject", payload(home, prompt=AGAIN))
    assert old_settings.read_bytes() == settings_with(hook_lines.safe)


def test_a_line_is_repaired_by_an_environment_without_any_library(home, old_settings):
    home.expect_failure("")
    run(home, sys.executable, "-I", "-S", ROOT / "hooks/inject.py", "claude", "1", ROOT, input=payload(home))
    assert old_settings.read_bytes() == settings_with(hook_lines.safe)


def test_a_line_is_repaired_before_the_environment_is_built_and_none_is_built_for_another_program(home, old_settings):
    plugin = copy_checkout(home.path / "plugin")
    home.env["PATH"] = f"{sys.base_prefix}/bin:{home.env['PATH']}"
    done = run(home, "sh", plugin / "hooks/run.sh", "start", "claude", input=payload(home, cursor_version="1"))
    assert old_settings.read_bytes() == settings_with(hook_lines.safe)
    assert done.stdout == "" and "another program's" in home.log() and not (home.data / "envs").exists()


def test_a_repair_keeps_the_link_the_mode_and_every_other_byte(tmp_path, monkeypatch):
    def quoted(hook):
        return f"'/a \"b\\/密/python' -I {hook}.py claude $PPID"

    def file(form):
        return b"\xef\xbb\xbf" + settings_with(form, quoted).replace(b"mine", b"caf\xe9")

    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "~/moved")
    for name in (".claude", "moved"):
        (tmp_path / name).mkdir()
        (target := tmp_path / f"dotfile{name}").write_bytes(file(old_line))
        target.chmod(0o640)
        (tmp_path / name / "settings.json").symlink_to(target)
    hook_lines.repair()
    for name in (".claude", "moved"):
        link = tmp_path / name / "settings.json"
        assert (link.is_symlink(), link.stat().st_mode & 0o777) == (True, 0o640)
        assert link.read_bytes() == file(hook_lines.safe)


def test_settings_that_cannot_be_read_do_not_stop_the_hook(home):
    home.session(*STALL).stop()
    (home.path / ".claude/settings.json").mkdir()
    assert "keepalive_idle" in home.session().prompt(AGAIN)


def test_doctor_fails_on_an_old_line_and_install_replaces_it(home, old_settings):
    done = home.run("doctor", check=False)
    assert done.returncode == 1 and "Cursor" in done.stdout and old_settings.read_bytes() == settings_with(old_line)
    home.run("install")
    theirs, ours = registered_commands(home)["UserPromptSubmit"]
    assert theirs == THEIRS["command"] and "#" not in ours and "all 7 hooks ran" in home.run("doctor").stdout


@pytest.mark.parametrize("form", [old_line, hook_lines.safe])
def test_uninstall_removes_either_form(home, old_settings, form):
    old_settings.write_bytes(settings_with(form))
    home.run("uninstall")
    assert {line for lines in registered_commands(home).values() for line in lines} == {THEIRS["command"]}


def test_the_lines_that_codex_had_approved_stay_as_they_are(home, old_settings):
    (home.path / ".codex").mkdir()
    home.run("install")
    home.hook("inject", payload(home))
    (group,) = json.loads((home.path / ".codex/hooks.json").read_text())["hooks"]["UserPromptSubmit"]
    script = shlex.quote(f"{home.path}/.codex/subconscious/hook.sh")
    assert group["hooks"][0]["command"] == f"sh {script} inject $PPID || true # fff-subconscious inject"


@pytest.mark.parametrize(
    "fields",
    [
        {"transcript_path": "~/.claude/projects/app/a.jsonl", "cursor_version": None},
        {"transcript_path": "~/.cursor/projects/app/agent-transcripts/a.jsonl"},
        {"transcript_path": "~/.codex/sessions/2027/01/02/rollout-a.jsonl"},
        {"transcript_path": "~/.config/Code/User/workspaceStorage/1/transcripts/a.jsonl"},
        {"transcript_path": "~/.claude/projects/app/../../../.grok/sessions/a.jsonl"},
        {"transcript_path": "~/.claude/projects-old/app/a.jsonl"},
        {"transcript_path": "~/.claude/projects/\0/a.jsonl"},
        {"transcript_path": None},
        {},
    ],
)
def test_only_what_looks_like_claude_codes_payload_is_taken_for_it(tmp_path, monkeypatch, fields):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert hosts.is_foreign("claude", json.loads(json.dumps(fields).replace("~", str(tmp_path))))


def test_claude_codes_payloads_are_known_wherever_its_folder_is(tmp_path, monkeypatch):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    samples = [path.read_text() for path in (SAMPLES / "claude/hooks").iterdir()]
    samples.append(json.dumps({"transcript_path": "/home/dev/.claude/projects/app/a/subagents/agent-1.jsonl"}))
    for configured, reported in [("real", "real"), ("link/", "real"), ("real", "link"), ("new", "new")]:
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", f"{tmp_path}/{configured}")
        moved = [json.loads(text.replace("/home/dev/.claude", f"{tmp_path}/{reported}")) for text in samples]
        assert [hosts.is_foreign("claude", sample) for sample in moved] == [False] * len(samples)


@pytest.mark.parametrize("mode", ["every", "off"])
def test_another_programs_payload_gets_nothing_stores_nothing_and_goes_to_no_model(home, model, mode):
    home.session(*STALL)
    home.run("index")
    home.set(mode=mode)
    home.hook("generate", payload(home, cursor_version="1"))  # This caches the settings, and makes a lock file.
    home.settle()
    before = snapshot(home.data)
    codex = {"transcript_path": str(SAMPLES / "codex/transcript.jsonl"), "cwd": str(home.project("new"))}
    for hook in table.HOOKS:
        assert home.hook(hook, payload(home, "other", prompt=AGAIN, **codex)).stdout == ""
    home.settle()
    assert snapshot(home.data) == before and not model.requests
    assert home.log().count("another program's") == 1 + len(table.HOOKS)
