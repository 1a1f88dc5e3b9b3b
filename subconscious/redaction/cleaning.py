"""Reduce raw text to what is worth keeping. Secrets are redactor.py's job."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator

from subconscious.records import TAG
from subconscious.redaction.patterns import lazy

Span = tuple[int, int]

PRIVATE = "[private]"
ANSI = lazy(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P_^][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])")
_CONTROLS = lazy(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufeff\u200b]+")
_PRIVATE_TAG = lazy(r"<\s*+(/?)\s*+private(?:\s[^<>]{0,500}+)?>", re.I)
_PLACEHOLDER = lazy(r"<private(?: +\w[\w./'-]*){1,4}>", re.I)  # <private key>
_TYPE_ARGUMENT = lazy(r"(?:(?<=\w)|(?<=\w::))<Private>", re.A)  # PKey<Private>
_NOT_SAID = lazy(rf"<(/?)({TAG}|system-reminder)>")
_KEY_BLOCK = lazy(
    r"""
      -----BEGIN\ [A-Z0-9\ ]{0,30}PRIVATE\ KEY(?:\ BLOCK)?-----
      (?: (?:(?!-----).){0,20000}+ -----END\ [A-Z0-9\ ]{0,50}-----
        | (?:[\s>+"'] | \\n | [A-Za-z0-9+/=]{16,} | [\w-]{1,20}:\ [^\n]{0,100}\n)*+ )      # cut off before its end
    | Private-Lines:\ \d{1,3} (?:\s+[A-Za-z0-9+/=]{4,}(?!\S))++                           # PuTTY
    """,
    re.S | re.X,
)


def plain(text: str) -> str:
    """Take out terminal codes, private sections, key blocks and text that a host or we ourselves put in."""
    text = _as_said(text)
    if "<" in text:
        text = replace(text, _private_spans(text), lambda *_: PRIVATE)
    if "PRIVATE KEY" in text or "Private-Lines" in text:
        text = _KEY_BLOCK.sub("[redacted] ", text)
    return text.strip()


def private_parts(text: str, unclosed: bool) -> tuple[list[str], str]:
    """Return what the private sections say, and the rest of the text."""
    text = _as_said(text)
    sections: list[str] = []

    def take(start: int, end: int) -> str:
        sections.append(_PRIVATE_TAG.sub(" ", text[start:end]))
        return " "

    return sections, replace(text, _private_spans(text, unclosed), take)


def replace(text: str, spans: Iterable[Span], by: Callable[[int, int], str]) -> str:
    """Replace spans of a text. Those that overlap are replaced as one."""
    merged: list[list[int]] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    kept, done = [], 0
    for start, end in merged:
        kept += [text[done:start], by(start, end)]
        done = end
    return "".join(kept) + text[done:]


def _as_said(text: str) -> str:
    if not text.replace("\n", " ").isprintable():
        text = _CONTROLS.sub("", ANSI.sub("", text)).replace("\r\n", "\n").replace("\r", "\n")
        text = text.replace("\xa0", " ").replace("\u202f", " ").encode(errors="replace").decode()
    return _without_inserts(text) if "<" in text else text


def _private_spans(text: str, unclosed: bool = True) -> Iterator[Span]:
    """Sections may nest, and one that is never closed runs to the end.

    What reads as a placeholder or a type opens a section only if a closing tag is left over for it.
    """
    opened: list[int] = []
    doubtful: deque[int] = deque()
    for tag in _PRIVATE_TAG.finditer(text):
        if not tag[1]:
            is_doubtful = _PLACEHOLDER.fullmatch(tag[0]) or _TYPE_ARGUMENT.match(text, tag.start())
            (doubtful if is_doubtful else opened).append(tag.start())
        elif opened:
            yield opened.pop(), tag.end()
        elif doubtful:
            yield doubtful.popleft(), tag.end()
    if opened and unclosed:
        yield opened[0], len(text)


def _without_inserts(text: str) -> str:
    kept, start, opened = [], 0, None
    for tag in _NOT_SAID.finditer(text):
        if not tag[1]:
            opened = opened or tag
        elif opened and opened[2] == tag[2]:
            kept.append(text[start : opened.start()])
            start, opened = tag.end(), None
    return "".join(kept) + text[start:]
