"""The sentences in which the agent says why a command failed."""

import re

from subconscious.records import clip, without_bold

MOST_CHARS = 200
_READ_CHARS = 400  # Further on, a reply has turned to other things.
_SENTENCES = re.compile(r"(?<=[.!?:])\s+|(?<=[。！？])|\n+")
_INTENTION = re.compile(
    r"(?i)^\W*(?:(?:ok(?:ay)?|now|next|first|so|but|good|great)\W+)*"
    r"(?:let(?: me|'s| us)|i(?:'ll| will| need| should)|now)\b"
)
_PROGRESS = re.compile(r"(?i)^\W*(?:all|done|good|great|perfect|pushed|committed|here)\b|^[|#]|^\W*$")
_OUTSIDE = re.compile(
    r"""(?ix)
      pre-?existing | unrelated | not\ (?:related|caused) | flak[ey] | transient | leftover | stale
    | known\ (?:issue|fail)
    | (?:not|n't|no\ \S+(?:\ \S+)?)\ (?:installed|running|configured|set\ up|available|built|reachable)
    | (?:requires?|needs?|missing|without)\ (?:\S+\ ){0,4}
      (?:env\w*|credentials?|live|running|connection|network|api\ key)\b
    | (?:network|environment\w*|infrastructure|sandbox)\ (?:issue|restriction|problem|limit)
    """
)
_LEAST_CHARS = 15


def _sentences(said: list[str]) -> list[str]:
    starts = (text if len(text) <= _READ_CHARS else text[:_READ_CHARS] + "…" for text in said)
    parts = (without_bold(part).strip() for text in starts for part in _SENTENCES.split(text))
    return [part for part in parts if len(part) >= _LEAST_CHARS and not _INTENTION.match(part)]


def cause(said: list[str]) -> str:
    """What the agent first stated after the failure, leaving out what it only meant to do."""
    return _joined([sentence for sentence in _sentences(said[:2]) if not _PROGRESS.search(sentence)])


def outside_cause(said: list[str]) -> str:
    """Only if it blames something other than the code that it was working on."""
    sentences = _sentences(said[:3])
    return _joined([sentence for sentence in sentences if _OUTSIDE.search(sentence)])


def _joined(sentences: list[str]) -> str:
    return clip(" ".join(sentences[:2]), MOST_CHARS)
