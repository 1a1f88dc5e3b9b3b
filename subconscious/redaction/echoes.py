"""What a session has said that must not get in when it is repeated. Only checksums are held, never the text."""

import itertools
import re
import zlib
from collections.abc import Iterator
from typing import Any

import msgspec

from subconscious.records import SPEAKERS, Turn
from subconscious.redaction import cleaning, private_phrases, secret_names
from subconscious.redaction.cleaning import Span
from subconscious.redaction.patterns import lazy

_MOST_SECRETS = 200
_WORD_WITH_DIGIT = lazy(r"(?<!\S)(?=\S{0,399}\d)\S{6,400}(?!\S)")
_IS_UNLIKE_A_WORD = lazy(r"(?=.*\d).*[^\W\d_]")
_EDGE = lazy(r"\b|(?<=-p)|(?<=\W)|$", re.A)


class Echoes(msgspec.Struct):
    secrets: list[list[int]] = []  # of each, the length and 24 bits of a checksum
    private: set[int] = set()
    asked: bool = False  # whether the agent's last words asked for a secret
    _just_said: set[int] = set()  # private too, but not in the turns before it was said

    @classmethod
    def load(cls, stored: Any) -> "Echoes":
        """Rebuild it from what `stored` gave, or make an empty one from None."""
        stored = stored or {}
        return cls(list(stored.get("secrets", [])), set(stored.get("private", [])), stored.get("asked", False))

    def stored(self) -> dict[str, object]:
        """For JSON. It is empty for most sessions."""
        parts = {"secrets": self.secrets, "private": sorted(self.private | self._just_said), "asked": self.asked}
        return {name: part for name, part in parts.items() if part}

    def inherit(self, parent: "Echoes") -> None:
        """A subagent may have been told whatever its parent was."""
        self.private |= parent.private | parent._just_said
        self._remember(parent.secrets)

    def hear(self, turn: Turn) -> None:
        """Take note of a turn's private sections, before it is cleaned.

        Only the user means an unclosed tag. From the agent or a tool, it is talk about the tag.
        """
        is_user = turn.role == "user"
        if ("<" if is_user else "</private>") not in turn.text:
            return
        sections, public = cleaning.private_parts(turn.text, unclosed=is_user)
        if sections:
            said = "\n".join(sections).replace("İ", "I")
            sections += [said[start:end] for start, end in secret_names.by_name(said, said.lower())]
            known = self._just_said if turn.role in SPEAKERS else self.private
            known.update(private_phrases.marks(sections, public))

    def repeated_private(self, text: str) -> list[Span]:
        start = max(0, text.find(cleaning.PRIVATE)) if self._just_said and not self.private else 0
        self.private |= self._just_said
        self._just_said = set()
        found = private_phrases.find(text[start:], self.private) if self.private else ()
        return [(start + begin, start + end) for begin, end in found]

    def repeated_secrets(self, text: str, found: list[Span]) -> list[Span]:
        """A secret that is named once is often repeated bare. Those `found` in this text are remembered."""
        values = dict.fromkeys(text[start:end] for start, end in found if 6 <= end - start <= 200)
        repeatable = list(itertools.islice(filter(_IS_UNLIKE_A_WORD.match, values), _MOST_SECRETS))
        spans = [again.span() for value in repeatable for again in re.finditer(re.escape(value), text)]
        spans += self._from_earlier(text) if self.secrets else ()
        self._remember(list(map(_mark, repeatable)))
        return spans

    def _remember(self, marks: list[list[int]]) -> None:
        self.secrets += [mark for mark in marks if mark not in self.secrets]
        del self.secrets[:-_MOST_SECRETS]

    def _from_earlier(self, text: str) -> Iterator[Span]:
        lengths = {length for length, _ in self.secrets}
        for word in _WORD_WITH_DIGIT.finditer(text):
            edges = {edge.start() for edge in _EDGE.finditer(word[0])} | {0}
            for start, length in itertools.product(edges, lengths):
                if start + length in edges and _mark(word[0][start : start + length]) in self.secrets:
                    yield word.start() + start, word.start() + start + length


def _mark(value: str) -> list[int]:
    return [len(value), zlib.crc32(value.encode()) >> 8]
