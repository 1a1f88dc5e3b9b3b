"""Which of the user's words may matter in a later session: a correction, a rule, a decision.

With no model this is a guess, right about one time in three, so such words are only ever quoted under their session.
"""

import functools
import math
import re

from subconscious import weights
from subconscious.recall import excerpts
from subconscious.records import clip
from subconscious.text import cues, terms

MOST_CHARS = 170
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\\?\n+")
_STANDING = re.compile(
    r"\b(?:always|never|ever|only|must|should(?:n'?t)?|make sure|ensure|keep in mind|remember|forget|from now|future"
    r"|prefer|we (?:also |don'?t )?(?:use|want|do|are)|every|each time|convention|need to|(?:claude|agents)\.md"
    r"|immer|nie|niemals|muss|soll\w*|toujours|jamais|doit|faut|siempre|nunca|sempre|debe\w*|deve\w*|всегда|никогда|долж\w+)\b"
    r"|ように|必ず|常に|必須|べき|規約|ルール|总是|永远|必须|一定|以后|每次|记住|应该|항상|절대|반드시",
    re.I,
)
_CORRECTING = re.compile(
    r"^(?:no|nope|wait|stop|hmm+|actually|but|why|nein|non|não|нет)\b"
    r"|\b(?:not|don'?t|didn'?t|doesn'?t|isn'?t|never|instead|rather|wrong|again|told you|i said"
    r"|nicht|kein\w*|statt|pas|plutôt|não|en vez|не|вместо)\b"
    r"|ない|じゃな|やめ|違う|ダメ|だめ|のに|不要|不是|别|不对|不能|말고|하지 ?마|아니",
    re.I,
)
_AGREEING = re.compile(
    r"(?:ok(?:ay)?|ye[sa]h?|yep|great|good|nice|perfect|sure|thanks?|ja|oui|sí|sim|да)\b|はい|いいね|好", re.I
)
_PROHIBITING = re.compile(
    r"n['’]t\b|\b(?:never|not|cannot|dont|no|stop|avoid|forbid\w*|verboten|interdit|prohibido)\b"
    r"|\b(?:nie|niemals|nicht|kein\w*|jamais|pas|nunca|não|никогда|не|нельзя)\b"
    r"|禁止|しない|ない[。で]|不要|不能|不得|절대|금지",
    re.I,
)


def prohibits(text: str) -> bool:
    return bool(_PROHIBITING.search(text))


@functools.lru_cache(8)  # Several tests in a row ask for one message's.
def telling_words(text: str) -> frozenset[str]:
    return frozenset(terms.of(text[:400])) - cues.STOP - cues.COMMON


def is_small_talk(text: str) -> bool:
    """Such as "ok", "continue" or "commit this"."""
    return not telling_words(text) and not (" " in text and (_STANDING.search(text) or _CORRECTING.search(text)))


def is_fragment(text: str) -> bool:
    """Such as "option 3" or a mistyped word, which says nothing without what came before it."""
    return text.isascii() and (text.isalpha() or all(map(str.isdigit, telling_words(text) or "-")))


def point(text: str) -> str:
    """The whole of a short message; of a longer one, the sentence most like a rule, and its neighbours if they fit."""
    if len(text) <= MOST_CHARS:
        return clip(text, MOST_CHARS)
    sentences = [sentence for sentence in _SENTENCE_END.split(text[:3000]) if excerpts.is_prose(sentence)]
    if not sentences:
        return ""
    best = max(range(len(sentences)), key=lambda at: _cues(sentences[at]))
    for first, last in ((best - 1, best + 1), (best, best + 1), (best - 1, best)):
        if first >= 0 and len(joined := " ".join(sentences[first : last + 1])) <= MOST_CHARS:
            return clip(joined, MOST_CHARS)
    return clip(sentences[best], MOST_CHARS + 50)


def signals(text: str, quoted: str, *, opens: bool, interrupts: bool, answers: bool) -> dict[str, float]:
    """`quoted` is the point of `text`. It `opens` its session, `interrupts` the agent, or `answers` its question."""
    return {
        "standing": bool(_STANDING.search(quoted)),
        "correcting": bool(_CORRECTING.search(quoted)),
        "question": quoted.endswith(("?", "？")),
        "agrees": bool(_AGREEING.match(quoted)),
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


def _cues(sentence: str) -> int:
    return 2 * min(len(_STANDING.findall(sentence)), 2) + bool(_CORRECTING.search(sentence))
