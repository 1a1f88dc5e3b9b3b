"""Kingfisher's offline rules for providers' keys. Starting it is dear, so it starts only if a rule could match."""

import contextlib
import functools
import importlib.util
import itertools
import re
from typing import TYPE_CHECKING

from subconscious import files
from subconscious.redaction import rule_needs
from subconscious.redaction.cleaning import Span

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

RULES_FOLDER = "secret-rules"
_MOST_CHECKED = 300_000  # characters; checking more would cost about as much as the start that it may save
# Helper rules for what a provider needs to know besides the key. These parts are public, and worth remembering.
_PUBLIC_PART = re.compile(r"-(?:(?:client|tenant|app|application|account)-id|domain|host|url|name|address)(?:\.\d+)?$")
_checked = 0


def find(text: str, cache_dir: str) -> list[Span]:
    global _checked
    _checked += len(text) + 1000
    folder = f"{cache_dir}/{RULES_FOLDER}"
    is_worth_checking = _checked <= _MOST_CHECKED and not _started.cache_info().currsize
    if is_worth_checking and not rule_needs.could_match(text, needs(folder)):
        return []
    return scan(text, folder)


def scan(text: str, folder: str) -> list[Span]:
    """The scanner counts bytes, and we count characters."""
    data = text.encode()
    findings = [found for found in _started(folder).scan(data) if _is_wanted(found.rule_id, found.visible)]
    spans = [(found.location["start_offset"], found.location["end_offset"]) for found in findings]
    place = {0: 0}
    for start, end in itertools.pairwise(sorted({0, *itertools.chain.from_iterable(spans)})):
        place[end] = place[start] + len(data[start:end].decode(errors="ignore"))
    return [(place[start], place[end]) for start, end in spans]


@functools.cache
def needs(folder: str) -> list[rule_needs.Needs]:
    """The rules' needs are worked out once, and again whenever the scanner or the code that reads its rules changes."""
    package = importlib.util.find_spec("kingfisher_sdk")
    assert package and package.origin
    made_by = [files.stamp(path) for path in (package.origin, rule_needs.__file__, __file__)]
    saved = files.read_json(path := f"{folder}/needs.json")
    if saved.get("made_by") == made_by:
        return [rule_needs.Needs(*rule) for rule in saved["rules"]]
    rules = _started(folder).rules
    wanted = [rule["id"] for rule in rules.metadata() if _is_wanted(rule["id"], rule["visible"])]
    found = [rule_needs.of(rules.detail(rule)["detection_regex"]) for rule in wanted]
    with contextlib.suppress(OSError):  # A full disk only makes the next start slower.
        files.write_json(path, {"made_by": made_by, "rules": found})
    return found


def _is_wanted(rule: str, visible: bool) -> bool:
    return visible or not _PUBLIC_PART.search(rule)


@functools.cache
def _started(folder: str) -> "Scanner":
    from kingfisher_sdk import Rules, Scanner

    files.make_folder(folder)
    return Scanner(Rules(cache_dir=folder))
