"""Split text into sentences, and tell prose from logs and code."""

_ENDS = (". ", "? ", "! ", "。", "？", "！")


def split(text: str) -> list[str]:
    """List the sentences and lines, each with its closing mark, without Markdown's decoration. None is empty."""
    if "**" in text:
        text = "\n".join(map(without_bold, text.split("\n")))
    for mark in _ENDS:
        text = text.replace(mark, mark + "\n")
    lines = [line.strip() for line in text.split("\n") if not _is_decoration(line)]
    return [line.lstrip("# ") if line.startswith("##") else line for line in lines]


def join(sentences: list[str]) -> str:
    """Put sentences on one line. A full-width mark needs no space after it."""
    return " ".join(sentences).replace("。 ", "。").replace("？ ", "？").replace("！ ", "！")


def is_prose(text: str) -> bool:
    """Tell whether the text is made of words, unlike a line of a log, a table or code."""
    start = text.lstrip()[:300]
    letters = sum(map(str.isalpha, start)) + start.count(" ") - start.count("  ")
    return letters >= 0.8 * len(start) > 0 and not start.startswith(("at ", "|", "[", "{", "$"))


def _is_decoration(line: str) -> bool:
    """Tell a rule, a fence, or the number before an item of a list. "8080." is an answer."""
    bare = line.strip().strip("-=_*|#✅ ")
    is_number = len(bare) <= 3 and line.endswith(". ") and bare[:-1].isdigit()
    return not bare or is_number or (bare.startswith("```") and "`" not in bare.lstrip("`"))


def without_bold(line: str) -> str:
    """Take out the pairs of marks around words. `dist/**`, `**kwargs` and `2**10` are code, and stay."""
    parts = line.split("**")
    in_code = is_bold = False
    for at in range(1, len(parts)):
        before, after = parts[at - 1], parts[at]
        in_code ^= before.count("`") % 2 == 1
        closes, is_bold = is_bold, not (is_bold or in_code) and at + 1 < len(parts) and _could_be_bold(before, after)
        if not (closes or is_bold):
            parts[at] = "**" + after
    return "".join(parts)


def _could_be_bold(before: str, words: str) -> bool:
    is_attached = before[-1:].isascii() and (before[-1:].isalnum() or before.endswith(("/", ")", "*")))
    return not is_attached and words[:1] not in " /*" and words[-1] not in " /([{" and words.count("`") % 2 == 0
