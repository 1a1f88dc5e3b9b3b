"""The critic: check the work against memory, during a turn or after it. Most runs stay silent.

It is shown the rules, evidence for what is new in the talk, and the talk with what was done and left undone. Its reply
becomes a flag only if both of its quotes are in what it was shown.
"""

import time
from collections import defaultdict
from dataclasses import dataclass, field, replace

from subconscious import files, refresh, state
from subconscious.advice import claims, conversation, edits, hits, pacing, request, rules
from subconscious.advice.asking import Asker
from subconscious.advice.conversation import MESSAGES, Conversation, Line
from subconscious.advice.request import Hit, Request, Source
from subconscious.index.passage import Passage
from subconscious.model import quotes, reply
from subconscious.model.errors import Unreadable
from subconscious.recall import block, query
from subconscious.recall.context import Context
from subconscious.records import Event, Turn, clip, exchanges, timestamp, within
from subconscious.redaction import redactor
from subconscious.settings import Critic, Settings
from subconscious.store import archive, mailbox
from subconscious.text import cues, terms

PROMPT = files.beside(__file__, "review.txt")

_ASK = "Check this point. Mend it only if it is plainly your own slip, and otherwise tell the user:"

_RULE_CHARS = 5600  # Only preferences fill this much.
_FACT_CHARS = 1400  # Further facts are listed while the memories are within this.
_EVIDENCE_CHARS = 400  # for each exchange that is checked
_NEW_CHARS = 2200
_CHECKED_CHARS = 400
_TURN_CHARS = 1500
_REPLY_CHARS = 8000
_WRITTEN_CHARS = 4000
_UNTOUCHED_CHARS = 300
_AT_WORK_SHARE = 0.28  # of the room. A turn may have several such checks, and they need not look for omissions.
_TALK_SHARE = 0.45  # for a turn that only talked, whose words find the rules that concern it
_MOST_RULES = 50
_NAMING_RULES = 8  # The files that the less close rules name have nothing to do with this work.
_CLOSEST_FACTS = 3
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

    checked: list[Turn]
    new: list[Turn]
    has_ended: bool  # whether the agent has given its reply
    memories: list[Passage] = field(default_factory=list)
    rules: list[list[Source]] = field(default_factory=list)  # the memories, best first, with the user's latest word
    found: list[Hit] = field(default_factory=list)
    written: dict[str, str] = field(default_factory=dict)

    @property
    def share(self) -> float:
        """The share of the room for rules and evidence that this check is worth."""
        if not self.has_ended:
            return _AT_WORK_SHARE
        return 1 if any(map(claims.is_work, self.new)) else _TALK_SHARE

    @property
    def spare(self) -> int:
        """The further room that the evidence and the talk each have while there are few memories."""
        return request.spare(self.memories) // 2

    def lay_out(self, scale: float = 1) -> Case:
        case = Case(self.lines(scale))
        said = conversation.script(case.lines)
        groups = [[rule, *(word for word in later if word.item.text not in said)] for rule, *later in self.rules]
        listed = request.memory_list(self.memories, groups, int(_RULE_CHARS * self.share * scale))
        case.add_sources("Memories", listed)
        room = self.spare * self.share + (_EVIDENCE_CHARS * len(exchanges(self.new)) if self.has_ended else 0)
        chosen = case.choose(self.found, int(room * scale))
        case.add_sources("Evidence, oldest first", sorted(chosen, key=lambda source: source.item.time))
        if self.has_ended:
            case.lines += self._untouched([rule.item for rule, *_ in groups[:_NAMING_RULES] if rule in listed])
        case.add("Conversation", conversation.script(case.lines))
        has_replied = self.has_ended and self.new[-1].role == "assistant"  # The user may have cut the turn short.
        case.add("State", "The agent has replied." if has_replied else "The agent is still at work.")
        return case

    def lines(self, scale: float = 1) -> list[Line]:
        """Lay out the talk. The last reply and what was written have room of their own."""
        ends = [turns[-1] for turns in exchanges(self.new)[: None if self.has_ended else -1]]
        replies = [turn for turn in ends if turn.role == "assistant"][-1:]
        room = (_NEW_CHARS + self.spare) * (1 if self.has_ended else _AT_WORK_SHARE)
        lines = conversation.fitted(self.checked, _TURN_CHARS, int(_CHECKED_CHARS * scale))
        lines += conversation.fitted([turn for turn in self.new if turn not in replies], _TURN_CHARS, int(room * scale))
        lines += [Line(turn, claims.condense(turn.text, int(_REPLY_CHARS * scale))) for turn in replies]
        lines += self._wrote(int(_WRITTEN_CHARS * scale))
        order = {turn.id: position for position, turn in enumerate(self.checked + self.new)}
        return sorted(lines, key=lambda line: order[line.turn.id])

    def _wrote(self, room: int) -> list[Line]:
        """Share the room among the edits. What a short one leaves goes to the longer ones."""
        made = sorted((turn for turn in self.new if self.written.get(turn.id)), key=lambda t: len(self.written[t.id]))
        lines = []
        for position, turn in enumerate(made):
            text = clip(self.written[turn.id], room // (len(made) - position))
            lines.append(Line(Turn(turn.id, turn.time, "wrote", turn.edited), f"{turn.edited}: {text}"))
            room -= len(text)
        return lines

    def _untouched(self, shown: list[Passage]) -> list[Line]:
        standing = [item for item in shown if item.type == "preference" or item.when or item.before]
        names = rules.untouched(standing, self.checked + self.new)
        return [Line(Turn("", "", "untouched", ""), clip(", ".join(names), _UNTOUCHED_CHARS))] if names else []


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
    replied = files.stamp(state.REPLIED.path(event.session))
    refresh.run(settings, [event.transcript], only=True, wait_s=settings.timeout_ms / 2000)
    reviews, talk = pacing.Reviews.read(event.session), conversation.load(event, settings)
    asked, number = [turn.time for turn in talk.turns if turn.role == "user"], talk.context.number
    prompts = max(len(asked), number)
    has_ended = bool(replied) and max(asked, default="") <= timestamp(replied.modified)
    if reason := _rate_limited(reviews, prompts, settings.critic):
        return f"silent: {reason}"
    material = gather(talk, settings.critic.window_turns, reviews.checked, has_ended)
    if not material:
        return "silent: nothing new to check"
    if settings.critic.edits:
        material.written = edits.written(event, settings, material.new)
    case, text = asker.ask_fitted(material.lay_out)
    reviews.checked = talk.turns[-1].id
    reviews.calls, reviews.during = reviews.calls_during(number) + 1, number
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


def _rate_limited(reviews: pacing.Reviews, prompts: int, limits: Critic) -> str:
    if not reviews.time:
        return ""
    if within(reviews.time, limits.min_gap_s):
        return "critic.min_gap_s has not passed since the last flag"
    if prompts - reviews.prompts < limits.min_turns:
        return "fewer than critic.min_turns prompts since the last flag"
    return ""


def gather(talk: Conversation, window_turns: int, last_checked: str = "", has_ended: bool = True) -> Material | None:
    """Find the rules and evidence for what came after `last_checked`. Return None if nothing was done or claimed."""
    material = select(talk, window_turns, last_checked, has_ended)
    if not material:
        return None
    # What is shown is left out, so that a wrong claim can't vouch for itself. This session's earlier turns count.
    context, new = Context(talk.session), material.new
    context.since, context.turns = new[0].time, {turn.id for turn in (*(line.turn for line in material.lines()), *new)}
    talk = replace(talk, context=context)
    material.memories = request.saved_memories(talk)
    lines = material.lines()
    stated = claims.find([line.turn for line in lines if line.turn in new])[:_MOST_CLAIMS]
    each = [hits.search(talk.reader, query.build(talk.reader, claim, []), context, _POOL) for claim in stated]
    material.found = hits.promising(_best_first(each), talk)
    asked = [line.text for line in lines if line.turn.role == "user"][-2:]
    doing = frozenset[str]().union(*map(claims.telling, asked + [line.text for line in lines if line.turn in new]))
    latest_word = rules.latest_words(talk, doing)
    for item in _worth_listing(request.by_bearing(material.memories, doing))[:_MOST_RULES]:
        word = latest_word(item) if item.type in ("preference", "decision") else None
        material.rules.append([Source(item, item.text), *([word] if word else [])])
    return material


def select(talk: Conversation, window_turns: int, last_checked: str, has_ended: bool) -> Material | None:
    """Part the window into what was checked and what is to be checked, if that holds anything new."""
    starts = [position for position, turn in enumerate(talk.turns) if turn.role in MESSAGES]
    window = talk.turns[starts[-window_turns] :] if len(starts) > window_turns else talk.turns
    ids = [turn.id for turn in window]
    cut = ids.index(last_checked) + 1 if last_checked in ids else 0
    if cut == len(window):
        return None
    if has_ended:  # What a turn left out shows only in the whole of it.
        cut -= len(exchanges(window[: cut + 1])[-1]) - 1
    checked, new = window[:cut], window[cut:]
    return Material(checked, new, has_ended) if _is_news(new, checked, has_ended) else None


def _is_news(new: list[Turn], checked: list[Turn], has_ended: bool) -> bool:
    """Tell whether the turns hold an edit, a command that wasn't run before or, once a reply is over, a new claim."""
    ran = {turn.text for turn in checked if turn.role == "ran"}
    if any(claims.is_work(turn) and turn.text not in ran for turn in new):
        return True
    if not has_ended and len(exchanges(new)) == 1:
        return False
    stated = claims.find([turn for turn in new if turn.role in MESSAGES])
    return bool(claims.new_words("\n".join(stated), checked))


def _worth_listing(ranked: list[Passage]) -> list[Passage]:
    """List the closest facts and every preference, since work can break one without sharing a word with it."""
    rest = [item for item in ranked if item.type != "preference"][_CLOSEST_FACTS:]
    listed = [item for item in ranked if item not in rest]
    for item in rest:
        if sum(len(each.text) for each in (*listed, item)) > _FACT_CHARS:
            break
        listed.append(item)
    return listed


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
    line = case.lines[claim.source].turn
    # A flag waits in a file, and what was written is kept nowhere.
    where = f"what you wrote to {line.text}" if line.role == "wrote" else f'"{clip(claim.text, 250)}"'
    told = f'{_ASK} {message} Claim: {where} Evidence: "{clip(proof, 250)}"'
    return Verdict(mailbox.Flag(f"critic; evidence: {origin}", told, message), [_shape(claim.text), _shape(proof)])


def _proof(quote: str, claim: quotes.Match, case: Case) -> tuple[str, str]:
    """Find where a quote is from, and the words there: the latest source that holds it, or a turn before the claim."""
    sources = sorted(case.sources.values(), key=lambda source: source.item.time)
    stored = quotes.find(quote, [source.said for source in sources])
    if stored.matches:
        return block.label(sources[stored.matches[-1].source].item), stored.matches[-1].text
    earlier = quotes.find(quote, [str(line) for line in case.lines[: claim.source] if line.turn.role != "wrote"])
    if earlier.matches and earlier.matches[-1].text.casefold() != claim.text.casefold():
        return "earlier in this session", earlier.matches[-1].text
    raise Unreadable(f"flag dropped: its evidence is not in what was sent ({stored.why_not})")


def _shape(quote: str) -> list[str]:
    """Keep enough of a quote to recognise it in other words, and too little to read it back."""
    return sorted({archive.make_id(term)[:3] for term in terms.of(quote) if term not in cues.STOP})
