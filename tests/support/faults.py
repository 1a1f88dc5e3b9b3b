"""A scene for the tests of failing disks, a way to give it mounts of its own, and ways to kill a run."""

import itertools
import json
import shlex
import shutil
import subprocess
import sys

import pytest

from support.home import ROOT

FACT = ("why does the kiosk uploader stall overnight?", "The kiosk uploader stalls as the modem drops idle sockets.")
PROMPT = "the kiosk uploader stalls overnight again, is the modem dropping sockets?"
COMMAND = [sys.executable, "-I", "-m", "subconscious"]
# Kills the code that follows it just before its Nth write. crash.py sees to those of the index.
_KILLER = """
import os, sys
steps = [int(sys.argv.pop(1))]
def count(event, given):
    is_in_place = event == "open" and given[2] & os.O_ACCMODE and not str(given[0]).endswith((".tmp", "diag.log"))
    is_write = is_in_place or event in ("os.rename", "os.remove", "os.utime")
    if is_write and not any(part in str(given[0]) for part in ("/index-", "/locks/", "__pycache__")):
        steps[0] -= 1
        if not steps[0]:
            os.kill(os.getpid(), 9)
sys.addaudithook(count)
"""
_MAIN = "from subconscious.cli.main import main; main()"


def each_kill(home, *arguments, code=_MAIN, input=""):
    """Kill a command at each of its writes in turn, always in the home as it is now, and yield what it had printed."""
    shutil.copytree(home.path, saved := home.path.with_name("before the kill"), symlinks=True)
    for step in itertools.count(1):
        command = [sys.executable, "-I", "-c", _KILLER + code, str(step), *map(str, arguments)]
        done = subprocess.run(command, env=home.env, cwd=home.project(), input=input, capture_output=True, text=True)
        if done.returncode != -9:
            assert done.returncode == 0 and step > 2, done.stderr
            return
        yield done.stdout
        assert home.unexpected_failures() == []
        shutil.rmtree(home.path)
        shutil.copytree(saved, home.path, symlinks=True)


def after_each_interruption(home, fault):
    """The last run is not interrupted."""
    command = [sys.executable, ROOT / "tests/support/crash.py", fault]
    done = subprocess.run(command, env=home.env, cwd=home.project(), capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    outcomes = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(outcomes) > 15
    return outcomes


def in_mount_namespace(home, script):
    """Run a shell script in which `sub` is the command."""
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no mount namespace")
    script = f'sub() {{ {shlex.join(COMMAND)} "$@"; }}\n{script}'
    done = subprocess.run(
        ["unshare", "-rm", "sh", "-ec", script], env=home.env, cwd=home.project(), capture_output=True, text=True
    )
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stdout + done.stderr
    return done
