"""Whether a prompt asks for what a trigger names. A rule that comes then is in time; with the result, it is not."""

from __future__ import annotations

from subconscious.text import cues, scripts, words

QUOTED, ABOUT, ASKED = 6, 7, 8  # They rank above the weights in `matching`.
_SHORTER = {"pull request": "pr", "merge request": "pr", "n't": " not", "n’t": " not"}
_NO_VERBS = ("run", "exec", "create", "new", "add")  # A prompt with these seldom means a command.
_READ_CHARS, _SHORT_CHARS, _CLOSING_CHARS = 4000, 300, 120
_LEAST_QUOTED_CHARS, _LABEL_CHARS = 6, 20
_OBJECT_WORDS = _COMMAND_WORDS = 4
_NEAR_WORDS = 3


class Request:
    """A request is a prompt, read for what it asks the agent to do."""

    def __init__(self, prompt: str) -> None:
        self._text = prompt[:_READ_CHARS].lower()
        self._is_short = len(prompt) <= _SHORT_CHARS
        # A long text mentions all sorts of actions in passing. Only its first clause and its closing words ask for one.
        said = _clauses(prompt[:_SHORT_CHARS].lstrip())
        said = said if self._is_short else said[:1] + _clauses(prompt.rstrip()[-_CLOSING_CHARS:])[1:]
        said = [clause.partition(" without ")[0] for clause in said]
        said = [clause for clause in said if not (cues.negates(clause) or cues.WITHOUT.is_in(clause))]
        self._clauses = [words.split(clause) for clause in said]
        self._acts = [act for act in cues.ACTS if any(_asks_for_act(clause, act) for clause in said)]

    def words(self) -> set[str]:
        """List the words under which any trigger that it sets off is filed."""
        asked = [word.removesuffix("s") for clause in self._clauses for word in clause]
        filed = [f"{role}:{act}" for act in self._acts for role in ("act", "about")]
        return {*words.split(self._text), *[f"verb:{word}" for word in asked], *filed}

    def weight(self, trigger: str) -> int:
        """0 unless the prompt asks for it, or quotes it, as it does an error."""
        role, _, act = trigger.partition(":")
        if role in ("act", "about") and act in self._acts:
            return ASKED if role == "act" else ABOUT
        wanted = _verbs(trigger)
        if wanted and any(_asks(clause, wanted, "create" in trigger.split()) for clause in self._clauses):
            return ASKED
        is_quotable = len(trigger) >= _LEAST_QUOTED_CHARS and not trigger.isalpha()
        may_count = self._is_short or len(words.split(trigger.partition(" ")[2])) > 2
        return QUOTED if is_quotable and may_count and words.holds(self._text, trigger) else 0


def filings(triggers: list[str], rule: str) -> list[tuple[str, str]]:
    """List how a prompt finds a memory, each as a word to file it under and a trigger.

    A memory belongs to an act that one of its commands does. A `rule`'s text may also name the act that it is about.
    """
    found = [(f"verb:{verbs[0].removesuffix('s')}", one) for one in triggers if (verbs := _verbs(one))]
    done = {act for trigger in triggers for act in acts_of(trigger)}
    about = {act for act, cue in cues.ACTS.items() if cue.is_in(_subject(rule))} - done
    names = [f"act:{act}" for act in sorted(done)] + [f"about:{act}" for act in sorted(about)]
    return found + [(name, name) for name in names]


def acts_of(trigger: str) -> list[str]:
    """`npm publish` releases and `./deploy.sh` deploys, but `gh pr view` makes no PR."""
    if len(trigger.split()) > _COMMAND_WORDS or " --" in trigger or cues.negates(trigger):
        return []  # It is an error, or a special case of the act.
    typed = [word.rpartition("/")[2] for word in trigger.split() if not word.startswith("-")]
    named = " ".join(words.split(" ".join(typed), whole_names=True))
    makes_a_pr = "create" in named or not trigger.startswith(("gh ", "glab "))
    return [act for act, cue in cues.ACTS.items() if cue.is_in(named) and (act != "pr" or makes_a_pr)]


def _subject(rule: str) -> str:
    """A rule says first what it is about. What follows a colon, a semicolon or its first sentence is detail."""
    parts = _shortened(rule).replace("; ", ". ").replace(": ", ". ").replace("。", ". ").split(". ")
    is_label = len(parts[0]) < _LABEL_CHARS
    return ". ".join(parts[: 1 + is_label])


def _verbs(trigger: str) -> list[str]:
    """List the words with which a prompt would ask for a short command: "test" for `bun run test`.

    An act has none, as it is asked for by its own name.
    """
    program, _, rest = trigger.partition(" ")
    named = words.split(rest)
    is_command = program.isalnum() and len(named) <= 3 and not rest.startswith("-")
    return [word for word in named if word not in _NO_VERBS] if is_command and not acts_of(trigger) else []


def _shortened(text: str) -> str:
    text = text.lower()
    for phrase, short in _SHORTER.items():
        text = text.replace(phrase, short)
    return text


def _clauses(text: str) -> list[str]:
    text = _shortened(text)
    for mark in cues.CLAUSE_ENDS:
        text = text.replace(mark, "?\0" if "?" in mark else "\0")
    return text.split("\0")


def _from_its_verb(clause: list[str]) -> list[str]:
    leading = cues.BEFORE_A_VERB.entries()
    return clause[next((at for at, word in enumerate(clause) if word not in leading), len(clause)) :]


def _asks_for_act(clause: str, act: str) -> bool:
    """Tell a request for the act from talk about it, such as "the last commit" or "push notifications are slow"."""
    cue = cues.ACTS[act]
    if not cue.is_in(clause):
        return False
    if any(map(scripts.is_unspaced, clause)):  # There the verb may stand anywhere.
        return not (cues.is_question(clause) or clause.rstrip(".!。！ ").endswith(tuple(cues.PAST_ENDINGS.entries())))
    said = words.split(clause)
    verb = len(said) - len(_from_its_verb(said))
    if cues.MAKING.opens(" ".join(said[verb:])) and cue.is_in(" ".join(said[verb + 1 : verb + 1 + _OBJECT_WORDS])):
        return True
    only_asks = cues.is_question(clause) and not cues.REQUESTING.is_in(clause)
    for at, word in enumerate(said):
        before, after = said[:at][-_NEAR_WORDS:], said[at + 1 :][:_NEAR_WORDS]
        if word == act + "s" or not cue.is_in(word) or cues.NOT_ASKING.is_in(" ".join(before)):
            continue
        stands_alone = not after or after[0] in cues.ACTS or cues.AFTER_AN_ACT.opens(after[0])
        is_verb = at == verb and act != "pr" and not cues.STATING.is_in(" ".join(after))
        if is_verb or (stands_alone and (at == verb or not only_asks)):
            return True
    return False


def _asks(clause: list[str], wanted: list[str], making: bool) -> bool:
    said = _from_its_verb(clause)
    near = said[: 1 + _OBJECT_WORDS]
    if not all(word in near or word + "s" in near for word in wanted):
        return False
    opening, makes = "".join(said[:1]), cues.MAKING.opens(" ".join(said))
    if making:
        return makes or clause == wanted
    is_object = "run" in clause[: -len(said)] or len(said) == 1  # "run the tests", but not "tests of a branch"
    is_whole = len(said) <= len(wanted) + _OBJECT_WORDS  # "apply it", but not "apply a style to the export page"
    return makes or (is_whole and opening in wanted) or (is_object and opening.removesuffix("s") in wanted)
