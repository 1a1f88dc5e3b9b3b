"""How a session ended: the gist of its last reply that is more than a goodbye."""

from subconscious.records import Turn, clip
from subconscious.text import cues, sentences

MOST_CHARS = 330
_SENTENCE_CHARS = 200
_LEAST_ROOM = 40
_GOODBYE_CHARS = 80
_NOD_BYTES = 20  # "Understood."


def last_reply(exchanges: list[list[Turn]]) -> Turn | None:
    """Find the reply that a session ended with. If it was all small talk, that is its first reply or none."""
    first = None
    for exchange in reversed(exchanges):
        if reply := _reply(exchange):
            if not _is_small_talk(exchange, reply):
                return reply
            first = reply
    return None if first and cues.COURTEOUS.is_in(first.text) else first


def gist(reply: str) -> str:
    """Keep how a reply starts and what it leaves open, then as much more as fits."""
    said = _statements(reply) or sentences.split(reply[:MOST_CHARS])
    left_open = [at for at, sentence in enumerate(said) if cues.LEFT_OPEN.is_in(sentence)][-2:]
    kept, room = dict[int, str](), MOST_CHARS
    for at in sorted(range(len(said)), key=lambda at: at > 0 and at not in left_open):
        if room < _LEAST_ROOM:
            break
        kept[at] = clip(said[at].removeprefix("- "), min(room, _SENTENCE_CHARS))
        room -= len(kept[at]) + 1
    return " ".join(kept[at] for at in sorted(kept))


def _reply(exchange: list[Turn]) -> Turn | None:
    """Find the agent's last message that does more than announce its next step, or else its very last."""
    said = [turn for turn in reversed(exchange) if turn.role == "assistant"]
    return next((turn for turn in said if _statements(turn.text)), said[0] if said else None)


def _statements(reply: str) -> list[str]:
    return [sentence for sentence in sentences.split(reply[:3000]) if not cues.is_narration(sentence)]


def _is_small_talk(exchange: list[Turn], reply: Turn) -> bool:
    """Tell an exchange in which nothing was done, and the user took leave or the agent only nodded."""
    if any(turn.role in ("ran", "file") for turn in exchange):
        return False
    prompt = exchange[0].text
    is_goodbye = len(prompt) < _GOODBYE_CHARS and not cues.is_question(prompt) and cues.COURTEOUS.is_in(prompt)
    return (is_goodbye and not cues.LEFT_OPEN.is_in(reply.text)) or len(reply.text.encode()) < _NOD_BYTES
