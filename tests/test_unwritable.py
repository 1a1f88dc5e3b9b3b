"""A data folder that a sandbox has made read-only, and a full disk."""

import shlex
import sys

from support.checkout import payload
from support.faults import FACT, PROMPT, in_mount_namespace
from support.home import ROOT

READ_ONLY = "mount --bind ~ ~; mount -o remount,bind,ro ~\n"


def test_looking_up_works_in_a_sandbox_even_if_the_index_is_behind(home):
    session = home.session(*FACT, "and the fix?", "Set keepalive_idle.")
    home.run("remember", "Deploy the kiosk on Tuesdays.")
    home.run("index")
    (home.data / "memories/by-hand.md").write_text("Kiosks have no swap.\n")
    (home.data / "config.toml").write_text("announce = false\n")
    script = f"sub search kiosk; sub show {session.id}; sub sessions; sub memories; sub grep alive_id"
    done = in_mount_namespace(home, READ_ONLY + script.replace(";", "; echo ====;"))
    found, shown, listed, memories, exact = done.stdout.split("====")
    assert "modem drops" in found and "Tuesdays" in found and "Tuesdays" in memories
    assert "keepalive_idle" in shown and "keepalive_idle" in exact and FACT[0] in listed
    assert "can't be updated from here" in done.stderr and "damaged" not in done.stderr


def test_in_a_sandbox_remember_names_the_setting_that_allows_it(home):
    home.run("index")
    done = in_mount_namespace(home, READ_ONLY + "if sub remember Deploy on Tuesdays; then exit 1; fi")
    assert f"add {home.data} to sandbox.filesystem.allowWrite" in " ".join(done.stderr.split())


def test_with_a_full_disk_the_briefing_and_recall_still_answer(home):
    home.session(*FACT)
    home.run("remember", "--type", "preference", "Indent Makefiles with tabs.")
    home.run("index")
    home.set(log_dir=str(home.data))

    def hook(name, session, **fields):
        given = payload(home, session, **fields)
        return f"echo {shlex.quote(given)} | {shlex.join([sys.executable, '-I', f'{ROOT}/hooks/{name}.py', 'claude'])}"

    script = f"""
        cp -a ~/.subconscious ~/saved; mount -t tmpfs -o size=60m,nr_inodes=400 none ~/.subconscious
        cp -a ~/saved/. ~/.subconscious; cat /dev/zero >~/.subconscious/filler || true
        {hook("inject", "no space", prompt=PROMPT)}
        {hook("start", "no space either", source="startup")}
        touch $(seq -f "$HOME/.subconscious/filler%g" 400) 2>/dev/null || true
        {hook("inject", "not even for a name", prompt=PROMPT)}
    """
    recalled, briefed, again = in_mount_namespace(home, script).stdout.splitlines()
    assert "modem drops" in recalled and "Indent Makefiles" in briefed and "modem drops" in again
