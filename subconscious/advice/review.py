"""The critic: check the settled conversation against memory. Most runs stay silent.

It is shown the memories, evidence for what is new in the talk, and the talk with what was done in it. Its reply
becomes a flag only if both of its quotes are in what it was shown.
"""

import time
from collections import defaultdict
from dataclasses import dataclass

from subconscious import files, refresh
from subconscious.advice import claims, conversation, hits, request
from subconscious.advice.asking import Asker
from subconscious.advice.conversation import MESSAGES, Conversation
from subconscious.advice.request import Hit, Request
from subconscious.index.passage import Passage
from subconscious.model import quotes, reply
from subconscious.model.errors import Unreadable
from subconscious.recall import block, query
from subconscious.recall.context import Context
from subconscious.records import Event, Turn, clip, within
from subconscious.redaction import redactor
from subconscious.settings import Critic, Settings
from subconscious.store import archive, mailbox, sessions
from subconscious.text import cues, terms

PROMPT = files.beside(__file__, "review.txt")


_EVIDENCE_CHARS = 4500
_NEW_CHARS = 6000
_CHECKED_CHARS = 1000
_TURN_CHARS = 1500
_MOST_CLAIMS = 100
_POOL = 12
_PER_CLAIM = 4
_FLATNESS = 5


Point = list[list[str]]
"""The shapes of a flag's claim and its evidence."""


class Case(Request):
    """A request, with the `lines` of its conversation."""

    def __init__(self, lines: list[conversation.Line]) -> None:
        super().__init__()
        self.lines = lines


@dataclass
class Material:
    """All that a request to the critic can be laid out from."""

    memories: list[Passage]
    found: list[Hit]
    checked: list[Turn]
    new: list[Turn]

    def lay_out(self, scale: float = 1) -> Case:
        case = Case(_lines(self.checked, self.new, scale))
        case.add_sources("Memories", request.memory_list(self.memories, int(request.MEMORY_CHARS * scale)))
        chosen = case.choose(self.found, int(_EVIDENCE_CHARS * scale))
        case.add_sources("Evidence, oldest first", sorted(chosen, key=lambda source: source.item.time))
        case.add("Conversation", conversation.script(case.lines))
        return case


@dataclass
class Verdict:
    """A flag, and the point that it makes."""

    flag: mailbox.Flag
    point: Point

    def repeats(self, old: Point) -> bool:
        """Tell whether an earlier flag had the same claim, or the same evidence."""
        pairs = zip(self.point, old, strict=True)
        return any(len(set(one) & set(other)) >= 0.8 * min(len(one), len(other)) > 0 for one, other in pairs)


def run(event: Event, settings: Settings) -> str:
    """Review the session once, and return what happened, for the log."""
    started, asker = time.time(), Asker(event, settings, "critic", PROMPT)
    refresh.run(settings, [event.transcript], only=True, wait_s=settings.timeout_ms / 2000)
    reviews, talk = sessions.Reviews.read(event.session), conversation.load(event, settings)
    prompts = max(sum(turn.role == "user" for turn in talk.turns), sessions.Prompts.read(event.session).count)
    if reason := _rate_limited(reviews, prompts, settings.critic):
        return f"silent: {reason}"
    material = gather(talk, settings.critic.window_turns, reviews.checked)
    if not material:
        return "silent: nothing new to check"
    case, text = asker.ask_fitted(material.lay_out)
    reviews.checked = talk.turns[-1].id
    reviews.save(event.session)
    found = read_verdict(text, case, settings)
    if not found:
        return "silent: the model found nothing to raise"
    if any(map(found.repeats, reviews.raised)):
        return "silent: this point was already raised"
    asker.check()
    reviews.time, reviews.prompts = time.time(), prompts
    reviews.raised.append(found.point)
    reviews.save(event.session)
    mailbox.Mailbox(settings, mailbox.address(event.cwd, event.session)).post(found.flag, started)
    return "a flag waits for the next prompt or tool result"


def _rate_limited(reviews: sessions.Reviews, prompts: int, limits: Critic) -> str:
    if not reviews.time:
        return ""
    if within(reviews.time, limits.min_gap_s):
        return "critic.min_gap_s has not passed since the last flag"
    if prompts - reviews.prompts < limits.min_turns:
        return "fewer than critic.min_turns prompts since the last flag"
    return ""


def gather(talk: Conversation, window_turns: int, last_checked: str = "") -> Material | None:
    """Find evidence for the claims made since `last_checked`. Return None if there are none."""
    starts = [position for position, turn in enumerate(talk.turns) if turn.role in MESSAGES]
    window = talk.turns[starts[-window_turns] :] if len(starts) > window_turns else talk.turns
    ids = [turn.id for turn in window]
    cut = ids.index(last_checked) + 1 if last_checked in ids else 0
    checked, new = window[:cut], window[cut:]
    shown = [line.turn for line in _lines(checked, new, 1)]
    stated = claims.find([turn for turn in shown if turn in new])[:_MOST_CLAIMS]
    if not stated:
        return None
    # What is shown is left out, so that a wrong claim can't vouch for itself. This session's earlier turns count.
    context = Context(talk.session)
    context.since, context.turns = new[0].time, {turn.id for turn in (*shown, *new)}
    each = [hits.search(talk.reader, query.build(talk.reader, claim, []), context, _POOL) for claim in stated]
    found = hits.promising(_best_first(each), talk.reader, context)
    return Material(request.saved_memories(talk.reader, context), found, checked, new)


def _lines(checked: list[Turn], new: list[Turn], scale: float) -> list[conversation.Line]:
    earlier = conversation.fitted(checked, _TURN_CHARS, int(_CHECKED_CHARS * scale))
    return earlier + conversation.fitted(new, _TURN_CHARS, int(_NEW_CHARS * scale))


def _best_first(each: list[list[hits.Match]]) -> list[hits.Match]:
    """Each claim's best match comes before any second best. A passage that several claims find moves up."""
    ranked = [(rank, match) for matches in each for rank, match in enumerate(matches[:_PER_CLAIM], 1)]
    ranked.sort(key=lambda pair: (pair[0], -pair[1].hit.score))
    votes = defaultdict[str, float](float)
    for place, (rank, match) in enumerate(ranked):
        votes[match.hit.item.id] += 1 / (rank * (place + _FLATNESS))
    return sorted((match for _, match in ranked), key=lambda match: -votes[match.hit.item.id])


def read_verdict(text: str, case: Case, settings: Settings) -> Verdict | None:
    """Turn the critic's reply into a flag, or None if it raises nothing."""
    answer = reply.parse(text, "flag")
    flagged = reply.truth(answer["flag"])
    if flagged is None:
        raise Unreadable('the reply\'s "flag" is neither true nor false')
    if not flagged:
        return None
    message = block.printable(clip(redactor.redact(reply.text(answer.get("message")), settings), 400))
    if not message:
        raise Unreadable("flag dropped: no message")
    claimed = quotes.find(reply.text(answer.get("claim")), list(map(str, case.lines)))
    if not claimed.matches:
        raise Unreadable(f"flag dropped: its claim is not in the conversation ({claimed.why_not})")
    claim = claimed.matches[-1]
    origin, proof = _proof(reply.text(answer.get("evidence")), claim, case)
    told = (
        f'Check this, and address it first: {message} Claim: "{clip(claim.text, 250)}" Evidence: "{clip(proof, 250)}"'
    )
    return Verdict(mailbox.Flag(f"critic; evidence: {origin}", told, message), [_shape(claim.text), _shape(proof)])


def _proof(quote: str, claim: quotes.Match, case: Case) -> tuple[str, str]:
    """Find where a quote is from, and the words there: the latest source that holds it, or a turn before the claim."""
    sources = sorted(case.sources.values(), key=lambda source: source.item.time)
    stored = quotes.find(quote, [source.said for source in sources])
    if stored.matches:
        return block.label(sources[stored.matches[-1].source].item), stored.matches[-1].text
    earlier = quotes.find(quote, list(map(str, case.lines[: claim.source])))
    if earlier.matches and earlier.matches[-1].text.casefold() != claim.text.casefold():
        return "earlier in this session", earlier.matches[-1].text
    raise Unreadable(f"flag dropped: its evidence is not in what was sent ({stored.why_not})")


def _shape(quote: str) -> list[str]:
    """Keep enough of a quote to recognise it in other words, and too little to read it back."""
    return sorted({archive.make_id(term)[:3] for term in terms.of(quote) if term not in cues.STOP})
