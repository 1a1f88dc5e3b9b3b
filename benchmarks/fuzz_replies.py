#!/usr/bin/env python3
"""Fuzz all that reads a model's reply. Only Unreadable may be raised, and what is read must be storable.

Needs `pip install atheris`. Arguments go to libFuzzer: benchmarks/fuzz_replies.py -max_total_time=90 -timeout=5
"""

import contextlib
import json
import sys

import atheris

with atheris.instrument_imports(include=["subconscious.model", "subconscious.analysis.proposals"]):
    from subconscious.analysis import proposals
    from subconscious.model import quotes, reply
    from subconscious.model.errors import Unreadable
    from subconscious.records import Turn

SAID = "the pool is 14.2 TB"
PIECES = (
    *("{", "}", "[", "]", ",", ":", '"', "\\", "\n", " ", "```json\n", "<think>", "</think>", "\n</think>\n"),
    *("true", "False", "null", "1", "1e999", "NaN", '"\\ud800"', '"\\u0000"', "[" * 400, "]" * 400, "9" * 5000),
    *('{"action":', '{"flag":', '{"memories":[{"text":', "}]}", '"note"', f'"{SAID}"', f',"quote":"{SAID}"'),
    *(f',"{key}":' for key in ("sources", "terms", "claim", "type", "cues", "global", "supersedes", "summary", "why")),
)


def read(text):
    with contextlib.suppress(Unreadable):
        for value in reply.parse(text, "action", "flag").values():
            found = reply.text(value), reply.texts(value), reply.truth(value)
            json.dumps(found, ensure_ascii=False).encode()
            quotes.find(reply.text(value), [SAID])
    with contextlib.suppress(Unreadable):
        summary, items, _ = proposals.parse(text)
        kept, _ = proposals.grounded(items, [Turn("id", "2026-01-01", "user", SAID)], [], str)
        json.dumps([summary, *(f"{memory.text} {memory.quote}" for memory in kept)], ensure_ascii=False).encode()


def one_input(data):
    """As text, and as a list of JSON's own pieces, which reaches past the syntax far sooner."""
    read(data.decode(errors="replace"))
    read("".join(PIECES[byte % len(PIECES)] for byte in data))


if __name__ == "__main__":
    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()
