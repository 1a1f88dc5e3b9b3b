"""The model call of `doctor --model`. A detached worker makes it, as it makes every real one."""

import os
import select
import sys
import time

from subconscious import background, log
from subconscious.model import budget, call
from subconscious.records import Problem, clip
from subconscious.settings import Settings

_GOOD, _BAD = "+", "-"
_START_S = 30


def run(config: Settings) -> str:
    reading, writing = os.pipe()
    background.start(__name__, str(writing), keep=[writing])
    with open(reading, encoding="utf-8") as pipe:
        has_ended = select.select([pipe], [], [], config.timeout_ms / 1000 + _START_S)[0]
        said = pipe.read() if has_ended else ""
    if not said:
        raise Problem(f"the background worker ended or hung without an answer. See {log.paths()[0]}.")
    if said[0] == _BAD:
        raise Problem(said[1:])
    return said[1:]


def _report(config: Settings) -> None:
    with open(int(sys.argv[1]), "w", encoding="utf-8", errors="replace") as pipe:
        try:
            pipe.write(_GOOD + _ask(config))
        except (Problem, OSError) as problem:
            pipe.write(f"{_BAD}{problem}")


def _ask(config: Settings) -> str:
    budget.resume()
    started = time.monotonic()
    system = 'Reply with this JSON object and nothing else: {"ok": true}'
    text = call.ask(config, "doctor", system, "Are you there?", 50, started + config.timeout_ms / 1000)
    if "{" not in text:
        raise Problem(f"it answered, but not with JSON ({clip(text, 60)!r}). Try another model.name.")
    return f"answered in {time.monotonic() - started:.1f} s"


if __name__ == "__main__":
    background.serve("doctor", _report)
