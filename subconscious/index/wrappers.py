"""Recognise the block that a wrapper app puts around prompt after prompt, by its repetition around differing text.

A prompt is a row of sentences and tags. Two near ones that recur in several different prompts are stock text. A run of
stock text at either end is a wrapper if it is inside a tag, or longer than anyone would type again word for word. Half
that length will do for several sentences that a blank line sets apart.
"""

from __future__ import annotations

import os
import zlib

from subconscious import files
from subconscious.records import letters

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from re import Pattern

    from subconscious.index.layout import Shard

Marks = dict[int, list[int]]
"""For each pair of near sentences, the prompts that held it. Both are checksums."""
Span = tuple[int, int]
Pair = tuple[int, int, int]
"""A mark, and the positions of its two sentences."""

LEAST_CHARS = 120
_KNOWN_TAGS = ("system_instruction", "system-instruction")  # These say what they are, from the first prompt on.
_LEAST_PROMPTS = 3
_SEVERAL_SENTENCES = 3
_MOST_GAP = 2  # sentences that differ each time, such as a workspace's name
_END_CHARS = 4000
_MOST_MARKS = 400
_MOST_STOCK = 3000
_FILLED_IN = r"""(?<![!-~])[A-Za-z'"(`.:]*+[0-9/_@=#\\-][!-~]*"""
_SENTENCE = r"</?[\w-]+[^<>\n]*>|[^\s<](?:[^\n.!?。<]++|[.!?](?!\s))*[.!?。]?|<"
_last: dict[str, tuple[list[Span], list[Pair]]] = {}


def stock_of(shards: Iterable[Shard]) -> set[int]:
    """Only of those in which a past prompt had a wrapper. Most stock text is none, and needs no search."""
    return {mark for shard in shards if os.path.exists(_in_use_file(shard.folder)) for mark in learnt(shard.folder)}


def learnt(folder: str) -> list[int]:
    return list(files.read_json(_file(folder)).get("stock", ()))


def note_use(folder: str) -> None:
    files.write(_in_use_file(folder), "")


def add_marks(marks: Marks, prompt: str) -> None:
    """Note what a session's prompt has at its ends."""
    if not (_has_room(prompt) or prompt.startswith("<")):
        return
    name = zlib.crc32(" ".join(prompt.split()).encode(errors="replace"))
    for mark, _, _ in _parsed(prompt)[1]:
        if mark in marks or len(marks) < _MOST_MARKS:
            prompts = marks.setdefault(mark, [])
            if name not in prompts and len(prompts) < _LEAST_PROMPTS:
                prompts.append(name)


def learn(folder: str, sessions: Iterable[Marks]) -> set[int]:
    """Add to the stock text of the shard in `folder`, and return what is new. Of too much, the commonest is kept."""
    holders: dict[int, set[int]] = {}
    for marks in sessions:
        for mark, prompts in marks.items():
            holders.setdefault(mark, set()).update(prompts)
    ranked = sorted((len(prompts), mark) for mark, prompts in holders.items() if len(prompts) >= _LEAST_PROMPTS)
    known, recurring = learnt(folder), [mark for _, mark in ranked[-_MOST_STOCK:]]
    if new := set(recurring).difference(known):
        seen = set(recurring)
        stock = [*(mark for mark in known if mark not in seen), *recurring]
        files.write_json(_file(folder), {"stock": stock[-_MOST_STOCK:]})
    return new


def strip(prompt: str, stock: set[int]) -> str:
    """What the user typed. A prompt that is all stock text, and has no tag, is one that they like to paste."""
    has_own_tag = any(f"<{tag}>" in prompt for tag in _KNOWN_TAGS)
    if not has_own_tag and not (stock and (_has_room(prompt) or "<" in prompt)):
        return prompt
    spans, pairs = _parsed(prompt)
    recurring = {at for mark, *pair in pairs if mark in stock for at in pair}
    if not (recurring or has_own_tag):
        return prompt
    texts = [prompt[start:end] for start, end in spans]
    known = [at in recurring for at in range(len(spans))]
    breaks = {at for at in range(1, len(spans)) if prompt.count("\n", spans[at - 1][1], spans[at][0]) > 1}
    head = _wrapper_length(texts, known, breaks)
    tail = _wrapper_length(texts[head:][::-1], known[head:][::-1], {len(spans) - at for at in breaks})
    if head + tail >= len(spans):
        return "" if prompt.lstrip().startswith("<") else prompt
    return prompt[spans[head - 1][1] if head else 0 : spans[-tail][0] if tail else len(prompt)].strip()


def _has_room(prompt: str) -> bool:
    """For a wrapper that has no tag."""
    return letters(prompt, LEAST_CHARS) >= (LEAST_CHARS // 2 if prompt.count("\n") > 1 else LEAST_CHARS)


def _file(folder: str) -> str:
    return folder + "/wrappers.json"


def _in_use_file(folder: str) -> str:
    return folder + "/wrapped"


def _parsed(prompt: str) -> tuple[list[Span], list[Pair]]:
    """Each prompt is marked and then stripped, so the last one is remembered."""
    if prompt not in _last:
        import re  # Few projects have a wrapper, and the prompt hook is faster without it.

        spans, filled_in = _sentences(prompt, re.compile(_SENTENCE)), re.compile(_FILLED_IN)
        _last.clear()
        _last[prompt] = spans, _pairs([_shape(prompt[start:end], filled_in) for start, end in spans])
    return _last[prompt]


def _sentences(prompt: str, sentence: Pattern[str]) -> list[Span]:
    """Of a long paste, only those near its ends."""
    if len(prompt) <= 2 * _END_CHARS:
        return [found.span() for found in sentence.finditer(prompt)]
    ends = [*sentence.finditer(prompt, 0, _END_CHARS), *sentence.finditer(prompt, len(prompt) - _END_CHARS)]
    return [found.span() for found in ends]


def _pairs(shapes: list[str]) -> list[Pair]:
    """A mark for each sentence with each of the next two. A long one is a mark by itself."""
    return [
        (zlib.crc32(f"{shape}\n{shapes[other]}".encode(errors="replace")), at, other)
        for at, shape in enumerate(shapes)
        for other in ((at,) if len(shape) >= LEAST_CHARS else range(at + 1, min(at + 3, len(shapes))))
        if shape or shapes[other]
    ]


def _shape(sentence: str, filled_in: Pattern[str]) -> str:
    """Without paths, numbers and ids, which a wrapper fills in."""
    return sentence.split()[0] if sentence.startswith("<") else " ".join(filled_in.sub("", sentence).split())


def _wrapper_length(texts: list[str], known: list[bool], breaks: set[int]) -> int:
    """How many sentences at the start are a wrapper's. `breaks` follow a blank line. The other end comes reversed."""
    length = 0
    while block := _tagged_length(texts[length:], known[length:]):
        length += block
    end = size = 0
    for at in range(length, len(texts)):
        if known[at]:
            end, size = at + 1, size + letters(texts[at], LEAST_CHARS) + 1
        elif not end or at - end >= _MOST_GAP:
            break
    stands_apart = end in breaks and end - length >= _SEVERAL_SENTENCES
    return end if size >= (LEAST_CHARS // 2 if stands_apart else LEAST_CHARS) else length


def _tagged_length(texts: list[str], known: list[bool]) -> int:
    """Of a block between two tags of one name, if it is stock text for a good part."""
    if not texts or not _tag_name(texts[0]):
        return 0
    for at in range(1, len(texts)):
        if _tag_name(texts[at]) == _tag_name(texts[0]):
            if _tag_name(texts[0]) in _KNOWN_TAGS:
                return at + 1
            stock = sum([len(texts[inner]) for inner in range(1, at) if known[inner]])
            return at + 1 if stock and 3 * stock >= sum(map(len, texts[1:at])) else 0
    return 0


def _tag_name(text: str) -> str:
    return text.strip("</>").partition(" ")[0] if text.startswith("<") else ""
