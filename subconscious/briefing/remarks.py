"""Which of the user's words may matter in a later session: a correction, a rule, a decision.

With no model this is a guess, right about one time in three, so such words are only ever quoted under their session.
"""

import functools
import math

from subconscious import weights
from subconscious.records import clip
from subconscious.text import cues, sentences, terms

MOST_CHARS = 170
_LEAST_BYTES = 10


def point(text: str) -> str:
    """Quote a short message whole. Of a longer one, quote the sentence most like a rule, with neighbours that fit."""
    if len(text) <= MOST_CHARS:
        return clip(text, MOST_CHARS)
    prose = list(filter(sentences.is_prose, sentences.split(text[:3000].replace("\\\n", "\n"))))
    if not prose:
        return ""
    best = max(range(len(prose)), key=lambda at: _likeness_to_a_rule(prose[at]))
    for first, last in ((best - 1, best + 1), (best, best + 1), (best - 1, best)):
        if first >= 0 and len(joined := sentences.join(prose[first : last + 1])) <= MOST_CHARS:
            return clip(joined, MOST_CHARS)
    return clip(prose[best], MOST_CHARS + 50)


def is_small_talk(text: str) -> bool:
    """Tell a message with no subject of its own, such as "ok", "continue" or "commit this"."""
    if len(text.encode()) < _LEAST_BYTES:  # "2" or "option B" answers something that a quote wouldn't show.
        return True
    return not telling_words(text) and not (" " in text and (cues.STANDING.is_in(text) or _corrects(text)))


def signals(text: str, quoted: str, *, opens: bool, interrupts: bool, answers: bool) -> dict[str, float]:
    """Describe `quoted`, the point of `text`, which may open its session, interrupt the agent or answer it."""
    return {
        "standing": cues.STANDING.is_in(quoted),
        "correcting": _corrects(quoted),
        "question": quoted.endswith(("?", "？")),
        "agrees": cues.AGREEING.opens(quoted),
        "command": text.startswith(("/", "@", "$")),
        "telling": math.log1p(min(len(telling_words(quoted)), 8)),
        "pasted": math.log(max(len(text), 300) / 300),
        "opens": opens,
        "interrupts": interrupts,
        "answers": answers,
        "base": 1,
    }


def likelihood(found: dict[str, float]) -> float:
    return 1 / (1 + math.exp(-weights.score(weights.REMARK, found)))


@functools.lru_cache(8)  # Several tests in a row ask for one message's.
def telling_words(text: str) -> frozenset[str]:
    return frozenset(terms.of(text[:400])) - cues.STOP - cues.COMMON


def _likeness_to_a_rule(sentence: str) -> int:
    return 2 * min(cues.STANDING.count(sentence), 2) + _corrects(sentence)


def _corrects(text: str) -> bool:
    return cues.negates(text) or cues.CORRECTING.is_in(text) or cues.OBJECTING.opens(text)
