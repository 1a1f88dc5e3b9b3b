"""Skipping the scanner must never skip a finding."""

import base64
import random
import re
import string
import subprocess
import sys
from re import _parser

import pytest
from support.made_up_secrets import secrets

from subconscious.redaction import rule_needs, scanner

CHARACTERS = string.ascii_letters + string.digits + string.punctuation + " \t\n"
CATEGORIES = {"WORD": r"\w", "DIGIT": r"\d", "SPACE": r"\s", "NOT_SPACE": r"\S"}


@pytest.fixture(scope="module")
def folder(compiled_rules):
    return str(compiled_rules / scanner.RULES_FOLDER)


def members(items):
    found = set()
    for kind, detail in items:
        if kind is _parser.CATEGORY:
            found |= set(re.findall(CATEGORIES[str(detail).removeprefix("CATEGORY_")], CHARACTERS))
        elif kind is not _parser.NEGATE:
            first, last = detail if kind is _parser.RANGE else (detail, detail)
            found |= set(map(chr, range(first, last + 1)))
    return sorted(set(CHARACTERS + "é密") - found if items[0][0] is _parser.NEGATE else found)


def example(parts, chance):
    text = ""
    for kind, detail in parts:
        if kind is _parser.LITERAL:
            text += chr(detail)
        elif kind is _parser.IN:
            text += chance.choice(members(detail))
        elif kind in (_parser.ANY, _parser.NOT_LITERAL):
            text += chance.choice("aZ7 é密")
        elif kind is _parser.SUBPATTERN:
            text += example(detail[-1], chance)
        elif kind is _parser.BRANCH:
            text += example(chance.choice(detail[1]), chance)
        elif kind is not _parser.AT:
            least, most, repeated = detail
            times = chance.choice([least, min(most, least + 3), min(most, least + 45 * (len(repeated) == 1))])
            text += "".join(example(repeated, chance) for _ in range(times))
    return text


def test_whatever_the_scanner_finds_is_let_through_by_that_rules_needs(folder):
    chance, started, fired = random.Random(0), scanner._started(folder), set()
    patterns = {rule["id"]: started.rules.detail(rule["id"])["detection_regex"] for rule in started.rules.metadata()}
    needs = {rule: rule_needs.of(pattern) for rule, pattern in patterns.items()}
    for pattern in patterns.values():
        parts = _parser.parse(re.sub(r"\(\?[is]\)|\\z", "", pattern).replace("[:alnum:]", "a-z0-9"))
        for _ in range(2):
            made = example(parts, chance)
            encoded = base64.b64encode(f"some words, {made} ".encode()).decode()
            for text in (made, f"Größe İ {made.upper()} ", f"blob={encoded}"):
                for finding in started.scan(text):
                    fired.add(finding.rule_id)
                    assert rule_needs.could_match(text, [needs[finding.rule_id]]), (finding.rule_id, text)
    assert len(fired) > len(patterns) * 0.7


def test_the_saved_needs_let_through_every_made_up_secret_that_the_scanner_finds(folder):
    found = [text for text, _ in secrets().values() if scanner.scan(text, folder)]
    assert len(found) > 10
    assert [text for text in found if not rule_needs.could_match(text, scanner.needs(folder))] == []


@pytest.mark.parametrize("pattern", [r"\pL{9}key", r"[a-z&&[^k]]key", r"\<key", r"[[:alpha:]]key"])
def test_a_pattern_that_is_not_understood_always_needs_the_scanner(pattern):
    assert rule_needs.could_match("", [rule_needs.of(pattern)])


def test_plain_talk_does_not_start_the_scanner_and_a_key_does(folder, compiled_rules):
    scanner.needs(folder)
    script = f"""
import sys
from subconscious.redaction import scanner
assert not scanner.find("The token refresh in src/auth/session_store.py is fixed.", {str(compiled_rules)!r})
assert "kingfisher_sdk" not in sys.modules
assert scanner.find({secrets()["gitlab"][0]!r}, {str(compiled_rules)!r})
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
