"""Reduce raw text to what is worth keeping. Secrets are redaction.py's job."""

import re

from subconscious.records import TAG

PRIVATE = "[private]"
ANSI = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P_^][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])")
_CONTROLS = dict.fromkeys([*range(9), 11, 12, *range(14, 32), *range(127, 160), 0xFEFF, 0x200B])
_PRIVATE_TAG = re.compile(r"<\s{0,8}(/?)\s{0,8}private(?:\s[^<>]{0,200})?>", re.I)
_NOT_SAID = re.compile(rf"<(/?)({TAG}|system-reminder)>")
_KEY_BLOCK = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:(?!-----).){0,20000}+-----END [A-Z0-9 ]{0,50}-----|(?:\s|\\n|[A-Za-z0-9+/=]{16,}|[\w-]{1,20}: .*?\n)*+)",
    re.S,
)
_TELLING = re.compile(
    r"\w(?:Error|Exception)(?: \(\w+\))?: |^\W{0,3}(?:[\w./-]{1,80}: )?(?i:error|fatal|panic|failed)\b(?![(=,_.]| =)"
    r"|[\d):\]] (?i:error|fatal)(?:\[\w+\]| \w+\d)?:|\b(?:ERROR|FATAL|FAILED|FAIL|FAILURE|PANIC)(?:[:\]]| [^=])"
    r"|\bERR[_!]|^E {3}|panicked at|Caused by:|Segmentation fault|undefined reference|: [Ff]ailed\b"
    r"|\bE(?:CONN\w+|NOENT|ACCES|ADDRINUSE|TIMEDOUT|PERM|NOSPC|MFILE|PIPE):"
    r"|: (?:[Pp]ermission denied|command not found|No such file|[Cc]onnection refused|[Nn]o space left)"
)
_HINTS = ("error", "exception", "fatal", "panic", "fail", "err", "e   ", "caused by", "fault", "undefined ref",
          "denied", "not found", "no such", "refused", "no space", "econn", "enoent")  # fmt: skip
_CODE = ("raise ", "except ", "#", "//", "def ", "class ", "return ", "if ", "throw ", "catch", '"', "'", ">>>", "*")
_ENDS = 1500
_MOST_LINES = 4


def plain(text: str) -> str:
    """Without terminal codes, private sections, key blocks and text that a host or we ourselves put in."""
    if not text.replace("\n", " ").isprintable():
        text = ANSI.sub("", text).replace("\r\n", "\n").replace("\r", "\n").translate(_CONTROLS)
        text = text.encode(errors="replace").decode()
    return _without_sections(text).strip()


def error_lines(output: str, failed: bool) -> str:
    """The few lines, from the two ends of a command's output, that say what went wrong."""
    output = _without_sections(output)
    if len(output) > 2 * _ENDS:  # Whole lines only: half a secret can't be recognised.
        output = output[:_ENDS].rpartition("\n")[0] + "\n" + output[-_ENDS:].partition("\n")[2]
    lowered, found = output.lower(), []
    if not failed and not any(hint in lowered for hint in _HINTS):
        return ""
    lines = [line.strip() for line in plain(output).split("\n")]
    for line in lines:
        if not line.startswith(_CODE) and _TELLING.search(line):
            found.append(line)
    if failed and not found:
        found = [line for line in lines if line and not line.startswith(("Exit code", "Command exited"))][-2:]
    found = list(dict.fromkeys(found))
    return "\n".join(found if len(found) <= _MOST_LINES else found[:2] + found[-2:])


def _without_sections(text: str) -> str:
    if "<" in text:
        text = _without_private(_without_inserts(text))
    return _KEY_BLOCK.sub("[redacted] ", text) if "PRIVATE KEY" in text else text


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
