"""What the critic is told beside a rule: the user's latest word on its subject, and its untouched files."""

import re
from collections.abc import Callable

from subconscious.advice import claims
from subconscious.advice.conversation import Conversation
from subconscious.advice.request import Source
from subconscious.index.passage import Passage
from subconscious.recall import query, selection
from subconscious.records import Turn, clip
from subconscious.shell import commandline
from subconscious.text import sentences

_SAME_SUBJECT = 0.45  # of the weight of a rule's words
_ABOUT_IT = 0.4  # of a sentence's words
_WORD_CHARS = 240
_MESSAGE_CHARS = 3000
_MOST_MESSAGES = 200
_POOL = 8
_FILE = re.compile(r"(?<![\w./*~-])(?!\.\./|/)[\w./-]*\w\w\.[a-z]{2,5}(?![\w(/])", re.A)


def latest_words(talk: Conversation, doing: frozenset[str]) -> Callable[[Passage], Source | None]:
    """Make a function that finds what the user last said on a rule's subject, here or in a session after the rule.

    A word counts double if it is also in `doing`, the terms of the work that is being checked.
    """
    own = [turn for turn in talk.turns if turn.role == "user"][-_MOST_MESSAGES:]
    said_here = [remark for turn in own for remark in _remarks(Passage(turn.id, time=turn.time), turn.text)]

    def latest(rule: Passage) -> Source | None:
        subject = claims.telling(rule.text)
        weights = {term: query.information(talk.reader, term) * (1 + (term in doing)) for term in subject}
        found = talk.reader.best(weights, _POOL, without=(talk.session, ""), after=rule.time, skip=_is_not_typed)
        found = [item for item in selection.current(found, talk.reader, talk.context) if item.kind == "turn"]
        since = sorted((item for item in found if set(item.turns).isdisjoint(rule.turns)), key=lambda item: item.time)
        remarks = [remark for item in since for remark in _remarks(item, item.typed)] + said_here
        least = _SAME_SUBJECT * sum(weights.values())
        for source, words in reversed(remarks):
            is_on_subject = sum(weights[term] for term in words & subject) >= least > 0
            if is_on_subject and source.item.id not in rule.turns and not _is_in_passing(source, words, subject):
                return source
        return None

    return latest


def _is_in_passing(remark: Source, words: frozenset[str], subject: frozenset[str]) -> bool:
    """Tell whether a long message, which is often a pasted log or plan, only happens to hold the subject's words."""
    return len(remark.item.text) > _WORD_CHARS and len(words & subject) < _ABOUT_IT * len(words)


def _is_not_typed(item: Passage) -> bool:
    return not item.typed


def _remarks(item: Passage, message: str) -> list[tuple[Source, frozenset[str]]]:
    """Cut a message into what can be quoted: all of a short one, or each sentence with the next."""
    parts = [message] if len(message) <= _WORD_CHARS else sentences.split(message[:_MESSAGE_CHARS])
    quoted = [clip(sentences.join(parts[at : at + 2]), _WORD_CHARS) for at in range(len(parts))]
    item = Passage(item.id, time=item.time, speaker="user", text=message)
    return [
        (Source(item, f"user, later: {text}"), claims.telling(part)) for text, part in zip(quoted, parts, strict=True)
    ]


def untouched(rules: list[Passage], turns: list[Turn]) -> list[str]:
    """List the project's files that the rules name, and that no edit or working command in `turns` has used."""
    names = dict.fromkeys(name for rule in rules for name in _FILE.findall(rule.text))
    calls = [call for turn in turns if turn.role == "ran" for call in commandline.work(turn.text)]
    used = {turn.edited for turn in turns} | {word for call in calls for word in call.without_message()}
    # An edit to cli/README.md is none to README.md, if the rules tell the two apart.
    others = used.difference(names)
    return [name for name in names if name not in used and not any(path.endswith(f"/{name}") for path in others)]
