"""Storing, correcting and retiring memories with no model."""

from pathlib import Path

import pytest
from support.analysis import on_terminal, stored
from support.calls import talking
from support.home import wait_for


def test_a_memory_is_replaced_with_its_type_and_triggers_then_retired(home):
    home.run("remember", "--type", "decision", "--when", "*.gen.ts", "--when", "gh pr create", "Free from 65 euro.")
    [old] = home.json("memories")
    home.run("remember", "--replaces", old["id"][:7], "Free from 80 euro.")
    [new] = home.json("memories")
    assert (new["text"], new["type"], new["session_id"]) == ("Free from 80 euro.", "decision", None)
    assert new["when"] == old["when"] == ["*.gen.ts", "gh pr create"]
    assert new["id"] in home.run("remember", "--replaces", old["id"], "Free for all.", check=False).stderr
    assert "'nope'" in home.run("retire", new["id"], "nope", check=False).stderr and stored(home)
    home.run("retire", new["id"])
    assert not stored(home) and not home.search("free euro") and "80 euro" in Path(new["path"]).read_text()


def test_only_a_global_memory_replaces_a_global_one_and_none_another_projects(home):
    home.run("remember", "--global", "Use pnpm.")
    home.run("remember", "Use yarn.", cwd=home.project("other"))
    ids = {memory["text"]: memory["id"] for memory in home.json("memories", "--all-projects")}
    assert "--global" in home.run("remember", "--replaces", ids["Use pnpm."], "Use npm.", check=False).stderr
    assert "another project" in home.run("remember", "--replaces", ids["Use yarn."], "Use npm.", check=False).stderr
    assert stored(home, "--all-projects") == ["Use pnpm.", "Use yarn."]


def test_a_mistyped_type_gets_a_hint_and_saying_it_again_mends_it_or_adds_a_trigger(home):
    assert "--type preference" in home.run("remember", "--type", "prefrence", "Never use npm.").stderr
    assert not home.run("remember", "--type", "gotcha", "The VPN drops at noon.").stderr
    home.run("remember", "--type", "preference", "Never use npm.")
    home.run("remember", "--when", "DB_PASSWORD=hunter2hunter2x9 npm install", "Never use npm.")
    [rule] = home.json("memories", "npm")
    assert rule["type"] == "preference" and "npm install" in rule["when"][0] and not home.files_holding("hunter2")
    assert "--when" in home.run("remember", "--when", " ", "Something.", check=False).stderr


def test_it_names_what_it_may_contradict_and_on_a_terminal_replaces_it(home):
    home.run("remember", "--before", "yarn publish", "Use yarn here, never npm or pnpm.")
    assert "contradict" not in home.run("remember", "Never deploy on Fridays.").stdout
    old = home.json("memories", "yarn")[0]["id"]
    assert old in on_terminal(home, "y\n", "remember", "Use pnpm here, never yarn.").stdout
    [new] = home.json("memories", "yarn")
    assert (new["text"], new["before"]) == ("Use pnpm here, never yarn.", ["yarn publish"])
    assert new["id"] in home.run("remember", "Use bun here, never yarn or pnpm.").stdout
    assert len(home.json("memories", "yarn")) == 2


def test_triggers_are_read_as_written_or_named(home):
    assert "several commands" in home.run("remember", "--before", "a && b", "Ask.", check=False).stderr
    (path := home.data / "memories/rule.md").parent.mkdir(parents=True, exist_ok=True)
    path.write_text("---\nglobal: true\nwhen:\n  - Error: listen EADDRINUSE\n  - ^git\\s+push\n---\nAsk.")
    assert home.json("memories")[0]["when"][0] == "Error: listen EADDRINUSE"
    for command in ("memories", "index"):
        assert "rule.md: The trigger '^git" in home.run(command).stderr


def test_a_turn_can_be_retired_and_an_unknown_id_changes_nothing(home):
    home.session("Why does the quokka gateway reject payloads?", "It rejects walrus payloads over 4 MB.").stop()
    name = home.json("search", "quokka")[0]["id"]
    assert home.run("retire", name, "zzz", check=False).returncode == 1
    assert not (home.data / "forgotten/retired").exists()
    assert name in home.run("retire", name).stdout and list((home.data / "forgotten/retired").iterdir())


@pytest.mark.parametrize("command", [["retire"], ["remember", "Any tool will do.", "--replaces"]])
def test_a_waiting_flag_goes_with_the_rule_that_it_cites(home, model, command):
    home.set(critic_delay_s=0)
    home.run("remember", "--type", "preference", "Never use npm here, use pnpm.")
    flag = {"flag": True, "message": "Quokka.", "claim": "installed nanoid with npm", "evidence": "Never use npm here"}
    model.script("critic", flag)
    session = talking(home, "add an id library", "I installed nanoid with npm, version 5.")
    session.hook("critic")
    wait_for(lambda: "a flag waits" in home.log())
    home.run(*command, home.json("memories")[0]["id"])
    assert "Quokka" not in session.prompt("k")
