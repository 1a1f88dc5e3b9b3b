"""A hold, a flag in mid-turn and a reply that is sent back, through the real hosts."""

import json
import sys

from support.checkout import run
from support.home import wait_for
from support.transcripts import archived

from real_hosts.codex import shell
from real_hosts.lab import blocks, shell_call

RULE = "Count the walruses before every shipment."
SHIP = "sh ship.sh"
SLIP = "I installed nanoid with npm."
FLAG = {"flag": True, "message": "Heron: that was npm.", "claim": "nanoid with npm", "evidence": "Never use npm here"}


def with_hold(lab):
    """Returns the file to which each run of the held command adds a line."""
    (lab.project / "ship.sh").write_text("echo shipped >> runs")
    lab.home.run("remember", "--before", "ship.sh", RULE)
    lab.home.set(briefing_chars=0, min_chars=1000, mode="first")  # Only the hold can bring the rule.
    return lab.project / "runs"


def with_critic(lab, model, **settings):
    lab.home.run("remember", "--type", "preference", "Never use npm here, use pnpm.")
    lab.home.set(generate_enabled=False, wait_ms=25_000, **settings)
    model.script("critic", FLAG)


def history(lab):
    lab.home.run("index")
    return "\n".join(archived(lab.home.data))


def assert_only_the_runs_are_history(lab, runs):
    kept = history(lab)
    assert kept.count(f"ran: {SHIP}") == runs, kept
    assert not any(word in kept for word in ("walrus", "refused:", "error:", "held once")), kept


def test_a_command_is_held_once_a_turn_and_the_retry_runs(lab, host):
    runs = with_hold(lab)
    session = lab.session(host, *(["--allowedTools", "Bash"] if host == "claude" else []))
    session.say("Go. " + shell_call(host, SHIP))
    assert RULE in blocks(lab.sent())[0] and "run the same command again" in lab.sent() and not runs.exists()
    session.say("Once more. " + shell_call(host, SHIP) * 3)
    session.close()
    assert lab.sent().count(RULE) == 2 and runs.read_text() == "shipped\n" * 2
    assert_only_the_runs_are_history(lab, 2)


def test_codex_holds_a_command_once_and_the_retry_runs(codex):
    runs = with_hold(codex.lab)
    sent = codex.ask("Go.", shell(SHIP), shell(SHIP), "Shipped.")
    assert RULE in codex.requests[-2] and sent.count(RULE) == 1 and runs.read_text() == "shipped\n"
    assert_only_the_runs_are_history(codex.lab, 1)


def test_a_hold_approves_nothing(lab):
    runs = with_hold(lab)
    lab.ask("claude", "Go. " + shell_call("claude", SHIP) * 2)
    assert lab.sent().count(RULE) == 1 and not runs.exists()


def test_a_subagent_is_held_apart_from_its_parent(lab):
    with_hold(lab)
    escaped = shell_call("claude", SHIP).replace("[", "\0").replace("]", "\1")
    task = json.dumps({"description": "Ship", "prompt": f"Ship it. {escaped}", "subagent_type": "general-purpose"})
    task = task.replace(r"\u0000", r"\u005b").replace(r"\u0001", r"\u005d")  # Only the subagent's model sees a call.
    session = lab.session("claude", "--allowedTools", "Bash,Agent")
    session.say(f"Go. {shell_call('claude', SHIP)}[[Agent {task}]]")
    wait_for(lambda: len(lab.logged("hold", "held")) == 2)
    session.close()


def test_with_no_hold_a_long_command_is_no_error_of_the_hook(lab):
    session = lab.session("claude", "--allowedTools", "Bash")
    session.say("Go. " + shell_call("claude", ": " + "x" * 300_000))
    session.close()
    (hook,) = [e for e in session.events if (e.get("subtype"), e.get("hook_event")) == ("hook_response", "PreToolUse")]
    assert (hook["outcome"], hook["output"]) == ("success", "")


def test_codex_with_no_hold_takes_a_long_command(codex):
    codex.replies += [shell(": " + "x" * 100_000), "Done."]
    command = ["codex", "exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust", "Go."]
    said = run(codex.lab.home, *command, cwd=codex.lab.project).stderr
    assert "PreToolUse Completed" in said and "PreToolUse Failed" not in said


def _until_flag(lab):
    """A command that lasts until the critic has spoken."""
    return f"until ls {lab.home.cache}/*/*/flag.json; do sleep 0.2; done"


def test_a_flag_comes_in_mid_turn(lab, model, host):
    with_critic(lab, model, critic_delay_s=0.2)
    (lab.project / "wait.sh").write_text(_until_flag(lab))
    session = lab.session(host, *(["--allowedTools", "Bash"] if host == "claude" else []))
    session.say("Go. " + shell_call(host, r"sh -c 'touch nanoid with npm'") + shell_call(host, "timeout 40 sh wait.sh"))
    session.close()
    assert FLAG["message"] not in lab.sent(-2) and FLAG["message"] in blocks(lab.sent())[-1]
    assert FLAG["message"] in session.told() and "Heron" not in history(lab)


def test_codex_gets_a_flag_in_mid_turn(codex, model):
    with_critic(codex.lab, model, critic_delay_s=0.2)
    waiting = shell(f"timeout 25 sh -c '{_until_flag(codex.lab)}'", yield_time_ms=30_000)
    sent = codex.ask("Add an id library.", shell("touch nanoid with npm"), waiting, "Done.")
    assert FLAG["message"] not in codex.requests[-2] and FLAG["message"] in blocks(sent)[-1]


def test_a_flag_sends_the_reply_back_once(lab, model, host):
    with_critic(lab, model, critic_send_back=True)
    model.script("critic", FLAG | {"message": "A second point."})
    terminal = lab.terminal(host)
    lab.model.replies += [SLIP, "Mended with pnpm."]
    terminal.type("Add an id library.")
    terminal.expect("Mended with pnpm.")
    terminal.expect("💭 " + FLAG["message"])
    terminal.type("Thanks.")
    terminal.expect("Mock reply 3.")
    assert FLAG["message"] in blocks(lab.sent(1))[-1] and "Thanks." in lab.sent(2)
    assert "Heron" not in history(lab) and "Mended with pnpm." in history(lab)


def test_codex_sends_the_reply_back_once(codex, model):
    with_critic(codex.lab, model, critic_send_back=True)
    terminal = codex.approving_terminal()
    codex.replies += [SLIP, "Mended with pnpm."]
    terminal.type("Add an id library.")
    terminal.expect("Mended with pnpm.")
    terminal.expect("💭 " + FLAG["message"])
    assert len(codex.requests) == 2 and FLAG["message"] in codex.requests[1]
    assert "Heron" not in history(codex.lab) and "Mended with pnpm." in history(codex.lab)


def test_a_headless_run_is_never_sent_back(lab, model):
    with_critic(lab, model, critic_send_back=True)
    lab.ask("claude", "Add an id library.", SLIP)
    assert len(lab.model.turns) == 1


def test_pi_starts_nothing_before_a_command_until_there_is_a_hold(lab):
    extension, started = lab.home.path / ".pi/agent/extensions/subconscious.ts", lab.home.path / "started"
    (python := lab.home.path / "python").write_text(f'#!/bin/sh\necho "$3" >>"{started}"\nexec "{sys.executable}" "$@"')
    python.chmod(0o755)
    extension.write_text(extension.read_text().replace(sys.executable, str(python)))
    session = lab.session("pi")
    session.say("Go. " + shell_call("pi", "true"))
    assert "tool.py" in started.read_text() and "hold.py" not in started.read_text()
    with_hold(lab)
    session.say("Again. " + shell_call("pi", "true"))
    session.close()
    assert "hold.py" in started.read_text()


def test_pi_holds_a_command_of_a_script_and_the_model_reads_why(lab):
    runs = with_hold(lab)
    script = json.dumps({"code": f'return await tools.bash({{command: "{SHIP}"}})'})
    session = lab.session("pi", "--tools", "+codemode")
    session.say("Go. " + f"[[codemode {script}]]" * 2)
    session.close()
    assert RULE in lab.sent(-2) and runs.read_text() == "shipped\n" and "walrus" not in history(lab)


def test_an_ephemeral_codex_run_is_still_briefed(codex):
    codex.lab.home.run("remember", "--type", "preference", RULE)
    codex.lab.run("codex", "exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust", "--ephemeral", "Go.")
    assert RULE in codex.requests[-1]


def test_codex_takes_our_longest_block_whole(codex):
    (folder := codex.lab.home.data / "memories").mkdir(exist_ok=True)
    for number in range(30):
        rule = f"規則{number}：" + chr(0x4E00 + number) * 200
        (folder / f"{number}.md").write_text(f"---\ntype: preference\nglobal: true\n---\n{rule}\n")
    codex.lab.home.run("index")
    codex.lab.home.set(briefing_chars=9000, max_chars=9000)
    (briefing,) = blocks(codex.ask("Go."))
    assert len(briefing.encode()) > 8500 and "truncated" not in codex.requests[-1]
