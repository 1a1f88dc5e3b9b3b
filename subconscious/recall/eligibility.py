"""Which prompts are not searched for: those that are too short, and those that ask for a recap."""

from __future__ import annotations

from subconscious.records import letters

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.settings import Settings

TOO_SHORT = "the prompt is shorter than min_chars"
_LONGEST_PROMPT = 120
_ASKING = (
    "where were we", "where was i", "where did we leave", "where did we stop", "where did i leave", "where did we get",
    "we left off", "i left off", "what did we do", "what did i do", "what did you do yesterday", "what were we doing",
    "what was i doing", "what were we working", "what was i working", "what did we work on", "what have we been",
    "what did we get done", "catch me up", "recap the last", "recap our last", "recap yesterday",
    "left from last time", "happened last session", "happened last time", "summarize our last session",
    "summarize our previous session", "summarize the last session", "continue from yesterday",
    "woran haben wir zuletzt", "on a fait hier", "en qué estábamos", "o que fizemos ontem",
    "wo waren wir", "was haben wir gestern", "où en étions", "où on en était", "dónde nos quedamos", "qué hicimos",
    "onde paramos", "onde estávamos", "на чём мы остановились", "на чем мы остановились", "что мы делали",
    "どこまでやった", "どこまで進", "前回の続き", "昨日何を", "昨日は何",
    "前回何を", "做到哪", "昨天做了", "上次做了", "어디까지 했",
)  # fmt: skip
_ABOUT_SOMETHING = (" about ", " to ", " for ", " with the ", " when ", " wrong")


def is_too_short(prompt: str, settings: Settings) -> bool:
    return letters(prompt.strip(), settings.min_chars) < settings.min_chars


def asks_for_recap(prompt: str) -> bool:
    """As "where were we?" does. "What did we do about the timeouts?" is a question for search."""
    text = prompt.lower() if len(prompt) <= _LONGEST_PROMPT else ""
    rests = [text.partition(words)[2] for words in _ASKING if words in text]
    return any(not rest.startswith(_ABOUT_SOMETHING) for rest in rests)
