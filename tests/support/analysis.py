"""Scripted analysis replies, and ways to watch or stop the product in the middle of its work."""

import contextlib
import os
import pty
import re
import select
import subprocess
import sys
import threading

DECIDED = "We will keep invoices in Postgres, because Mongo lost writes under load."

# Runs a command, and kills it just before its Nth change to the file system.
_KILLER = """
import os, sys
left = int(sys.argv.pop(1))
def count(event, arguments):
    global left
    if event in ("os.rename", "os.remove", "shutil.rmtree") and "/index-" not in str(arguments[0]):
        left -= 1
        if not left:
            os.kill(os.getpid(), 9)
sys.addaudithook(count)
from subconscious.cli.main import main
main()
"""


def memory(text, quote, **fields):
    return {"type": "decision", "text": text, "why": "it was agreed", "quote": quote, **fields}


def answer(*memories, summary="Storage was settled."):
    return {"summary": summary, "memories": list(memories)}


POSTGRES = memory("Invoices are kept in Postgres.", "keep invoices in Postgres")


def id_shown(request, text):
    return re.search(rf"- id (\S+) .*{re.escape(text)}", request.text)[1]


def stored(home, *options, cwd=None):
    return sorted(item["text"] for item in home.json("memories", *options, cwd=cwd))


def states(home):
    return [space["status"] for space in home.json("list")]


def stage(home, model, said, *memories, **session):
    model.script("analyze", memories[0] if memories and callable(memories[0]) else answer(*memories))
    session = home.session(said, "Understood.", **session)
    session.end()
    return session


class Held:
    """A reply that arrives only after `release`."""

    def __init__(self, reply):
        self.reached, self._released, self._reply = threading.Event(), threading.Event(), reply
        self.release = self._released.set

    def __call__(self, request):
        self.reached.set()
        self._released.wait(120)
        return self._reply


def killed_at(step, home, *arguments):
    """False if the command finished in fewer steps."""
    command = [sys.executable, "-I", "-c", _KILLER, str(step), *arguments]
    done = subprocess.run(command, env=home.env, cwd=home.project(), input="", capture_output=True, text=True)
    assert done.returncode in (0, -9), done.stderr
    return done.returncode == -9


def on_terminal(home, typed, *arguments):
    """Runs a command on a terminal of its own. All that the terminal showed is in `stdout`."""
    ours, theirs = pty.openpty()
    command = [sys.executable, "-I", "-m", "subconscious", *arguments]
    process = subprocess.Popen(command, env=home.env, cwd=home.project(), stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    os.write(ours, typed.encode())
    shown = b""
    with contextlib.suppress(OSError):  # How Linux says that the other end is closed.
        while select.select([ours], [], [], 120)[0] and (more := os.read(ours, 65536)):
            shown += more
    os.close(ours)
    return subprocess.CompletedProcess(command, process.wait(120), shown.decode())
