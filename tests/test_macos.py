"""What is known to go wrong on macOS, simulated."""

import os
import re
import sys

import pytest
from real_hosts.story import FACT, PROBLEM, QUESTION
from support.analysis import DECIDED
from support.checkout import light_environment, payload, registered_commands, registered_prompt, run
from support.home import ROOT, wait_for

# The system's resolver and proxy look-up crash, with no word, in a process that was forked and not exec'd.
FORK_TRAP = """
import os, sys
born = os.getpid()
def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        forked, detached = os.getpid() != born, os.getcwd() == "/"
        with open(os.path.expanduser("~/network"), "a") as file:
            print("forked" if forked else "worker" if detached else "command", file=file)
        if forked or os.path.exists(os.path.expanduser("~/crash")):
            os._exit(139)
sys.addaudithook(watch)
"""


@pytest.fixture
def trapped(home, monkeypatch):
    """Gives the kinds of process that have used the network."""
    python, packages = light_environment(home.path / "venv", with_pth=True)
    (packages / "fork_trap.py").write_text(FORK_TRAP)
    (packages / "fork_trap.pth").write_text("import fork_trap\n")
    monkeypatch.setattr(sys, "executable", str(python))
    return lambda: set((home.path / "network").read_text().split())


def test_no_pass_uses_the_network_in_a_bare_fork(home, model, trapped):
    home.set(critic_delay_s=0)
    home.session(PROBLEM, FACT).stop()
    session = home.session()
    session.start()
    session.prompt(QUESTION)
    session.add(QUESTION, "The provider delivers each refund webhook 3 times.", DECIDED, "Agreed.").stop()
    session.hook("critic")
    wait_for(lambda: model.calls("critic"))
    session.end()
    wait_for(lambda: model.calls("analyze") and model.calls("generate"))
    assert trapped() == {"worker"}


def test_doctor_calls_from_a_worker_too_and_notices_its_crash(home, model, trapped):
    assert "ok    model call" in home.run("doctor", "--model", check=False).stdout
    assert trapped() == {"worker"}
    (home.path / "crash").touch()
    assert "FAIL  model call: the background worker ended" in home.run("doctor", "--model", check=False).stdout


def test_the_command_hooks_and_workers_work_when_the_pth_is_hidden(home):
    python, _ = light_environment(home.path / "venv", with_pth=False)
    assert run(home, python, "-I", "-c", "import subconscious.files", check=False).returncode
    run(home, python, "-I", ROOT / "subconscious/run_module.py", "subconscious", "install")
    home.session(PROBLEM, FACT)
    run(home, "sh", "-c", registered_commands(home)["SessionStart"][0], input=payload(home, "a", cwd="/"))
    home.settle()
    assert "claim_event" in registered_prompt(home, QUESTION)
    assert "claim_event" in run(home, home.path / ".local/bin/subconscious", "search", "refund").stdout


def test_nothing_reads_the_process_file_system():
    sources = [path for name in ("subconscious", "hooks", "tests", "benchmarks") for path in (ROOT / name).rglob("*")]
    programs = [path for path in sources if path.suffix in (".py", ".sh", ".ts", ".mjs")]
    assert [path for path in programs if re.search(r"/proc\b", path.read_text()) and path != ROOT / __file__] == []


@pytest.mark.quick
@pytest.mark.parametrize("name", ["python3.11", "python3.27", "python4.0"])
def test_a_new_enough_python_is_found_under_any_version(home, name):
    for folder in ("old", "new ones"):
        (home.path / folder).mkdir()
    for decoy in ("old/python3", "old/python3.9", f"new ones/{name}-config"):
        (home.path / decoy).symlink_to("/usr/bin/true" if "config" in decoy else "/usr/bin/false")
    (found := home.path / "new ones" / name).symlink_to(os.path.realpath(sys.executable))
    home.env["PATH"] = f"{home.path}/old::{home.path}/new ones"
    assert run(home, "/bin/sh", "-euc", '. "$0"; echo "$python"', ROOT / "hooks/python.sh").stdout == f"{found}\n"
