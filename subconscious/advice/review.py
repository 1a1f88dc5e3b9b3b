"""Check the settled conversation against memory. Most runs stay silent."""

import time
from dataclasses import dataclass

from subconscious import files
from subconscious.advice import claims, conversation, evidence
from subconscious.index import terms
from subconscious.index.passage import Passage
from subconscious.model import call, reply
from subconscious.model.errors import Unreadable
from subconscious.recall import block, query, vocabulary
from subconscious.recall.context import Context
from subconscious.records import Event, Turn, clip, within
from subconscious.redaction import redactor
from subconscious.settings import Critic, Settings
from subconscious.store import archive, forgotten, mailbox, sessions
from subconscious.upkeep import refresh

PROMPT = files.beside(__file__, "review.txt")
_WINDOW_BYTES = 16_000
_EVIDENCE_BYTES = 17_000
_TURN_CHARS = 1500
_MOST_CLAIMS = 150
_LATEST_TURNS = 6


@dataclass
class Request:
    turns: list[str]
    evidence: list[tuple[Passage, str]]

    def listed(self) -> list[str]:
        return [conversation.render_hit(number, *entry) for number, entry in enumerate(self.evidence, 1)]

    def text(self) -> str:
        return "Evidence:\n" + ("\n".join(self.listed()) or "(none)") + "\n\nConversation:\n" + "\n".join(self.turns)

    def source_of(self, quote: str) -> Passage | None:
        """The latest evidence that holds the quote. The quote may start in its label, but must go beyond that."""
        for (item, _), line in reversed(list(zip(self.evidence, self.listed(), strict=True))):
            label = line.partition(") ")[0] + ")"
            if reply.is_quoted(quote, reply.fold(line)) and not reply.is_quoted(quote, reply.fold(label)):
                return item
        return None


@dataclass
class Verdict:
    flag: mailbox.Flag
    point: list[list[str]]  # the shapes of its claim and its evidence


def run(event: Event, settings: Settings) -> str:
    """Returns what happened, for the log."""
    started, deadline = time.time(), time.monotonic() + settings.timeout_ms / 1000
    refresh.run(settings, [event.transcript], wait_s=settings.timeout_ms / 2000)
    reviews, talk = sessions.Reviews.read(event.session), conversation.load(event, settings)
    prompts = max(sum(turn.role == "user" for turn in talk.messages), sessions.Prompts.read(event.session).count)
    if reason := _rate_limited(reviews, prompts, settings.critic):
        return f"silent: {reason}"
    window = talk.messages[-settings.critic.window_turns :]
    ids = [turn.id for turn in window]
    new = window[ids.index(reviews.checked) + 1 :] if reviews.checked in ids else window
    if not (request := prepare(talk, window, new)):
        return "silent: nothing new to check"
    if sessions.has_ended(event.session):
        return "silent: the session has ended"
    hidden = forgotten.load()
    text = ask(request, settings, deadline)
    reviews.checked = ids[-1]
    reviews.save(event.session)
    if not (found := verdict(text, request, settings)):
        return "silent: the model found nothing to raise"
    if any(_same_point(found.point, old) for old in reviews.raised):
        return "silent: this point was already raised"
    if sessions.has_ended(event.session) or hidden.is_outdated():
        return "silent: the session ended, or something was forgotten, during the call"
    reviews.time, reviews.prompts = time.time(), prompts
    reviews.raised.append(found.point)
    reviews.save(event.session)
    mailbox.Mailbox(settings, mailbox.address(event.cwd, event.session)).post(found.flag, started)
    return "a flag waits for the next prompt"


def prepare(talk: conversation.Conversation, window: list[Turn], new: list[Turn]) -> Request | None:
    """Evidence for each claim in the `new` turns, latest first. None if they hold no claim."""
    turns = conversation.render_turns(window, _TURN_CHARS, _WINDOW_BYTES)
    window = window[-len(turns) :] if turns else []
    new = [turn for turn in new if turn in window]
    stated, latest = claims.find(new)[:_MOST_CLAIMS], claims.find(new[-_LATEST_TURNS:])
    if not stated:
        return None
    # The window is left out, so that a wrong claim can't vouch for itself. This session's earlier turns count.
    context = Context(talk.session)
    context.since, context.turns = window[0].time, {turn.id for turn in window}
    found = {claim: evidence.around(talk.reader, query.build(talk.reader, claim, []), context, 4) for claim in stated}
    chosen: dict[str, tuple[Passage, str]] = {}
    # What was just said is what will be acted on, so it gets most of the room however long the window is.
    _fill(chosen, [found[claim] for claim in latest if claim in found], _EVIDENCE_BYTES * 2 // 3)
    _fill(chosen, list(found.values()), _EVIDENCE_BYTES)
    return Request(turns, sorted(chosen.values(), key=lambda entry: entry[0].time))


def _fill(chosen: dict[str, tuple[Passage, str]], found: list[list[evidence.Group]], limit: int) -> None:
    """Add to `chosen` up to `limit` bytes: first each claim's best hit, then what surrounds it and its lesser hits."""

    def size(item: Passage, text: str) -> int:
        return len(conversation.render_hit(99, item, text).encode()) + 1

    groups = [(rank, group) for groups in found for rank, group in enumerate(groups)]
    ranked = [(rank, group, group.items) for rank, group in groups]
    ranked += [(rank + 1, group, [item]) for rank, group in groups for item in group.neighbours]
    room = limit - sum(size(*entry) for entry in chosen.values())
    for rank, group, items in sorted(ranked, key=lambda row: (row[0], -row[1].score)):
        whole = not rank and room > limit // 2
        entries = [
            (item, conversation.full_text(item) if whole else conversation.brief_text(item, group.query))
            for item in items
            if item.id not in chosen
        ]
        if (needed := sum(size(*entry) for entry in entries)) <= room:
            chosen |= {item.id: (item, text) for item, text in entries}
            room -= needed


def ask(request: Request, settings: Settings, deadline: float) -> str:
    return call.ask(settings, "critic", PROMPT, request.text(), 500, deadline)


def verdict(text: str, request: Request, settings: Settings) -> Verdict | None:
    answer = reply.parse(text, "flag")
    if (flagged := reply.truth(answer["flag"])) is None:
        raise Unreadable('the reply\'s "flag" is neither true nor false')
    if not flagged:
        return None
    message, claim, proof = (reply.text(answer.get(key)) for key in ("message", "claim", "evidence"))
    turns = [reply.fold(line) for line in request.turns]
    places = [position for position, line in enumerate(turns) if reply.is_quoted(claim, line)]
    source = request.source_of(proof)
    if not message or not places:
        raise Unreadable(
            "flag dropped: its claim is not in the conversation" if message else "flag dropped: no message"
        )
    earlier = reply.fold(proof) != reply.fold(claim) and any(
        reply.is_quoted(proof, line) for line in turns[: places[-1]]
    )
    if not source and not earlier:
        raise Unreadable("flag dropped: its evidence is not in what was sent")
    message = block.printable(clip(redactor.redact(message, settings), 400))
    label = "critic; evidence: " + (block.label(source) if source else "earlier in this session")
    told = f'Check this, and address it first: {message} Claim: "{clip(claim, 250)}" Evidence: "{clip(proof, 250)}"'
    return Verdict(mailbox.Flag(label, told, message), [_shape(claim), _shape(proof)])


def _rate_limited(reviews: sessions.Reviews, prompts: int, limits: Critic) -> str:
    if not reviews.time:
        return ""
    if within(reviews.time, limits.min_gap_s):
        return "critic.min_gap_s has not passed since the last flag"
    if prompts - reviews.prompts < limits.min_turns:
        return "fewer than critic.min_turns prompts since the last flag"
    return ""


def _shape(quote: str) -> list[str]:
    """Enough to recognise a quote in other words, and too little to read it back."""
    return sorted({archive.make_id(term)[:3] for term in terms.of(quote) if term not in vocabulary.STOP})


def _same_point(point: list[list[str]], old: list[list[str]]) -> bool:
    """The same claim, or the same evidence."""
    return any(len(set(a) & set(b)) >= 0.8 * min(len(a), len(b)) > 0 for a, b in zip(point, old, strict=True))
