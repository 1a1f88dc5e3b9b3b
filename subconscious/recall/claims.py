"""The statements in a conversation that memory could contradict."""

from subconscious.recall import excerpts, terms, vocabulary
from subconscious.records import Turn

_PER_TURN = 4


def find(turns: list[Turn]) -> list[str]:
    """Latest first: each turn's most specific sentences, and each exchange as a whole for the topic."""
    found = []
    for place in range(len(turns) - 1, -1, -1):
        turn = turns[place]
        scored = [(_substance(text), text) for text in excerpts.sentences(turn.text[:6000])]
        best = [text for score, text in sorted(scored, key=lambda pair: -pair[0])[:_PER_TURN] if score >= 2]
        if best and place and turn.role == "assistant":
            found.append(f"{turns[place - 1].text[:300]}\n{turn.text[:500]}")
        found += best
    return list(dict.fromkeys(found))


def _substance(sentence: str) -> float:
    """Numbers, names and versions count most, then words of decision or diagnosis; pleasantries count nothing."""
    words = set(terms.of(sentence))
    telling = words - vocabulary.STOP - vocabulary.COMMON
    if not telling:
        return 0
    marks = sum(any(c.isdigit() for c in word) or "_" in word or not word[1:].islower() for word in sentence.split())
    return len(telling) + 0.5 * len(words & vocabulary.COMMON) + min(marks, 3) + len(words & vocabulary.CONCLUDING)
