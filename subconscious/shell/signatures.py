"""Keys under which the same error is found again, whatever its line numbers, folders and timings.

The tool hook makes these for most commands, so no pattern is compiled here.
"""

from __future__ import annotations

from subconscious import files

LOOSE = "~"
"""Starts a key that also leaves out the names in the line, and so needs a similar command to count."""

_CUES = (
    "err", "fail", "fatal", "panic", "not ", "cannot", "can't", "unable", "invalid", "unknown", "missing", "denied",
    "no such", "exception", "reject", "conflict", "refus", "illegal", "unexpected", "timed out", "×", "✖", "✗",
)  # fmt: skip
_SAYS_NOTHING = frozenset(
    """
    error errors err fatal fail fails failed failure failures failing warning warnings exit exited exiting status
    code command script task tasks run running finished with of in at a an the to for and is was be this see try
    more information test tests files file suites passed pass skipped total lint build check typecheck compile npm
    pnpm yarn make elifecycle lifecycle complete log can found hint usage help process returned non-zero aborted
    traceback most recent call last s ms husky pre-commit hook some were while checks expect expected received got
    want actual assert assertion assertionerror tobe toequal tocontain true false
    """.split()  # noqa: SIM905
)
_SOURCE_FILES = (".py", ".js", ".ts", ".go", ".rs", ".rb", ".java", ".c")
_NO_DIGITS = str.maketrans("", "", "0123456789")
_WRAPPING = "\"'`‘’“”()[]{}<>,.:;!?*=-|$#"
_QUOTES = tuple("\"'`‘“")
_END_CHARS, _END_LINES, _MOST_LINES = 20_000, 8, 25
_LINE_CHARS, _COMMAND_CHARS, _MOST_WORDS = 280, 280, 14
_MOST_PATH_WORDS = 4
_DISTINCT_CHARS = 12


def trouble(output: str, failed: bool) -> list[str]:
    """The lines of a live result that may be about an error."""
    if len(output) > 2 * _END_CHARS:
        output = f"{output[:_END_CHARS]}\n{output[-_END_CHARS:]}"
    lines = _colourless(output).lower().splitlines()
    ends = lines[:_END_LINES] + lines[-_END_LINES:] if failed or len(lines) <= _END_LINES else []
    found = list(dict.fromkeys(ends + with_cues("\n".join(lines))))
    return found if len(found) <= 2 * _MOST_LINES else found[:_MOST_LINES] + found[-_MOST_LINES:]


def with_cues(text: str) -> list[str]:
    """Searching the whole text for each cue is several times faster than searching each line."""
    lines = {}
    for cue in _CUES:
        end = 0
        while (position := text.find(cue, end)) >= 0:
            start, end = text.rfind("\n", 0, position) + 1, text.find("\n", position) % (len(text) + 1)
            lines[start] = text[start:end]
    return [lines[start] for start in sorted(lines)]


def _colourless(text: str) -> str:
    first, *rest = text.split("\x1b[")
    return first + "".join([piece.lstrip("0123456789;?")[1:] for piece in rest])


def keys(lines: list[str], command: str) -> list[list[str]]:
    """For each line that says more than that something failed: its exact key, then any loose one."""
    typed = {word.strip(_WRAPPING) for word in _words(command[:_COMMAND_CHARS].lower().translate(_NO_DIGITS))}
    return [found for line in lines if (found := _keys_of(line[:_LINE_CHARS].lower(), typed))]


def _keys_of(line: str, typed: set[str]) -> list[str]:
    exact, loose = [], []
    words = _words(_message(line))
    for raw in words[:_MOST_WORDS]:
        word = raw.strip(_WRAPPING)
        if word.startswith("/") and word.translate(_NO_DIGITS) in typed:
            exact.append(word.rstrip("/").rpartition("/")[2])  # It is what the error is about.
        word = _steady(word)
        if word:
            exact.append(word)
            if not (raw.startswith(_QUOTES) or word in typed or "/" in word or "." in word):
                loose.append(word)
    if not _tells(exact) or all(word in typed or _is_stock(word) for word in exact):
        return []
    ports = _ports(words) if "conn" in line or "addr" in line else []
    found = [files.checksum(" ".join(exact + ports))]
    if _tells(loose) and len(loose) > 2:
        found.append(LOOSE + files.checksum(" ".join(loose + ports)))
    return found


def _ports(words: list[str]) -> list[str]:
    """In a line about a connection, the port says which service it is about. A file's line number is no port."""
    found = []
    for before, raw in zip(["", *words], words, strict=False):
        host, mark, port = raw.strip(_WRAPPING).replace("port=", "port:").rpartition(":")
        is_address = bool(mark) and ("//" in host or "/" not in host) and not host.endswith(_SOURCE_FILES)
        port = port.partition("/")[0]
        if port.isdecimal() and (is_address or before.strip(_WRAPPING) == "port" or raw.startswith(":")):
            found.append(port)
    return found[-1:]


def _words(text: str) -> list[str]:
    """An absolute path is one word, though a folder's name may have spaces in it."""
    words = text.split()
    if "/" not in text:
        return words
    found, start = [], 0
    while start < len(words):
        end = start + 1
        if words[start].lstrip(_WRAPPING).startswith("/"):
            end += _rest_of_path(words[start : start + _MOST_PATH_WORDS])
        found.append("_".join(words[start:end]))
        start = end
    return found


def _rest_of_path(words: list[str]) -> int:
    """How many of the later words belong to the path that the first begins."""
    length = 0
    for position, word in enumerate(words[1:], 1):
        if words[position - 1][-1] in _WRAPPING or word[0] in _WRAPPING + "/&":
            break
        length = position if "/" in word else length
    return length


def _message(line: str) -> str:
    """Without what a task runner, a logger or the shell put before it."""
    for mark in (" error: ", " fatal: ", "sh: ", "(eval):"):
        position = line.find(mark)
        if position >= 0:
            return line[position + 1 :] if mark[0] == " " else line[position + len(mark) :].removeprefix("line ")
    return line


def _steady(word: str) -> str:
    """What stays the same from one run to the next. HTTP statuses do."""
    if word.isalpha() or (len(word) == 3 and word.isdigit() and word[0] in "45"):
        return word
    if word.startswith(("/", "~/", "http")) or not word.strip("0123456789abcdef.-"):
        return ""
    return word.translate(_NO_DIGITS).strip(_WRAPPING + "/%×✖✗")


def _tells(words: list[str]) -> bool:
    telling = [word for word in words if not _is_stock(word)]
    return len(telling) > 1 or "not" in telling or any(len(word) >= _DISTINCT_CHARS for word in telling)


def _is_stock(word: str) -> bool:
    """Also as in "web:test", "@shop/web#lint" and "expect(received).toBe(expected)"."""
    task = word.replace("#", ":").split(":")[1:]
    return word in _SAYS_NOTHING or word.startswith("expect(") or not _SAYS_NOTHING.isdisjoint(task)
