"""How much an endpoint reads at once. Some refuse a longer request; Ollama drops its start and answers as usual."""

import re
import sys
import time
from typing import NamedTuple

from subconscious import files
from subconscious.model import dialect
from subconscious.records import within
from subconscious.settings import Model

BYTES_PER_TOKEN = 3  # on the low side, for any script
_LEAST_ROOM = 3000
_LEAST_WINDOW = 1000  # A smaller count is no window: a gateway made it up, or left out what was cached.
_KEPT_S = 7 * 86400  # The user may have enlarged it.
_ABOUT_LENGTH = re.compile(r"context[ _](?:length|size|window)|(?:prompt|input|request).{0,30}too (?:long|large)", re.I)
_STATED = re.compile(r"(?:context[ _](?:length|size|window)\D{0,15}|> |limit )(\d{4,7})\b", re.I)
# No tokenizer takes much more at once than a word, a run of signs, or a few letters of a script without spaces.
_AT_MOST_A_TOKEN = re.compile(r"[a-zA-Z]{1,16}|\d{1,3}|[^\W\d]{1,8}|[^\w\s]+")


class Window(NamedTuple):
    tokens: int = 0  # 0 while none is known
    since: float = 0
    most_read: int = 0  # the tokens of the largest request that was taken whole

    def reply_tokens(self, wanted: int) -> int:
        return min(wanted, max(self.tokens // 4, 256)) if self.tokens else wanted

    def room(self, system: str, max_tokens: int) -> int:
        """Bytes that are left for the user message."""
        if not self.tokens:
            return sys.maxsize
        return max((self.tokens - self.reply_tokens(max_tokens)) * BYTES_PER_TOKEN - size(system), _LEAST_ROOM)

    def was_cut(self, sent: str, counted: int, *, self_hosted: bool) -> bool:
        """The server counted fewer tokens than the text can have, or just as many as a usual window holds."""
        if counted < _LEAST_WINDOW:
            return False
        if counted < 0.8 * len(_AT_MOST_A_TOKEN.findall(sent)):
            return True
        is_round = counted.bit_count() == 1 or (counted + 1).bit_count() == 1
        return self_hosted and is_round and self.most_read < counted < size(sent) // BYTES_PER_TOKEN

    def after_cut(self, sent: str, counted: int) -> "Window":
        return self._narrowed(min(max(counted, self.most_read), _well_below(sent)))

    def after_refusal(self, sent: str, status: int, reason: str) -> "Window":
        """The window stays as it is, unless the request was refused for its length."""
        if not is_about_length(status, reason):
            return self
        stated = _STATED.search(reason)
        tokens = int(stated[1]) if stated else size(sent) // BYTES_PER_TOKEN // 2
        # If it was refused although it seemed to fit, its text is denser than we reckon.
        return self._narrowed(min(tokens, _well_below(sent)) if self.tokens else tokens)

    def _narrowed(self, tokens: int) -> "Window":
        return Window(max(min(tokens, self.tokens or tokens), _LEAST_WINDOW), time.time())

    def save(self, model: Model) -> None:
        files.write_json(dialect.path(model, "window"), self._asdict())


def load(model: Model) -> Window:
    saved = files.read_json(dialect.path(model, "window"))
    known = Window(**{name: saved[name] for name in Window._fields if name in saved})
    return known if within(known.since, _KEPT_S) else Window(most_read=known.most_read)


def is_about_length(status: int, reason: str) -> bool:
    return status == 413 or bool(_ABOUT_LENGTH.search(reason))


def _well_below(sent: str) -> int:
    return size(sent) // BYTES_PER_TOKEN * 3 // 4


def size(text: str) -> int:
    return len(text.encode(errors="replace"))
