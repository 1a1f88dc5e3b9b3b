"""What a script of Codex's code mode ran, read from its JavaScript. Only a thread with no events of commands needs it.

Each `text(...)` prints one block of the script's output. The plain statements at a script's start are followed, to know
which call's result each block holds. From the first statement of any other form on, nothing is paired, unless the
script has only one call and prints only once.
"""

import re
from dataclasses import dataclass, field

MAX_CHARS = 200_000
_STRING = r"""(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\]|\\.)*+`)"""
# What follows a string that never closes is dropped, like a comment.
_TOKEN = re.compile(rf"""((?:String\.raw)?{_STRING})|["'`].*|//[^\n]*|/\*.*?(?:\*/|\Z)|\s+""", re.S)
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.S)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}

# These match a script's outline: it has no spaces or comments, string number N is §N§, and call number N is ¶N¶.
_NAME = r"[A-Za-z_$][\w$]{0,80}+"
_CONSTANT = re.compile(rf"const({_NAME})=(§\d+§)(?![+.\[])")
_CALL = re.compile(r"tools\.(\w+)\(((?:[^()]|\([^()]*+\))*+)\)")
_FIELD = re.compile(rf"[{{,](§\d+§|{_NAME})(?::(§\d+§|{_NAME}|\d+))?(?=[,}}])")
_VALUE = rf"await¶\d+¶|\(await¶\d+¶\)|awaitPromise\.all\(\[[¶\d,]*\]\)|{_NAME}"
_SHOWN = rf"(?P<shown>{_VALUE}|§\d+§)(?P<part>\.output)?"
_PRINT = rf"text\((?:(?P<json>JSON\.stringify\()?{_SHOWN}(?(json)(?:,null,\d)?\)))\)"
_STATEMENTS = [
    re.compile(form + r"(?![.(\[?|&+]);?")
    for form in (
        rf"(?:const|let|var)(?P<names>{_NAME}|\[[\w$,]+\])=(?P<value>await¶\d+¶|awaitPromise\.all\(\[[¶\d,]*\]\)|§\d+§)",
        _PRINT,
        rf"for\((?:const|let)(?P<each>[\w$]{{1,80}}?)of(?P<value>{_VALUE})\)(?P<open>\{{)?{_PRINT}(?(open);?\}})",
        rf"(?P<value>{_NAME})\.forEach\(\(?(?P<each>{_NAME})\)?=>{_PRINT}\)",
        r"(?P<value>await¶\d+¶)",
    )
]
_MAY_SKIP = re.compile(r"(?:if|for|while|switch|catch|exit)\(|function|return|throw|=>|&&|\|\||\?")


@dataclass
class Call:
    """A call of a tool. `given` has the arguments that are written out, and a lone string under "input"."""

    tool: str
    given: dict[str, str]
    is_certain: bool = False  # whether it is made whenever the script runs to its end


@dataclass
class Script:
    calls: list[Call] = field(default_factory=list)
    # For each block of output: the calls whose results it holds, and whether it has only their `output`.
    printed: list[tuple[list[int], bool]] = field(default_factory=list)


def read(source: str) -> Script:
    script, strings = Script(), list[str | None]()

    def outlined(token: re.Match[str]) -> str:
        if not token[1]:
            return ""
        strings.append(_string(token[1]))
        return f"§{len(strings) - 1}§"

    def numbered(call: re.Match[str]) -> str:
        script.calls.append(Call(call[1], _arguments(call[2], known)))
        return f"¶{len(script.calls) - 1}¶"

    outline = _TOKEN.sub(outlined, source) if len(source) <= MAX_CHARS else ""
    if "¶" in outline or outline.count("§") != 2 * len(strings):  # Outside a string, these are no JavaScript.
        return script
    known = {f"§{number}§": text for number, text in enumerate(strings) if text is not None}
    known |= {name: known[text] for name, text in _CONSTANT.findall(outline) if text in known}
    outline = _CALL.sub(numbered, outline)
    followed = _follow(outline, script)
    if len(script.calls) == outline.count("text(") == 1 and ".exit_code=" not in outline.replace("==", ""):
        script.printed = script.printed or [([0], False)]
    branch = _MAY_SKIP.search(outline, followed)
    for number in _numbers(outline[: branch.start()] if branch else outline):
        script.calls[number].is_certain = True
    return script


def _follow(outline: str, script: Script) -> int:
    """Fill in `script.printed`, and return how far the outline was understood."""
    names: dict[str, list[int]] = {}
    at = 0
    while found := next(filter(None, (form.match(outline, at) for form in _STATEMENTS)), None):
        parts = found.groupdict("")
        value, shown = (names.get(parts.get(key, ""), _numbers(parts.get(key, ""))) for key in ("value", "shown"))
        if parts.get("names", "").startswith("["):
            names |= {name: [call] for name, call in zip(parts["names"][1:-1].split(","), value, strict=False)}
        elif "names" in parts:
            names[parts["names"]] = value
        elif "each" in parts:
            if parts["each"] != parts["shown"] or not value:
                break
            script.printed += [([call], bool(parts["part"])) for call in value]
        elif "shown" in parts:
            script.printed.append((shown, bool(parts["part"])))
        at = found.end()
    return at


def _numbers(outline: str) -> list[int]:
    return [int(number) for number in outline.split("¶")[1::2]]


def _arguments(outline: str, known: dict[str, str]) -> dict[str, str]:
    if outline in known:
        return {"input": known[outline]}
    fields = [
        (known.get(key, key) if value and key[0] == "§" else key, value or key)
        for key, value in _FIELD.findall(outline)
    ]
    return {key: known.get(value, value) for key, value in fields if value in known or value.isdecimal()}


def _string(literal: str) -> str | None:
    """Return what a literal stands for, or None for a template that is filled in as the script runs."""
    if literal[-1] == "`" and "${" in _ESCAPE.sub("", literal):
        return None
    if literal.startswith("String.raw"):
        return literal.removeprefix("String.raw")[1:-1]
    text = _ESCAPE.sub(
        lambda m: _ESCAPED.get(m[4], m[4]) if m[4] else chr(int(m[1] or m[2] or m[3], 16)), literal[1:-1]
    )
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
