"""The one boundary of every hook: it prints the host's JSON or nothing, and exits 0."""

from __future__ import annotations

import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

MAX_INPUT = 16_000_000
DEADLINE_S = 3
_AFTER_A_REPLY = ("generate", "critic")


def run(hook: str) -> NoReturn:
    """The arguments are the host's name and its process id."""
    gc.disable()
    try:
        from subconscious import processes

        data = read_input()
        if hook in _AFTER_A_REPLY:  # Nobody waits for their answer, so even parsing can happen after detaching.
            if hook == "generate":
                processes.mark_busy()
            if not processes.detach():
                os._exit(0)
            gc.enable()
        processes.set_deadline(30 if hook in _AFTER_A_REPLY else DEADLINE_S)
        from subconscious.events import dispatch

        dispatch.handle(hook, data, *sys.argv[1:3])
    except BaseException as error:  # A panic in Rust is no Exception.
        from subconscious import log, settings

        log.configure(settings.load(), log.session())
        log.failure(hook, error)
    finally:
        os._exit(0)  # Tearing down the interpreter would take longer than the hook did.


def read_input() -> bytes:
    """Up to one byte over the limit, giving up on a host that never closes the stream."""
    import select
    import time

    data, end = bytearray(), time.monotonic() + DEADLINE_S
    while len(data) <= MAX_INPUT and select.select([0], [], [], max(0, end - time.monotonic()))[0]:
        if not (piece := os.read(0, 1 << 16)):
            break
        data += piece
    return bytes(data)
