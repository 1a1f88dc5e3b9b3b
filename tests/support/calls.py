"""Scenes and server behaviour that the tests of the model's passes share."""

import os
import threading

import pytest

from support.home import wait_for
from support.model import Raw

FACT = ("why does the zephyr exporter stall?", "The zephyr exporter stalls because quokka batches above 512 deadlock.")
TALK = ("raise the quokka batch size in the zephyr exporter", "I will open its settings.")
NOTE = {"action": "note", "note": "Marmalade rule: stay under the ceiling.", "sources": [1]}

needs_fff = pytest.mark.skipif(
    not os.environ.get("TEST_FFF_PYTHON"), reason="TEST_FFF_PYTHON names no interpreter with the real fff wheel"
)


def talking(home, *texts, cwd=None):
    """A live session, later than the history that tests store."""
    return home.session(*(texts or TALK), cwd=cwd, date="2026-07-01")


def hang(server):
    return Raw(lambda handler: server.closing.wait())


def trickle(server):
    """Blank lines without end, as DeepSeek sends under load."""

    def write(handler):
        handler.send_response(200)
        handler.end_headers()
        while not server.closing.wait(0.1):
            handler.wfile.write(b"\n")

    return Raw(write)


class Held:
    """A reply that the server keeps back until the test lets it go."""

    def __init__(self, reply):
        self.reply, self.asked, self.released = reply, threading.Event(), threading.Event()

    def __call__(self, request):
        self.asked.set()
        self.released.wait(120)
        return self.reply

    def wait(self):
        wait_for(self.asked.is_set)
