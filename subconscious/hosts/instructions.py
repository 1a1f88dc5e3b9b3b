"""What the agent has loaded by itself, from files such as CLAUDE.md and AGENTS.md, and so need not be told."""

from __future__ import annotations

import itertools
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.hosts import Host

_MOST_CHARS = 100_000
_MOST_FILES = 20
_SHARE = 0.8
_PUNCTUATION = str.maketrans(dict.fromkeys("`*_\"'“”‘’()[]{}<>.,;:!?#|。、，「」（）", " "))


class Instructions:
    """The files are read when they are first needed."""

    def __init__(self, host: Host, folder: str) -> None:
        self._host, self._folder = host, folder
        self._pairs: set[tuple[str, str]] | None = None

    def say(self, text: str) -> bool:
        """Whether they hold this statement nearly word for word. Another number makes it another statement."""
        if self._pairs is None:
            self._pairs = set(_pairs(self._read()))
        pairs = _pairs(text) if self._pairs else []
        missing = [pair for pair in pairs if pair not in self._pairs]
        changed = any(word[0].isdigit() or word in ("not", "never", "no") for pair in missing for word in pair)
        return bool(pairs) and not changed and len(missing) <= (1 - _SHARE) * len(pairs)

    def _read(self) -> str:
        folders = [self._folder]
        while (above := os.path.dirname(folders[-1])) != folders[-1]:
            folders.append(above)
        waiting, texts = self._host.instruction_files(folders), dict[str, str]()
        for path in waiting:
            if path not in texts and len(texts) < _MOST_FILES and os.path.isfile(path):
                texts[path] = _text(path)
                waiting += _imports(texts[path], path)
        return "\n".join(texts.values())


def _text(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read(_MOST_CHARS)
    except OSError:
        return ""


def _imports(text: str, path: str) -> list[str]:
    """`@AGENTS.md` loads that file too."""
    named = [word[1:] for word in text.split() if word[0] == "@" and word.endswith(".md")] if "@" in text else []
    return [os.path.join(os.path.dirname(path), os.path.expanduser(name)) for name in named]


def _pairs(text: str) -> list[tuple[str, str]]:
    """Neighbouring words, or in a script without spaces, characters."""
    words = text.lower().translate(_PUNCTUATION).split()
    if not text.isascii():
        words = [part for word in words for part in (word if max(word) >= "\u3040" else (word,))]
    return list(itertools.pairwise(words))
