"""Give how a talk was settled. A prompt matches the way that a talk began, and what the agent needs came later.

A talk is read by its shape: the user's turns that answer the agent or stay on the subject are rulings, what the agent
said just before is their question, and its last reply sums them up. When not all fits, sentences go by those roles.
"""

from __future__ import annotations

import itertools

from subconscious import weights
from subconscious.index import layout
from subconscious.recall import block
from subconscious.recall import query as queries
from subconscious.records import clip
from subconscious.text import cues, sentences, terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from subconscious.index.passage import Passage
    from subconscious.index.reader import Reader
    from subconscious.recall.ranking import Hit

    Usable = Callable[[list[Passage]], list[Passage]]

_BEFORE, _AFTER = 12, 36  # passages around a hit, so the work is the same however long its session is
_MOST_ASTRAY = 2  # exchanges on other subjects, after which a talk counts as over
_MOST_TALKS = 3
_SOUGHT_TERMS, _SOUGHT_PASSAGES = 12, 4
_SAME_SUBJECT, _LEAST_SHARED = 0.22, 4  # of the telling terms of the shorter talk
_RAISED = 0.15  # of the telling terms of a talk's first prompt
_SENTENCE_CHARS = 900
_ROW_CHARS = len("  Agent: …\n")
_NOD_CHARS, _TERSE_CHARS, _ALL = 25, 60, 10**9
_QUESTION_CHARS, _WORDING_CHARS, _CLOSING_CHARS = 50, 300, 450

_CLOSING, _RULING, _DETAIL, _MARGINAL, _REST = range(5)
"""A sentence's role, from the last to be left out to the first."""


class Said:
    """One sentence of a talk."""

    def __init__(self, text: str) -> None:
        self.text, self.role = block.inert(clip(text, _SENTENCE_CHARS)), _REST
        self.terms = _telling(text)
        self.weight = 0.0  # how much of it the closing words take up


class Step:
    """A step is what the user said, and the agent's reply."""

    def __init__(self, first: Passage) -> None:
        self.passages = [first]
        self.user: list[Said] = []
        self.agent: list[Said] = []
        self.turns_aside = False  # The reply ends on a side topic.

    def read(self) -> Step:
        """Split the step into sentences, which is put off until the talk is known to reach it."""
        if self.user:
            return self
        self.user = _sentences(_with_lead_apart("\n".join([item.typed for item in self.passages])))[0]
        replies = [item.text for item in self.passages if item.speaker in ("assistant", "question")]
        agent, self.turns_aside = _sentences("\n".join(replies))
        self.agent = [said for said in agent if not cues.is_narration(said.text)]
        return self

    @property
    def typed(self) -> str:
        return sentences.join([said.text for said in self.user])

    @property
    def stated(self) -> list[Said]:
        return [said for said in self.user if not cues.is_question(said.text)]

    @property
    def says_more_than_yes(self) -> bool:
        return len(_terms_of(self.stated)) > 1

    @property
    def asks(self) -> bool:
        return any(cues.is_question(said.text) for said in self.agent[-2:])

    @property
    def objects(self) -> bool:
        return cues.objects(self.typed)

    def asks_about(self, subject: set[str]) -> bool:
        """Tell whether the reply ends in a question on the subject. After work, it mostly asks what to do next."""
        return self.asks and (not self.has_work or len(_terms_of(self.agent[-3:]) & subject) > 1)

    @property
    def has_work(self) -> bool:
        return any(item.clues for item in self.passages)


class Talk:
    """A talk has the steps of one session that are on one subject. It `has_more` if some may have been left out."""

    def __init__(self, steps: list[Step], has_more: bool) -> None:
        self.steps, self.has_more, self.first = steps, has_more, steps[0].passages[0]
        self.passages = [item for step in steps for item in step.passages]
        self.said = [said for step in steps for said in step.user + step.agent]
        self.terms = _terms_of([said for step in steps for said in step.user] + steps[-1].agent[-4:])

    @property
    def is_settled(self) -> bool:
        """Tell a talk that led to rulings from a stretch of work, in which "yes" is only a go-ahead."""
        ruled = [pair for pair in itertools.pairwise(self.steps) if _is_ruling(*pair)]
        answers = [step for previous, step in ruled if previous.asks and step.says_more_than_yes]
        is_talk = sum([step.has_work and not step.objects for step in self.steps]) <= max(1, len(self.steps) / 3)
        is_ruled = 2 * len(ruled) >= len(self.steps) - 1 and any(_takes_up(*pair) for pair in ruled)
        return is_ruled and (is_talk or len(answers) >= max(2, len(self.steps) / 2))

    def has(self, item: Passage) -> bool:
        return any(item.id == own.id for own in self.passages)


def settled(hit: Hit, prompt: str, reader: Reader, usable: Usable) -> Talk | None:
    """Read the talk around a hit, if the user raised the prompt's subject in it and ruled on that.

    `usable` keeps the turns, and the words of them, that the agent may be told.
    """
    subject = _telling(prompt)
    talk = _talk(hit.item, subject, reader, usable)
    if not (talk and talk.is_settled):
        return None
    is_raised = _shares(talk.steps[0].user, subject, _RAISED)
    if any(step.has_work for step in talk.steps):  # At work, the agent names much that the user never spoke of.
        return talk if is_raised and hit.score >= weights.GATE["strong"] else None
    return talk if is_raised or len(talk.terms & subject) >= _LEAST_SHARED else None


def with_others(
    talk: Talk, change: Passage | None, rivals: list[Passage], reader: Reader, usable: Usable
) -> list[Talk]:
    """List a talk and those on its subject before and after it, oldest first.

    `change` is likely to amend it, and `rivals` also match the prompt.
    """
    talks = [talk]
    for item in [*filter(None, [change]), *rivals, *_alike(talk, reader, usable)]:
        if len(talks) == _MOST_TALKS or item.kind != "turn" or any(known.has(item) for known in talks):
            continue
        other = _talk(item, talk.terms, reader, usable)
        if other and not any(known.has(other.first) for known in talks):
            is_change = item is change and not item.clues  # A report of work often only looks like one.
            talks += [other] if is_change or _same_subject(talk, other) else []
    return sorted(talks, key=lambda talk: talk.first.time)


def line(talks: list[Talk], branch: str) -> block.Line:
    for talk in talks:
        _assign_roles(talk)
    headline = "your decision on: " + talks[0].steps[0].typed
    ids = [item.id for talk in talks for item in talk.passages]
    text = " ".join([said.text for talk in talks for said in talk.said])
    found = block.Line("match", talks[0].first.id, "", text, headline, ids)
    found.rows = lambda room: _fitted(talks, branch, room)
    return found


# Which steps belong to a talk


def _talk(hit: Passage, subject: set[str], reader: Reader, usable: Usable) -> Talk | None:
    """Follow the subject from a hit, back to where it was raised and on until it is dropped."""
    tags = [layout.position_tag(hit.source, hit.position + step) for step in range(-_BEFORE, _AFTER + 1)]
    steps = _steps(sorted(usable(reader.tagged(tags, limit=len(tags))), key=lambda item: item.position))
    at = next((at for at, step in enumerate(steps) if any(item.id == hit.id for item in step.passages)), None)
    if at is None:
        return None
    subject = subject | _terms_of(steps[at].read().user)
    while at and (_is_about(steps[at - 1].read(), subject) or _goes_on(steps[at - 1], steps[at], subject)):
        at -= 1
    kept, astray, has_gaps = [steps[at]], 0, bool(steps[at].passages[0].position and not at)
    for previous, step in itertools.pairwise(steps[at:]):
        follows = previous is kept[-1]
        if follows and not previous.has_work:
            subject = subject | _terms_of(previous.user + previous.agent[-2:])
        step.read()
        if follows and previous.turns_aside and not _shares(step.user, subject, 1 / 2):
            step.user = []  # It answers the side topic, and the reply may return to the subject.
        elif not (_is_about(step, subject) or (follows and _goes_on(previous, step, subject))):
            if (astray := astray + 1) > _MOST_ASTRAY:
                break
            continue
        has_gaps |= not (follows and step.user)
        kept, astray = [*kept, step], 0
    while not kept[-1].user and kept[1:] and not _shares(kept[-1].agent, subject):
        kept.pop()
    is_cut = kept[-1].passages[-1].position == hit.position + _AFTER or (kept[-1].asks and kept[-1] is not steps[-1])
    return Talk(kept, has_gaps or is_cut)


def _is_about(step: Step, subject: set[str]) -> bool:
    """Tell whether the user speaks of the subject, or has the agent do so, as in "sum it up"."""
    return _shares(step.user, subject) or (not step.has_work and _shares(step.agent, subject, 1 / 3))


def _steps(passages: list[Passage]) -> list[Step]:
    """Group passages under the user's turns. A gap, where something is withheld, ends a step."""
    steps: list[Step] = []
    for item in passages:
        last = steps[-1].passages[-1] if steps else None
        if item.typed and not (last and last.turns[0] == item.turns[0]):
            steps.append(Step(item))
        elif last and last.position + 1 == item.position:
            steps[-1].passages.append(item)
    return steps


def _goes_on(previous: Step, step: Step, subject: set[str]) -> bool:
    """Tell whether a step that has none of the subject's words still belongs with the one before it."""
    if step.objects:
        return True
    if previous.asks:
        is_only_an_answer = not step.has_work and step.says_more_than_yes
        return bool(step.user) and (previous.asks_about(subject) or is_only_an_answer)
    is_reply = not step.has_work or _shares(step.user, _terms_of(previous.agent))
    moves_on = any(cues.NEW_TASK.opens(said.text) for said in step.user[:2])
    return is_reply and _is_ruling(previous, step) and not moves_on


def _is_ruling(previous: Step, step: Step) -> bool:
    """Tell whether the user answers, objects, agrees or lays down a rule, rather than asks or gives the next task."""
    stated = " ".join([said.text for said in step.stated])
    if not stated or previous.asks:
        return bool(stated)
    longest = max([said.text for said in step.stated], key=len)
    first = next((term for term in terms.of(longest) if term not in cues.STOP), "")
    is_task = first in cues.COMMON and len(_telling(longest)) > 1  # It starts with a verb such as "add".
    if not step.has_work and (not is_task or _shares(step.stated, _terms_of(previous.agent))):
        return True
    return cues.negates(stated) or cues.STANDING.is_in(stated) or cues.CORRECTING.is_in(stated)


def _takes_up(previous: Step, step: Step) -> bool:
    """Tell whether a step plainly responds to the one before it, and doesn't merely come next."""
    nods = cues.AGREEING.opens(step.typed) or len(step.typed) <= _NOD_CHARS
    if previous.asks or step.objects or (nods and not cues.COURTEOUS.opens(step.typed)):
        return True
    return _shares(step.user + step.agent[:2], _terms_of(previous.user + previous.agent), 1 / 6)


def _shares(said: list[Said], subject: set[str], share: float = 1 / 5) -> bool:
    own = _terms_of(said)
    return len(own & subject) >= max(2, share * len(own))


def _alike(talk: Talk, reader: Reader, usable: Usable) -> list[Passage]:
    """Search by the talk's own words, since an amendment is told in those and not in the prompt's."""
    every = [term for said in talk.said for term in said.terms]
    usual = sorted(set(every), key=lambda term: (-every.count(term), term))[: 2 * _SOUGHT_TERMS]
    rare = sorted(usual, key=lambda term: -every.count(term) * queries.information(reader, term))[:_SOUGHT_TERMS]
    found = usable(reader.best(dict.fromkeys(rare, 1.0), _SOUGHT_PASSAGES, without=(talk.first.session, "")))
    return [item for item in found if 4 * len(_telling(item.searchable).intersection(rare)) >= len(rare)]


def _same_subject(talk: Talk, other: Talk) -> bool:
    """Tell whether the user raised the subject in the other talk too, and ruled on it or told of a change."""
    is_settled = other.is_settled or not cues.CHANGING.isdisjoint(terms.of(other.steps[0].typed))
    own, theirs = _terms_of(talk.said), _terms_of(other.said)
    least = max(_LEAST_SHARED, _SAME_SUBJECT * min(len(own), len(theirs)))
    return is_settled and len(own & theirs) >= least and _shares(other.steps[0].user, talk.terms, _RAISED)


def _sentences(text: str) -> tuple[list[Said], bool]:
    """List the sentences outside code blocks up to any side topic, and tell whether there is one."""
    found: list[Said] = []
    for sentence in sentences.split("\n".join(text.split("```")[::2])):
        if cues.ASIDE.is_in(sentence[:30]):
            return found, True
        found.append(Said(sentence))
    return found, False


def _with_lead_apart(typed: str) -> str:
    """Set an opening such as "Not quite - " apart from the long sentence that it leads."""
    lead, dash, rest = typed.replace(" — ", " - ", 1).partition(" - ")
    return f"{lead}\n{typed[len(lead) + 1 :]}" if dash and len(lead) < _TERSE_CHARS < len(rest) else typed


def _telling(text: str) -> set[str]:
    return set(terms.of(text)) - cues.STOP - cues.COMMON


def _terms_of(said: list[Said]) -> set[str]:
    return {term for one in said for term in one.terms}


# Which of its sentences are given


def _assign_roles(talk: Talk) -> None:
    """What the closing words take up is central. A ruling that they pass over is the first to give way."""
    closing = next((step.agent for step in talk.steps[::-1] if len(_terms_of(step.agent)) > 2), [])
    _give(_CLOSING, closing[::-1], _CLOSING_CHARS)
    _give(_RULING, closing, _WORDING_CHARS)
    central = _terms_of([said for said in closing if said.role < _REST])
    for said in talk.said:
        said.weight = len(said.terms & central) / (len(said.terms) + 2)
    _give(_DETAIL, talk.steps[0].user, 1)
    _give(_DETAIL, talk.steps[0].stated, _ALL)
    peaks = [max([said.weight for said in step.stated], default=0) for step in talk.steps[1:]]
    for previous, step, peak in zip(talk.steps, talk.steps[1:], peaks, strict=False):
        is_terse = len(step.typed) < _TERSE_CHARS
        role = _RULING if is_terse or 2 * peak * len(peaks) >= sum(peaks) else _MARGINAL
        _give(role, previous.agent[::-1], _QUESTION_CHARS if step.stated else 0)
        _give(role, step.stated, 1)  # Its first words say yes or no.
        _give(role, sorted(step.stated, key=lambda said: -said.weight), _TERSE_CHARS)
        _give(max(role, _DETAIL), step.user if not step.stated else step.stated, _ALL)
        if step.user and (is_terse or cues.AGREEING.opens(step.typed)):  # The agent has put the ruling into words.
            _give(max(role, _DETAIL), previous.agent[::-1], _WORDING_CHARS)
            _give(role, step.agent, _WORDING_CHARS // 2 if is_terse else 0)


def _give(role: int, said: list[Said], chars: int) -> None:
    """Give a role to sentences, from the first on, until they have so many characters."""
    for one in said:
        if chars > 0:
            one.role, chars = min(one.role, role), chars - len(one.text)


def _fitted(talks: list[Talk], branch: str, room: int) -> list[str]:
    """Write all of the talks if that fits. Otherwise take sentences by role, and say where the rest is."""
    sessions = dict.fromkeys([talk.first.session for talk in talks])
    more = block.inert("That is not all of it. See: " + "; ".join([f"subconscious show {name}" for name in sessions]))
    every = [said for talk in talks for said in talk.said]
    rows = _rows(talks, set(every), branch) + [more] * any(talk.has_more for talk in talks)
    if _size(rows) <= room:
        return rows
    room -= _size([*_rows(talks, set(), branch), more])
    row_of = {said: row for talk in talks for step in talk.steps for row in (step.user, step.agent) for said in row}
    chosen: set[Said] = set()
    for said in sorted(every, key=lambda said: (-said.role, said.weight if said.role == _DETAIL else 0))[::-1]:
        cost = len(said.text) + len(" … ") + (_ROW_CHARS if chosen.isdisjoint(row_of[said]) else 0)
        if said.role < _REST and cost <= room:
            chosen.add(said)
            room -= cost
    return [*_rows(talks, chosen, branch), more] if chosen else []


def _rows(talks: list[Talk], chosen: set[Said], branch: str) -> list[str]:
    rows = []
    for talk in talks:
        first = talk.first
        what = "the user's decision" if talk is talks[0] else "later on the same subject, which holds where it differs"
        where = f", branch {first.branch}" if first.branch not in ("", branch) else ""
        rows.append(block.inert(f"- [{first.date}, {what}{where}, id {first.id}]"))
        for step in talk.steps:
            for who, said in (("User", step.user), ("Agent", step.agent)):
                if not chosen.isdisjoint(said):
                    rows.append(f"  {who}: {_joined(said, chosen)}")
    return rows


def _joined(said: list[Said], chosen: set[Said]) -> str:
    """Join the chosen sentences, with a mark wherever others are left out."""
    parts = [one.text if one in chosen else "…" for one in said]
    return sentences.join(
        [part for part, before in zip(parts, ["", *parts], strict=False) if not part == before == "…"]
    )


def _size(rows: list[str]) -> int:
    return sum([len(row) + 1 for row in rows])
