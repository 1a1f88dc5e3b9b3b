"""A turn's id, which must come out the same in every release.

Memories and the forget list hold these ids, and of a forgotten turn nothing else is known. An id hashes the turn's
text without what is private, so this module has its own copy of the cleaning that the first ids were made with.
Never edit it, and never let it use `redaction`: those rules decide what is stored, and are free to change.
"""

import re
from collections import deque

from subconscious.hosts.rows import RawTurn
from subconscious.store import archive

_ACTION_CHARS = 5000
_ANSI = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P_^][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])")
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufeff\u200b]+")
_INSERT_TAG = re.compile(r"<(/?)(fff_subconscious|system-reminder)>")
_PRIVATE_TAG = re.compile(r"<\s*+(/?)\s*+private(?:\s[^<>]{0,500}+)?>", re.I)
_PRIVATE_LOOKING = re.compile(r"<private(?:\s[^<>]{0,500}+)?>", re.I)
_DOUBTFUL_TAG = re.compile(r"(?i:<private(?: +\w[\w./'-]*){1,4}>)|(?a:(?<=\w)|(?<=\w::))<Private>")
_KEY_BLOCK = re.compile(
    r"""
      -----BEGIN\ [A-Z0-9\ ]{0,30}PRIVATE\ KEY(?:\ BLOCK)?-----
      (?: (?:(?!-----).){0,20000}+ -----END\ [A-Z0-9\ ]{0,50}-----
        | (?:[\s>+"'] | \\n | [A-Za-z0-9+/=]{16,} | [\w-]{1,20}:\ [^\n]{0,100}\n)*+ )
    | Private-Lines:\ \d{1,3} (?:\s+[A-Za-z0-9+/=]{4,}(?!\S))++
    """,
    re.S | re.X,
)


def of(raw: RawTurn, role: str, error_lines: str) -> str:
    """An error alone is named by the lines that were picked from its output. `archiving` allows for their changing."""
    text = error_lines if role == "error" else _text(raw)
    if role in ("ran", "file"):
        text = text[:_ACTION_CHARS]
    return archive.make_id(f"{raw.id}\0{raw.time}\0{role}\0{text}")


def of_attached(prompt: str) -> str:
    """The blocks around a prompt are named after its id."""
    return archive.make_id(prompt + "\0attached")


def of_document(root: str, text: str) -> str:
    """A file that is given to `analyze` is named by its project and its text before redaction."""
    return archive.make_id(root + _cleaned(text))


def _text(raw: RawTurn) -> str:
    """The row's whole text counts, however a reader cuts it, and all that looks like a private tag is taken for one."""
    whole = raw.text if raw.whole is None else raw.whole
    if whole == raw.text and not _PRIVATE_LOOKING.search(text := _cleaned(whole)):
        return text
    return _cleaned(_PRIVATE_LOOKING.sub("<private>", whole))


def _cleaned(text: str) -> str:
    if not text.replace("\n", " ").isprintable():
        text = _CONTROLS.sub("", _ANSI.sub("", text)).replace("\r\n", "\n").replace("\r", "\n")
        text = text.replace("\xa0", " ").replace("\u202f", " ").encode(errors="replace").decode()
    if "<" in text:
        text = _without_private(_without_inserts(text))
    if "PRIVATE KEY" in text or "Private-Lines" in text:
        text = _KEY_BLOCK.sub("[redacted] ", text)
    return text.strip()


def _without_inserts(text: str) -> str:
    kept, start, opened = [], 0, None
    for tag in _INSERT_TAG.finditer(text):
        if not tag[1]:
            opened = opened or tag
        elif opened and opened[2] == tag[2]:
            kept.append(text[start : opened.start()])
            start, opened = tag.end(), None
    return "".join(kept) + text[start:]


def _without_private(text: str) -> str:
    spans, opened, doubtful = [], list[int](), deque[int]()
    for tag in _PRIVATE_TAG.finditer(text):
        if not tag[1]:
            (doubtful if _DOUBTFUL_TAG.match(text, tag.start()) else opened).append(tag.start())
        elif opened or doubtful:
            spans.append((opened.pop() if opened else doubtful.popleft(), tag.end()))
    kept, done = [], 0
    for start, end in sorted(spans + [(start, len(text)) for start in opened[:1]]):
        if start >= done:
            kept += [text[done:start], "[private]"]
        done = max(done, end)
    return "".join(kept) + text[done:]
