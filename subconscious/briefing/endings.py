"""How a session really ended: its last reply that says something, never a goodbye."""

import re

from subconscious.briefing import remarks
from subconscious.recall import excerpts
from subconscious.records import Turn, clip

MOST_CHARS = 330
_SLIGHT_BYTES = 60
_FAREWELL_CHARS = 200
_NOD_BYTES = 20  # "Understood."
_COURTESY = re.compile(
    r"\b(?:thanks?|thx|ty|bye|goodbye|cheers|good ?night|see you|that'?s (?:all|it)|welcome|glad|anytime"
    r"|danke|tschüss|merci|gracias|obrigad[oa]|спасибо|пока)\b|ありがと|お疲れ|おつかれ|谢谢|再见|감사",
    re.I,
)
_OPEN = re.compile(
    r"\b(?:still|remain\w*|next steps?|to ?do|left to|not yet|pending|follow-?up|blocked|noch|reste|falta|осталось)\b"
    r"|残り|残って|次のステップ|未対応|还需|下一步|남은",
    re.I,
)
_EXCLAIMS = re.compile("[!！]")
_DETAIL = re.compile(r"[\d`/_]|\w\.\w")
_OFFER = re.compile(r"let me know|anything else|feel free", re.I)
_DRAWN = re.compile(r"\||\W*$")  # a row of a table, or a rule
_LEAD_IN = re.compile(r"(?:here'?s|here is|here are|summary|changes)\b.{0,60}$|.{0,25}[:：]$", re.I)


def last_replies(exchanges: list[list[Turn]]) -> list[Turn]:
    """The last that says something; and before it, if that was only tidying up, the last that reported changes."""
    answered = [(exchange, reply) for exchange in exchanges if (reply := _reply(exchange))]
    telling = [pair for pair in answered if not _is_small_talk(*pair)]
    if len(telling) > 1 and _is_farewell(*telling[-1], before=telling[-2][0]):
        telling.pop()
    if not telling:
        return [reply for _, reply in answered[:1] if not _COURTESY.search(reply.text)]
    exchange, last = telling[-1]
    if _edits(exchange) or len(last.text) > MOST_CHARS // 2:
        return [last]
    return [*[reply for exchange, reply in telling[-4:-1] if _edits(exchange)][-1:], last]


def gist(replies: list[Turn]) -> str:
    """How each starts and what it leaves open, then as much more as fits."""
    parts, room = [], MOST_CHARS
    for reply in replies[::-1]:
        parts.append(_condensed(reply.text, room))
        room -= len(parts[-1])
    return " … ".join(filter(None, parts[::-1])).replace("… …", "…")


def _condensed(text: str, room: int) -> str:
    sentences = [line for line in excerpts.sentences(text[:3000]) if not _OFFER.search(line) and not _DRAWN.match(line)]
    sentences = [line for line in sentences if not excerpts.is_narration(line)] or sentences
    sentences = [line for line in sentences if not _LEAD_IN.match(line)] or sentences
    still_open = [at for at, line in enumerate(sentences) if _OPEN.search(line)][-2:]
    kept: dict[int, str] = {}
    for at in dict.fromkeys([0, *still_open, *range(len(sentences))] if sentences else []):
        if room < 40:
            break
        kept[at] = clip(sentences[at].removeprefix("- ").strip("| "), min(room, 200))
        room -= len(kept[at]) + 1
    return " ".join(kept[at] for at in sorted(kept))


def _reply(exchange: list[Turn]) -> Turn | None:
    """Its last words, or if those are a mere "Done.", the ones before."""
    said = [turn for turn in exchange if turn.role == "assistant"]
    said = [turn for turn in said if not _only_announces(turn.text)] or said
    return next((turn for turn in said[:-3:-1] if len(turn.text.encode()) >= _SLIGHT_BYTES), said[-1] if said else None)


def _only_announces(reply: str) -> bool:
    return len(reply) < MOST_CHARS and all(map(excerpts.is_narration, excerpts.sentences(reply)))


def _is_small_talk(exchange: list[Turn], reply: Turn) -> bool:
    if _has_work(exchange):
        return False
    asked = exchange[0].text
    if _is_aside(asked) and _COURTESY.search(asked):
        return not _OPEN.search(reply.text) or len(reply.text) < _SLIGHT_BYTES
    replied = len(reply.text.encode())
    return replied < _NOD_BYTES or len(asked.encode()) + replied < _SLIGHT_BYTES


def _is_farewell(exchange: list[Turn], reply: Turn, before: list[Turn]) -> bool:
    """In any words or language: a short exclamation, with no detail, that has left the subject."""
    if _has_work(exchange) or not _is_aside(exchange[0].text) or len(reply.text) > _FAREWELL_CHARS:
        return False
    if not _EXCLAIMS.search(reply.text) or _DETAIL.search(reply.text) or _OPEN.search(reply.text):
        return False
    said = remarks.telling_words(reply.text)
    return all(said.isdisjoint(remarks.telling_words(turn.text)) for turn in before)


def _is_aside(prompt: str) -> bool:
    return len(prompt) < 80 and "?" not in prompt and "？" not in prompt


def _has_work(exchange: list[Turn]) -> bool:
    return any(turn.role in ("ran", "file") for turn in exchange)


def _edits(exchange: list[Turn]) -> bool:
    return any(edited_file(turn) for turn in exchange)


def edited_file(turn: Turn) -> str:
    tool, _, path = turn.text.partition(" ")
    return path if turn.role == "file" and any(word in tool.lower() for word in ("edit", "write", "patch")) else ""
