"""The critic's reply as a flag, if both of its quotes are in what it was shown."""

from dataclasses import dataclass

from subconscious.advice.material.for_critic import Case
from subconscious.model import quotes, reply
from subconscious.model.errors import Unreadable
from subconscious.recall import block
from subconscious.records import clip
from subconscious.redaction import redactor
from subconscious.settings import Settings
from subconscious.store import archive, mailbox
from subconscious.text import cues, terms

Point = list[list[str]]
"""The shapes of a flag's claim and its evidence."""


@dataclass
class Verdict:
    flag: mailbox.Flag
    point: Point

    def repeats(self, old: Point) -> bool:
        """The same claim, or the same evidence."""
        pairs = zip(self.point, old, strict=True)
        return any(len(set(one) & set(other)) >= 0.8 * min(len(one), len(other)) > 0 for one, other in pairs)


def read(text: str, case: Case, settings: Settings) -> Verdict | None:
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
    """Where the quote is from, and the words there: the latest source that holds it, or a turn before the claim."""
    sources = sorted(case.sources.values(), key=lambda source: source.item.time)
    stored = quotes.find(quote, [source.said for source in sources])
    if stored.matches:
        return block.label(sources[stored.matches[-1].source].item), stored.matches[-1].text
    earlier = quotes.find(quote, list(map(str, case.lines[: claim.source])))
    if earlier.matches and earlier.matches[-1].text.casefold() != claim.text.casefold():
        return "earlier in this session", earlier.matches[-1].text
    raise Unreadable(f"flag dropped: its evidence is not in what was sent ({stored.why_not})")


def _shape(quote: str) -> list[str]:
    """Enough to recognise a quote in other words, and too little to read it back."""
    return sorted({archive.make_id(term)[:3] for term in terms.of(quote) if term not in cues.STOP})
