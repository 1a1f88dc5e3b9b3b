"""The real Codex, with the other two hosts."""

import json

import pytest
from support.analysis import DECIDED, POSTGRES, answer
from support.checkout import light_environment, run
from support.home import wait_for
from support.transcripts import archived

from real_hosts.codex import shell
from real_hosts.lab import blocks
from real_hosts.story import FACT, PROBLEM, QUESTION, recalled

TALKS = {
    "claude": (PROBLEM, FACT, QUESTION, "claim_event"),
    "pi": (
        "Why does the kiosk uploader stall overnight?",
        "The kiosk uploader stalls because the modem drops idle sockets, so keepalive_idle must be set.",
        "The kiosk uploader stalls overnight again, is the modem dropping sockets?",
        "keepalive_idle",
    ),
    "codex": (
        "Why are the thumbnail previews rotated sideways?",
        "Thumbnail previews come out rotated because the resizer ignores EXIF orientation; call exif_transpose first.",
        "The resizer makes rotated thumbnail previews again, is it the EXIF orientation?",
        "exif_transpose",
    ),
}


def test_a_fact_said_in_any_host_reaches_the_other_two(codex):
    def ask(host, prompt, *reply):
        return codex.ask(prompt, *reply) if host == "codex" else codex.lab.ask(host, prompt, *reply)

    for host, (problem, fact, _, _) in TALKS.items():
        ask(host, problem, fact)
    codex.lab.home.set(briefing_chars=0)  # It would tell how those sessions ended.
    for source, (_, _, question, word) in TALKS.items():
        for host in TALKS.keys() - {source}:
            assert recalled(ask(host, question), word) == 1, f"from {source} to {host}"


def test_the_briefing_and_a_fix_reach_the_request(codex):
    build = codex.lab.project / "build.sh"
    build.write_text('[ -n "$JAVA_HOME" ] || { echo "error: the ledger socket is not configured" >&2; exit 2; }\n')
    codex.lab.home.run("remember", "--type", "preference", "Indent Makefiles with tabs.")
    first = codex.ask("Build it.", shell("sh build.sh"), shell("JAVA_HOME=jdk sh build.sh"), "It builds.")
    assert first.count("Indent Makefiles with tabs.") == 1 and "JAVA_HOME" not in "".join(blocks(first))

    codex.ask("Carry on.", shell("echo 'error: the ledger socket is not configured'"), shell("sh build.sh"))
    passed, failed = ("".join(blocks(sent.partition("Carry on.")[2])) for sent in codex.requests[-2:])
    assert "JAVA_HOME" not in passed and "JAVA_HOME=jdk" in failed


def test_hooks_approved_once_outlast_an_upgrade_and_the_session_is_analysed(codex, model):
    home, hooks = codex.lab.home, codex.folder / "hooks.json"
    assert "Codex will ask you to approve" in codex.installed
    assert "to approve" in home.run("doctor").stdout
    model.always("analyze", answer(POSTGRES))
    terminal = codex.approving_terminal()
    for prompt, reply in ((PROBLEM, FACT), (DECIDED, "Postgres it is.")):
        codex.replies.append(reply)
        terminal.type(prompt)
        terminal.expect(reply)
        wait_for(lambda reply=reply: any("archive" in path.parts for path in home.files_holding(reply)))
    terminal.type("/quit")
    wait_for(lambda: model.calls("analyze"))
    home.settle()
    assert DECIDED in model.calls("analyze")[0].text and "environment_context" not in model.calls("analyze")[0].text
    assert [session["host"] for session in home.json("sessions")] == ["codex"]

    approved = hooks.read_bytes()
    python, _ = light_environment(home.path / "upgraded", with_pth=True)
    assert "to approve" not in run(home, python, "-I", "-m", "subconscious", "install").stdout
    assert hooks.read_bytes() == approved and str(python) in (codex.folder / "subconscious/hook.sh").read_text()
    assert recalled(codex.ask(QUESTION, approved=True)) == 1
    checks = {check["name"]: check["state"] for check in json.loads(home.run("doctor", "--json", check=False).stdout)}
    assert checks["Codex"] == "ok"


@pytest.mark.parametrize("order", [("off", "on"), ("on", "off")])
def test_switching_off_holds_for_that_terminal_alone_whichever_started_the_shared_server(codex, order):
    home = codex.lab.home
    codex.approving_terminal()
    codex.quit_terminals()
    for mode in order:
        terminal = codex.served_terminal(*(["FFF_SUBCONSCIOUS_MODE=off"] if mode == "off" else []))
        codex.replies.append(f"The walrus is {mode} duty.")
        terminal.type("Where is the walrus today?")
        terminal.expect(f"The walrus is {mode} duty.")
        terminal.type("/quit")
        wait_for(lambda terminal=terminal: not terminal.screen())
    wait_for(lambda: "assistant: The walrus is on duty." in archived(home.data))
    home.run("index")
    assert [turn for turn in archived(home.data) if "duty" in turn] == ["assistant: The walrus is on duty."]
