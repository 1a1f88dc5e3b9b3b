"""How a session ended: the gist of its last reply that tells the state of the work."""

from subconscious.briefing import remarks
from subconscious.records import Turn, clip
from subconscious.shell import commandline
from subconscious.text import cues, sentences

_CHORES = ("git", "gh", "glab", "jj", "gt")
MOST_CHARS = 330
_SENTENCE_CHARS = 200
_LEAST_ROOM = 40
_HEADING_CHARS = 30  # Under "Next steps:", it is the following line that says what is open.
_GOODBYE_CHARS = 80
_NOD_BYTES = 20  # "Understood."


def last_reply(exchanges: list[list[Turn]]) -> Turn | None:
    """Find the last reply about the work. Failing that, a chore's will do, and then the first reply of small talk."""
    chore = first = None
    for exchange in reversed(exchanges):
        if not (reply := _reply(exchange)):
            continue
        if _is_small_talk(exchange, reply):
            first = reply
        elif _is_chore(exchange, reply):
            chore = chore or reply
        else:
            return reply
    return chore or (None if first and cues.COURTEOUS.is_in(first.text) else first)


def is_cut_off(turns: list[Turn]) -> bool:
    """Tell a session whose last turn got no reply: it was interrupted, it failed, or it is still going on."""
    last = turns[-1]
    if last.role == "assistant":
        return not _statements(last.text) and len(turns) > 1 and not _is_small_talk(turns[-2:], last)
    return last.role != "user" or not (is_goodbye(last.text) or last.text.startswith("/"))


def is_goodbye(prompt: str) -> bool:
    return len(prompt) < _GOODBYE_CHARS and not cues.is_question(prompt) and cues.COURTEOUS.is_in(prompt)


def gist(reply: str) -> str:
    """Keep how a reply starts and what it leaves open, then as much more as fits."""
    said = _statements(reply)
    left_open = [at for at, sentence in enumerate(said) if cues.LEFT_OPEN.is_in(sentence)][-2:]
    left_open += [at + 1 for at in left_open if _is_heading(said[at].removeprefix("- "))]
    left_open = left_open or _last_section(said)
    kept, room = dict[int, str](), MOST_CHARS
    for at in sorted(range(len(said)), key=lambda at: at > 0 and at not in left_open):
        if room < _LEAST_ROOM:
            break
        kept[at] = clip(said[at].removeprefix("- "), min(room, _SENTENCE_CHARS))
        kept[at] += ";" if said[at].startswith("- ") and kept[at][-1].isalnum() else ""
        room -= len(kept[at]) + 1
    return " ".join(kept[at] for at in sorted(kept)).removesuffix(";")


def _last_section(said: list[str]) -> list[int]:
    """Find the last heading and its first line. Whatever it is called, that is where a report puts what is open."""
    headings = [at for at, line in enumerate(said[:-1]) if _is_heading(line) and not line.startswith("- ")]
    return [headings[-1], headings[-1] + 1] if headings else []


def _is_heading(line: str) -> bool:
    return len(line) < _HEADING_CHARS and line[-1] not in ".!?。"


def _reply(exchange: list[Turn]) -> Turn | None:
    """Find the message that an exchange ended with. One on the way there counts only if it names what is open."""
    for turn in reversed(exchange):
        is_last = turn is exchange[-1]
        if turn.role == "assistant" and (is_last or cues.LEFT_OPEN.is_in(turn.text)) and _statements(turn.text):
            return turn
    return None


def _statements(reply: str) -> list[str]:
    """List a reply's sentences that say something. Of a long one, its start and its last lines are read."""
    said = sentences.split(reply if len(reply) < 4000 else reply[:2500] + "\n" + reply[-1500:].partition("\n")[2])
    said = [sentence for sentence in said if not sentence.startswith("|")] or said  # A table is unreadable on a line.
    return [sentence for sentence in said if not _is_empty(sentence)]


def _is_empty(sentence: str) -> bool:
    leads_in = sentence.endswith(":") and cues.LEADING_IN.opens(sentence) and not cues.LEFT_OPEN.is_in(sentence)
    return leads_in or cues.is_narration(sentence) or cues.TAKING_STOCK.opens(sentence)


def _is_small_talk(exchange: list[Turn], reply: Turn) -> bool:
    """Tell an exchange in which nothing was done, and the user took leave or the agent only nodded."""
    if any(turn.role in ("ran", "file") for turn in exchange):
        return False
    takes_leave = is_goodbye(exchange[0].text) and not cues.LEFT_OPEN.is_in(reply.text)
    return takes_leave or len(reply.text.encode()) < _NOD_BYTES


def _is_chore(exchange: list[Turn], reply: Turn) -> bool:
    """Tell an exchange such as "create a PR", which changed no file and only handed in what was done before."""
    if any(turn.edited for turn in exchange) or cues.LEFT_OPEN.is_in(reply.text):
        return False
    prompt = exchange[0].text
    ran = [{call.program for call in commandline.calls(turn.text)} for turn in exchange if turn.role == "ran"]
    only_handed_in = bool(ran) and not any(programs.isdisjoint(_CHORES) for programs in ran)
    return not cues.is_question(prompt) and (only_handed_in or remarks.is_small_talk(prompt))
