"""The private parts of Python that we use for speed may be missing or changed, and then nothing else changes."""

import subprocess
import sys

import pytest

from subconscious.redaction import rule_needs


@pytest.mark.parametrize("parser", [None, type("Changed", (), {"parse": lambda pattern: [1]})])
def test_without_the_parser_of_patterns_the_scanner_always_starts(monkeypatch, parser):
    assert not rule_needs.could_match("plain talk", [rule_needs.of("ghp_[a-z]{36}")])
    monkeypatch.setattr(rule_needs, "_parser", parser)
    assert rule_needs.could_match("plain talk", [rule_needs.of("ghp_[a-z]{36}")])


@pytest.mark.parametrize("missing", ["nothing", "_json", "_datetime"])
def test_a_hook_gives_the_same_answer_without_a_private_module(missing):
    script = f"""
import sys
sys.modules[{missing!r}] = None
from subconscious import files
from subconscious.events import entry, table
with entry.Call(table.INJECT):
    import tantivy, datetime
    print(files.to_json({{"é": [datetime.date(2026, 1, 2).day, None]}}), flush=True)
"""
    done = subprocess.run([sys.executable, "-c", script, "pi"], input="", capture_output=True, text=True)
    assert done.stdout == '{"\\u00e9": [2, null]}\n'
