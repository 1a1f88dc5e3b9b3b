"""The one reader of command lines. It knows quoting, pipes, lists, redirections, here-documents and substitutions.

It is our own for two reasons. The tool hook reads every command, and loading a parser takes longer than the whole hook
may (in bare Python starts: shlex 0.7, tree-sitter 2.3, bashlex 10). And the archive cuts long commands short, so it
must make the best of any text, and never refuse one.
"""

from __future__ import annotations

MOST_CHARS = 100_000
_MOST_DEPTH = 4
_JOINTS = ("&&", "||", "|&", ";;", "|", ";", "&", "\n", "(", ")")
_REDIRECTIONS = ("&>>", "<<<", "<<-", "&>", ">>", ">&", ">|", "<<", "<&", ">", "<")
_ENDS_A_WORD = " \t\r\n|&;()<>"
_KEYWORDS = ("if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac", "{", "}", "!")
_SHELLS = ("sh", "bash", "zsh", "dash")
_NOWHERE = "/dev/null"


class Step:
    """One simple command. `words` are its program and arguments, as the program gets them."""

    def __init__(self, joint: str, start: int) -> None:
        self.joint = joint  # what stands between it and the step before: "", "&&", "||", "|", ";" or "&"
        self.start = self.end = start  # in the command line, up to its last word
        self.variables: list[str] = []  # that are set for it, as NAME=VALUE
        self.words: list[str] = []
        self.writes: list[str] = []  # the files that its output goes to
        self.reads: list[str] = []  # the files that its input comes from
        self.inputs: list[str] = []  # the texts of its here-documents and here-strings
        self.is_muted = False  # some of its output is thrown away
        self.is_inner = False  # it is inside `$(...)`, or the script of `sh -c`
        self.is_conditional = False  # it is part of an `if`, a loop or a negation, which decides the exit status
        self.in_background = False


def steps(command: str) -> list[Step]:
    """Every simple command of a line, in order. Inner ones follow the step that holds them."""
    if command not in _known:
        if len(_known) >= _MOST_KNOWN:
            _known.clear()
        _known[command] = _Reader(command[:MOST_CHARS], 0, 0).read()
    return _known[command]


_MOST_KNOWN = 200
_known: dict[str, list[Step]] = {}  # Each command is compared many times, and functools is slow to import.


class _Reader:
    def __init__(self, text: str, position: int, depth: int) -> None:
        self._text, self._at, self._depth = text, position, depth
        self._found: list[Step] = []
        self._inner: list[Step] = []
        self._documents: list[tuple[str, Step]] = []  # of this line: the word that ends each, and whose it is
        self._step = Step("", position)

    def read(self, *, until_bracket: bool = False) -> list[Step]:
        """To the end, or past the bracket that closes a substitution."""
        text, brackets = self._text, 0
        while self._at < len(text):
            if text[self._at] in " \t\r":
                self._at += 1
            elif text.startswith("\\\n", self._at):
                self._at += 2
            elif text[self._at] == "#":
                self._at = self._line_end()
            elif text[self._at] not in _ENDS_A_WORD or text.startswith(("<(", ">("), self._at):
                self._add_word()
            elif redirection := self._take(_REDIRECTIONS):
                self._redirect(redirection)
            else:
                joint = self._take(_JOINTS)
                brackets += (joint == "(") - (joint == ")")
                if until_bracket and brackets < 0:
                    break
                self._end_step(joint)
        self._end_step("")
        return self._found

    def _take(self, marks: tuple[str, ...]) -> str:
        found = next((mark for mark in marks if self._text.startswith(mark, self._at)), "")
        self._at += len(found)
        return found

    def _line_end(self) -> int:
        return self._text.find("\n", self._at) % (len(self._text) + 1)

    def _add_word(self) -> None:
        step, start = self._step, self._at
        word = self._word()
        typed = self._text[start : self._at]
        if typed.isdigit() and self._text.startswith(("<", ">"), self._at):
            return  # the number of a stream
        if not step.words and typed in _KEYWORDS:
            step.is_conditional |= typed not in "{}"
            return
        if not (step.words or step.variables):
            step.start = start
        is_assignment = not step.words and "=" in typed and typed.partition("=")[0].isidentifier()
        (step.variables if is_assignment else step.words).append(word)
        step.end = self._at

    def _redirect(self, mark: str) -> None:
        while self._text.startswith((" ", "\t"), self._at):
            self._at += 1
        target = self._word()
        if mark in ("<<", "<<-"):
            self._documents.append((target, self._step))
        elif mark == "<<<":
            self._step.inputs.append(target)
        elif mark == "<":
            self._step.reads.append(target)
        elif target == _NOWHERE and ">" in mark:
            self._step.is_muted = True
        elif ">" in mark and not (mark == ">&" and target in ("1", "2", "-")):
            self._step.writes.append(target)

    def _end_step(self, joint: str) -> None:
        step = self._step
        is_empty = not (step.words or step.variables or step.writes) or step.words[:1] in (["for"], ["case"])
        if not is_empty:
            step.in_background = joint == "&"
            self._found.append(step)
            self._read_script(step.words)
        self._found += self._inner
        self._inner = []
        if joint == "\n":
            self._read_documents()
        if joint in ("(", ")") or (is_empty and joint == "\n"):  # The joint before it still waits for its step.
            joint = step.joint if is_empty else ""
        self._step = Step({"\n": ";", ";;": ";", "|&": "|"}.get(joint, joint), self._at)
        if step.words[:1] == ["for"]:  # Its list is what the loop's body works on.
            self._step.reads += step.words[3:]

    def _read_script(self, words: list[str]) -> None:
        if words and words[0].rpartition("/")[2] in _SHELLS and words[2:] and words[1] in ("-c", "-lc", "-ec", "-ic"):
            self._read_inner(words[2], 0, until_bracket=False)

    def _read_inner(self, text: str, position: int, *, until_bracket: bool) -> int:
        """Returns where the inner command ends."""
        if self._depth >= _MOST_DEPTH:
            return len(text)
        reader = _Reader(text, position, self._depth + 1)
        for step in reader.read(until_bracket=until_bracket):
            step.is_inner = True
            self._inner.append(step)
        return reader._at

    def _read_documents(self) -> None:
        for last, step in self._documents:
            lines = []
            while self._at < len(self._text) and (line := self._up_to("\n")).strip() != last:
                lines.append(line)
            step.inputs.append("\n".join(lines))
        self._documents = []

    def _word(self) -> str:
        """Without its quotes. Variables and substitutions stay as they were typed."""
        text, parts, in_quotes = self._text, [], False
        while self._at < len(text):
            start, character = self._at, text[self._at]
            self._at += 1
            if text.startswith("(", self._at) and (character == "$" or (character in "<>" and not in_quotes)):
                self._at = self._read_inner(text, start + 2, until_bracket=True)
                parts.append(text[start : self._at])
            elif character in _ENDS_A_WORD and not in_quotes:
                self._at = start
                break
            elif character == '"':
                in_quotes = not in_quotes
            elif character == "'" and not in_quotes:
                parts.append(self._up_to("'"))
            elif character == "`":
                self._read_inner(inner := self._up_to("`"), 0, until_bracket=False)
                parts.append(f"`{inner}`")
            elif character == "\\":
                escaped, self._at = text[start + 1 : start + 2], start + 2
                parts.append("\\" + escaped if in_quotes and escaped not in '"$`\\\n' else escaped.strip("\n"))
            else:
                parts.append(character)
        self._at = min(self._at, len(text))
        return "".join(parts)

    def _up_to(self, mark: str) -> str:
        start, end = self._at, self._text.find(mark, self._at) % (len(self._text) + 1)
        self._at = end + 1
        return self._text[start:end]
