"""The pi package and the Claude Code plugin, which build their own environment."""

import json
import os
import re
import shutil

import pytest
from support.checkout import copy_checkout, give_python, old_checkout, payload, pull, run
from support.home import wait_for

from real_hosts.lab import blocks
from real_hosts.story import FACT, PROBLEM, QUESTION, add_later_sessions, recalled
from subconscious import __version__

PLUGIN = "subconscious@fff-subconscious"


@pytest.fixture
def source(bare_lab):
    give_python(bare_lab.home)
    bare_lab.home.session(PROBLEM, FACT)
    return copy_checkout(bare_lab.home.path / "the source")


def git_url(lab, source):
    """A URL on our own loopback server, which git is told to read from the folder."""
    url = f"{lab.model.url}/someone/fff-subconscious.git"
    lab.run("git", "config", "--global", f"url.{source.as_uri()}.insteadOf", url)
    return url


def npm_pack(lab, source):
    archive = source / lab.run("npm", "pack", "--offline", "--silent", cwd=source).strip()
    lab.run("tar", "-xf", archive, "-C", lab.home.path)
    shutil.rmtree(source)
    return lab.home.path / "package"


def install(lab, host, source):
    if host == "pi":
        return lab.run("pi", "install", source)
    lab.run("claude", "plugin", "marketplace", "add", source)
    lab.run("claude", "plugin", "install", PLUGIN)


def wait_until_built(lab):
    assert lab.home.run("wait", "--timeout", "280")
    assert lab.logged("setup", "the environment is ready"), lab.home.log()


def host_check(lab, host):
    results = json.loads(lab.home.run("doctor", "--json", check=False).stdout)
    return next(result for result in results if result["name"].lower().startswith(host))


def test_the_plugin_and_the_marketplace_validate(bare_lab, source):
    for target in (source, source / ".claude-plugin/plugin.json"):
        assert "passed" in bare_lab.run("claude", "plugin", "validate", "--strict", target)


@pytest.mark.parametrize(("host", "route"), [("pi", git_url), ("pi", npm_pack), ("claude", git_url)])
def test_it_builds_itself_says_so_and_then_recalls(bare_lab, source, host, route):
    lab = bare_lab
    install(lab, host, route(lab, source))
    session = lab.session(host)
    sent = session.say(QUESTION)
    assert not blocks(sent)
    assert "Look up or store long-term memory" in sent
    assert "setting itself up" in session.told()
    wait_until_built(lab)
    assert recalled(session.say(QUESTION)) == 1
    assert ("subconscious is ready" in session.told()) == (host == "pi")  # `claude -p` leaves news for a person.
    session.close()
    assert "claim_event" in lab.run("subconscious", "search", "refund")
    lab.run("subconscious", "install", "--model", "none")
    assert host_check(lab, host)["state"] == "ok", "choosing a model must not register the hooks a second time"
    removal = lab.run("subconscious", "uninstall").rpartition("Remove it with: ")[2]
    lab.run("sh", "-c", removal)
    assert "not registered" in host_check(lab, host)["detail"]


def test_a_failed_or_interrupted_build_recovers(bare_lab, source):
    lab, wheels = bare_lab, bare_lab.home.env.pop("PIP_FIND_LINKS")
    lab.home.expect_failure("Installing the dependencies failed")
    install(lab, "pi", source)
    session = lab.session("pi")
    wait_for(lambda: lab.logged("setup", "failed"), 280)
    wait_for(lambda: not lab.workers())
    assert not blocks(session.say(QUESTION))
    assert "could not set itself up" in session.told()
    session.close()

    lab.home.env["PIP_FIND_LINKS"] = wheels
    lab.session("pi")
    wait_for(lambda: list(lab.home.data.glob("envs/**/site-packages/msgspec")), 280)
    lab.home.kill_all()
    assert not lab.logged("setup", "the environment is ready")

    session = lab.session("pi")
    assert not blocks(session.say(QUESTION))
    wait_until_built(lab)
    assert recalled(session.say("What did we find out last time about the refund webhook's two receipts?")) == 1


def test_the_documented_update_from_the_first_release(bare_lab, host):
    lab = bare_lab
    give_python(lab.home)
    session = lab.home.session(PROBLEM, FACT)
    add_later_sessions(lab.home)
    source = old_checkout(lab.home.path / "the source")
    install(lab, host, url := git_url(lab, source))
    lab.ask(host, "hello")
    wait_until_built(lab)
    session.transcript.unlink()
    pull(source)
    if host == "pi":
        lab.home.env.pop("PI_OFFLINE")
        lab.run("pi", "update", url)
        lab.home.env["PI_OFFLINE"] = "1"
    else:
        lab.run("claude", "plugin", "marketplace", "update", "fff-subconscious")
        lab.run("claude", "plugin", "update", PLUGIN)
    lab.ask(host, "hello")
    assert len(lab.logged("setup", "the environment is ready")) == 2
    assert recalled(lab.ask(host, QUESTION)) == 1
    assert __version__ in lab.run("subconscious", "--version")


def test_an_update_takes_over_the_command_and_other_hosts_and_drops_the_old_environment(bare_lab, source):
    lab, newer = bare_lab, copy_checkout(bare_lab.home.path / "newer")

    def start(copy):
        done = run(lab.home, "sh", copy / "hooks/run.sh", "start", "claude", input=payload(lab.home, "a"))
        wait_until_built(lab)
        return done.stdout

    start(source)
    lab.run("subconscious", "install")
    approved = (lab.home.path / ".codex/hooks.json").read_bytes()
    shutil.rmtree(source)
    start(newer)
    (venv,) = lab.home.data.glob("envs/**/venv")
    assert venv.parent.name == "newer" and (lab.home.path / ".codex/hooks.json").read_bytes() == approved
    assert "hooks ran" in host_check(lab, "codex")["detail"]
    assert "claim_event" in lab.run("subconscious", "search", "refund")

    os.utime(venv / "built-with", (0, 0))  # As if Python had had a patch release.
    assert "setting itself up" not in start(newer)
    assert (venv / "built-with").stat().st_mtime == (venv / "bin/python").stat().st_mtime


def test_installed_two_ways_in_two_versions_each_hook_acts_once(lab, source, model, host):
    for name in ("subconscious/__init__.py", "package.json", ".claude-plugin/plugin.json"):
        manifest = source / name
        manifest.write_text(re.sub(r'(version_*"? ?[=:] )"[^"]+"', r'\1"99.0.0"', manifest.read_text()))
    add_later_sessions(lab.home)
    install(lab, host, source)
    lab.ask(host, "hello")
    wait_until_built(lab)
    lab.home.run("remember", "--type", "preference", "Indent Makefiles with tabs.")
    lab.home.set(critic_delay_s=0, wait_ms=25_000)
    (lab.home.path / "subconscious.log").unlink()
    model.requests.clear()

    session = lab.session(host)
    sent = session.say(QUESTION, "The provider delivers each refund webhook 3 times.")
    wait_for(lambda: lab.logged("critic", "silent") and lab.logged("generate", "no note"))
    session.close()
    assert (recalled(sent), sent.count("Indent Makefiles")) == (1, 1)
    assert [len(model.calls(purpose)) for purpose in ("generate", "critic")] == [1, 1]
    for hook in ("start", "inject", "generate", "critic", "analyze"):
        assert len(lab.logged(hook, "another installation took this event")) == 1, lab.home.log()
    assert "duplicate hooks" in host_check(lab, host)["detail"]
