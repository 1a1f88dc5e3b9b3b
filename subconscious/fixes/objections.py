"""What stops a fix: the user's words or stored rules against it, and `retire`."""

from __future__ import annotations

from subconscious import files
from subconscious.store import retired
from subconscious.text import cues, sentences, words

RULES = "forbidden.json"
"""In a shard's folder: what each of its memories forbids, by the memory's file."""
_CLAUSE_ENDS = (",", ";", ":", " - ", "—", "、", "，", " but ")
_CONTRASTS = (" instead of ", " rather than ", " not ", " never ")


def spelt(text: str) -> str:
    """Its words alone, so that `--legacy-peer-deps` is found in "legacy peer deps"."""
    return " ".join(words.split(text.lower()))


def forbidden_in(text: str, *, is_rule: bool = False) -> str:
    """The sentences that forbid something, without what they recommend instead. In a rule, any negation forbids."""
    if not (cues.forbids(text) or (is_rule and cues.negates(text))):
        return ""
    found = sentences.split(text)
    forbidding = [at for at, one in enumerate(found) if cues.forbids(one) or (is_rule and cues.negates(one))]
    # "That flag is insecure. Never use it" names the thing a sentence earlier.
    about = sorted({*forbidding, *[at - 1 for at in forbidding if at and cues.refers_back(found[at])]})
    clauses = [clause for at in about for clause in _clauses(found[at].lower())]
    return " . ".join(
        [spelt(clause) for clause in clauses if cues.negates(clause) or not cues.RECOMMENDING.opens(clause)]
    )


def _clauses(sentence: str) -> list[str]:
    for mark in _CLAUSE_ENDS:
        sentence = sentence.replace(mark, "\0")
    for mark in _CONTRASTS:
        sentence = sentence.replace(mark, "\0" + mark)
    return sentence.split("\0")


def is_named(names: list[str], objection: str) -> bool:
    """Whether an objection has one of a fix's names, or the end of a long one: "the legacy provider"."""
    short = [" ".join(name.split()[-2:]) for name in names if len(name.split()) == 3 and not name.startswith("cd ")]
    return any(f" {name} " in f" {objection} " for name in (*names, *short))


def is_ruled_out(folders: list[str], keys: list[str], change: str, names: list[str]) -> bool:
    """Whether the user retired this change in the project with these keys, or stored a rule against it."""
    return retired.has_fix(keys, change) or is_named(names, _rules(folders))


def allowed(commands: list[str], folders: list[str]) -> list[str]:
    """The commands that no stored rule forbids, neither by their task nor as in "never use npm"."""
    rules = _rules(folders) if commands else ""
    starts = [spelt(command.rpartition("&& ")[2]).split()[:3] for command in commands]
    names = [[" ".join(start[:2]), " ".join(start), " ".join(["use", *start[:1]])] for start in starts]
    return [command for command, own in zip(commands, names, strict=True) if not is_named(own, rules)]


def _rules(folders: list[str]) -> str:
    return " . ".join([rule for folder in folders for rule in files.read_json(f"{folder}/{RULES}").values()])
