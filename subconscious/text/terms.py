"""Text to search terms, the same way for the index and for queries."""

from __future__ import annotations

import itertools

import tantivy

from subconscious.text import scripts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

TOKENIZER = "words"
_LONGEST_WORD = 300
_MOST_REMEMBERED = 50_000
_SHAPES = bytes.maketrans(  # `?` stands for all beyond ASCII.
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZ" + b"abcdefghijklmnopqrstuvwxyz0123456789?" + b"\t\n\r", b"A" * 26 + b"a" * 37 + b"   "
)


class _Remembered(dict[str, str]):
    """A function's answers, by its argument. functools would cost the prompt hook a fifth of a Python start."""

    def __init__(self, work: Callable[[str], str]) -> None:
        self._work = work

    def __missing__(self, word: str) -> str:
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        self[word] = found = self._work(word)
        return found


def _english() -> tantivy.TextAnalyzer:
    builder, filters = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple()), tantivy.Filter
    for step in (filters.remove_long(64), filters.lowercase(), filters.ascii_fold(), filters.stemmer("english")):
        builder = builder.filter(step)
    return builder.build()


def of(text: str) -> list[str]:
    return ANALYZER.analyze(prepare(text))


def prepare(text: str) -> str:
    """Do what the analyzer can't: `retryPolicy` also gives `retry Policy`, and unspaced scripts give bigrams."""
    if not text.isascii():
        import unicodedata

        text = unicodedata.normalize("NFKC", text.encode(errors="replace").decode())
        text = " ".join([word if word.isascii() else _SCRIPTS[word] for word in text.split()])
    # Few words have a hump, and a search of the text's shape finds them much faster than a look at each.
    shape = f"{text} ".encode("ascii", "replace").translate(_SHAPES).replace(b"AAa", b"aAa")
    pieces, end = [], 0
    while (hump := shape.find(b"aA", end)) >= 0:
        done, start, end = end, shape.rfind(b" ", 0, hump) + 1, shape.find(b" ", hump)
        pieces += [text[done:start], _HUMPS[text[start:end]]]
    return "".join(pieces) + text[end:]


def names(text: str) -> list[list[str]]:
    """List the parts of each identifier in the text, such as `claim_event`, `retryPolicy` or `apply-credit`."""
    found = []
    for word in dict.fromkeys(text.split()):
        if ("_" in word or "-" in word or not (word.islower() or word.istitle() or word.isupper())) and len(
            word
        ) <= _LONGEST_WORD:
            for name in "".join([c if c.isascii() and (c.isalnum() or c in "_-") else " " for c in word]).split():
                parts = [hump for part in name.replace("-", " ").replace("_", " ").split() for hump in _humps(part)]
                found += [parts] if len(parts) > 1 and parts not in found else []
    return found


def _split_humps(word: str) -> str:
    if word.isupper() or word.istitle() or len(word) > _LONGEST_WORD:
        return word
    found = []
    for name in "".join([c if c.isalnum() else " " for c in word]).split():
        parts = _humps(name)
        found += [name, *parts] if parts[1:] else parts
    return " ".join(found)


def _humps(name: str) -> list[str]:
    """`parseHTTPReply` is parse, HTTP and Reply. `iOS` and `URLs` stay whole."""
    cuts = [
        position
        for position in range(2, len(name) - 1)
        if name[position].isupper()
        and (
            not name[position - 1].isupper()
            or (name[position + 1].islower() and name[position + 2 : position + 3].islower())
        )
    ]
    return [name[start:end] for start, end in zip([0, *cuts], [*cuts, len(name)], strict=True)]


def _split_scripts(word: str) -> str:
    found: list[str] = []
    for script, characters in itertools.groupby(word, _script):
        run = "".join(characters)
        if script == "cyrillic":
            found += _RUSSIAN.analyze(run.replace("ё", "е"))
        elif script == "spaced":
            found.append(run)
        elif script != "hiragana" or run == word:  # Next to other scripts, hiragana mostly spells grammar.
            found += [run[position : position + 2] for position in range(max(1, len(run) - 1))]
    return " ".join(found)


def _script(character: str) -> str:
    if not scripts.is_unspaced(character):
        return "cyrillic" if "\u0400" <= character <= "\u04ff" else "spaced"
    return "hiragana" if "\u3040" <= character < "\u30a0" else "kana" if "\u30a0" <= character < "\u3100" else "block"


def _russian() -> tantivy.TextAnalyzer:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple()).filter(tantivy.Filter.lowercase())
    return builder.filter(tantivy.Filter.stemmer("russian")).build()


ANALYZER, _RUSSIAN = _english(), _russian()
_HUMPS, _SCRIPTS = _Remembered(_split_humps), _Remembered(_split_scripts)
