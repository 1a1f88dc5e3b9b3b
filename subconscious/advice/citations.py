"""Which sources a model's reply cites: in a field, or with marks such as "[2]" in its text."""

import re

from subconscious.advice.material.request import Request
from subconscious.model import reply

_LABEL = re.compile(r"[\[#]?(S?\d{1,6})(?:\.0)?\]?", re.I)
_MARK = r"\[S?\d{1,3}(?:, ?S?\d{1,3})*\]"
_MARKS = rf"(?:\b(?:see|hits?|sources?):? )*{_MARK}(?:(?:,? |,| and )?{_MARK})*"
_CODE_OR_MARKS = re.compile(rf"`[^`]*`| ?\({_MARKS}\)|\b(?:according to|per) {_MARKS}[,:] | ?{_MARKS}", re.I)


def in_field(value: object, request: Request) -> list[str]:
    words = [word for item in reply.several(value) for word in str(item).replace(",", " ").split()]
    labels = [found[1].upper() for word in words if (found := _LABEL.fullmatch(word))]
    return [label for label in labels if label in request.sources]


def in_text(text: str, request: Request) -> tuple[str, list[str]]:
    """The text without its marks, which mean nothing to the agent, and their labels. `argv[1]` is no mark."""
    text, labels = " ".join(text.split()), list[str]()
    told = " ".join(" ".join(source.said for source in request.sources.values()).split())

    def without_marks(found: re.Match[str]) -> str:
        named = re.findall(r"S?\d+", found[0].upper())
        word_before = text[: found.start()].rpartition(" ")[2]
        is_copied = bool(word_before) and word_before + found[0] in told
        if found[0].startswith("`") or is_copied or not request.sources.keys() >= set(named):
            return found[0]
        labels.extend(named)
        return ""

    return _CODE_OR_MARKS.sub(without_marks, text).strip(), labels
