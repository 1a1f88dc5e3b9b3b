"""Reduce raw text to what is worth keeping. Secrets are redaction.py's job."""

import re

from subconscious.records import TAG

PRIVATE = "[private]"
ANSI = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P_^][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])")
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufeff\u200b]+")
_PRIVATE_TAG = re.compile(r"<\s{0,8}(/?)\s{0,8}private(?:\s[^<>]{0,200})?>", re.I)
_NOT_SAID = re.compile(rf"<(/?)({TAG}|system-reminder)>")
_KEY_BLOCK = re.compile(
    r"""
      -----BEGIN\ [A-Z0-9\ ]{0,30}PRIVATE\ KEY(?:\ BLOCK)?-----
      (?: (?:(?!-----).){0,20000}+ -----END\ [A-Z0-9\ ]{0,50}-----
        | (?:[\s>+"'] | \\n | [A-Za-z0-9+/=]{16,} | [\w-]{1,20}:\ [^\n]{0,100}\n)*+ )      # cut off before its end
    | Private-Lines:\ \d{1,3} (?:\s+[A-Za-z0-9+/=]{4,}(?!\S))++                           # PuTTY
    """,
    re.S | re.X,
)


def plain(text: str) -> str:
    """Without terminal codes, private sections, key blocks and text that a host or we ourselves put in."""
    if not text.replace("\n", " ").isprintable():
        text = _CONTROLS.sub("", ANSI.sub("", text)).replace("\r\n", "\n").replace("\r", "\n")
        text = text.replace("\xa0", " ").replace("\u202f", " ").encode(errors="replace").decode()
    if "<" in text:
        text = _without_private(_without_inserts(text))
    if "PRIVATE KEY" in text or "Private-Lines" in text:
        text = _KEY_BLOCK.sub("[redacted] ", text)
    return text.strip()


def _without_private(text: str) -> str:
    """Sections may nest, and one that is never closed runs to the end."""
    kept, depth, start = [], 0, 0
    for tag in _PRIVATE_TAG.finditer(text):
        if not tag[1]:
            if not depth:
                kept += [text[start : tag.start()], PRIVATE]
            depth += 1
        elif depth:
            depth, start = depth - 1, tag.end()
    return "".join(kept) + ("" if depth else text[start:])


def _without_inserts(text: str) -> str:
    kept, start, opened = [], 0, None
    for tag in _NOT_SAID.finditer(text):
        if not tag[1]:
            opened = opened or tag
        elif opened and opened[2] == tag[2]:
            kept.append(text[start : opened.start()])
            start, opened = tag.end(), None
    return "".join(kept) + text[start:]
