"""The statements and actions in a conversation that memory could contradict."""

import functools

from subconscious.records import SPEAKERS, Turn, clip
from subconscious.shell import commandline
from subconscious.text import cues, sentences, terms

_PER_TURN = 4
_END_CHARS = 4000
_REMEMBERED = 100


def find(turns: list[Turn]) -> list[str]:
    """List the claims, latest first: commands, edits, each turn's most specific sentences, and whole exchanges."""
    found = []
    for position in range(len(turns) - 1, -1, -1):
        turn = turns[position]
        if turn.role not in SPEAKERS:
            found += _of_action(turn)
            continue
        best = [text for score, _, text in _ranked(turn.text)[:_PER_TURN] if score >= 2]
        if best and position and turn.role == "assistant":
            found.append(f"{turns[position - 1].text[:300]}\n{turn.text[:500]}")
        found += best
    return list(dict.fromkeys(found))


@functools.lru_cache(2000)
def telling(text: str) -> frozenset[str]:
    """Give the terms that tell what a text is about. A long paste counts by its two ends."""
    return frozenset(terms.of(_ends(text))) - cues.STOP - cues.COMMON - cues.COURTESIES


def new_words(text: str, earlier: list[Turn]) -> frozenset[str]:
    """Give the telling terms of a text that the latest messages in `earlier` lack."""
    said = [turn.text for turn in earlier if turn.role in SPEAKERS][-_REMEMBERED:]
    return telling(text).difference(*map(telling, said))


def is_work(turn: Turn) -> bool:
    return bool(turn.edited or (turn.role == "ran" and commandline.work(turn.text)))


def condense(text: str, limit: int) -> str:
    """Cut a text to one line of about `limit` characters, keeping its most specific sentences in order."""
    if len(text) <= limit:
        return clip(text, limit)
    kept, ranked = dict[int, str](), _ranked(text)
    longest = limit * 2 // 3 if ranked[1:] else limit - 1  # A line of code or log must not take all the room.
    for _, position, sentence in ranked:
        if len(short := clip(sentence, longest)) < limit:
            kept[position] = short
            limit -= len(short) + 3
    return " ".join(
        ("… " if position and position - 1 not in kept else "") + kept[position] for position in sorted(kept)
    )


def _of_action(turn: Turn) -> list[str]:
    if turn.role == "ran":
        return [
            " ".join(call.without_message())
            for call in commandline.work(turn.text)[:2] or commandline.calls(turn.text)[:1]
        ]
    return [turn.edited] if turn.edited else []


def _ends(text: str) -> str:
    return text if len(text) <= 2 * _END_CHARS else f"{text[:_END_CHARS]}\n{text[-_END_CHARS:]}"


@functools.lru_cache(200)
def _ranked(text: str) -> list[tuple[float, int, str]]:
    """List (substance, position, sentence), best first."""
    said = dict.fromkeys(sentences.split(_ends(text)))
    return sorted(((_substance(text), position, text) for position, text in enumerate(said)), key=lambda row: -row[0])


def _substance(sentence: str) -> float:
    """Numbers, names and versions count most, then words of decision or diagnosis. Length alone soon stops counting."""
    words = set(terms.of(sentence))
    own = telling(sentence)
    if not own:
        return 0
    marks = sum(map(_is_exact, sentence.split()))
    breadth = min(len(own) + 0.5 * len(words & cues.COMMON), 5)
    return breadth + 1.5 * min(marks, 2) + min(len(words & cues.CONCLUDING), 2) + 0.01 * min(len(own), 20)


def _is_exact(word: str) -> bool:
    """Tell a number, an identifier or an acronym."""
    return "_" in word or any(c.isdigit() for c in word) or any(c.isupper() for c in word.strip("(\"'`")[1:])
