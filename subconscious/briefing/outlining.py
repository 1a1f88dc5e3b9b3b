"""Reduce a session's turns to its outline."""

import os
from collections import Counter
from collections.abc import Iterator

from subconscious import files
from subconscious.briefing import commands, endings, remarks
from subconscious.briefing.materials import Outline, Remark
from subconscious.forget.forgotten import Forgotten
from subconscious.index import wrappers
from subconscious.records import Turn, clip, exchanges, timestamp
from subconscious.shell import harm
from subconscious.store import archive
from subconscious.text import cues, sentences

_ASKED_CHARS = 130
_MOST_REMARKS = 20
_MOST_FILES = 5
_MOST_COMMANDS = 12


def of_file(path: str, hidden: Forgotten) -> Outline:
    outline = of_turns(*read(path, hidden))
    outline.written = timestamp(files.stamp(path).modified)
    return outline


def read(path: str, hidden: Forgotten) -> tuple[archive.Header, list[Turn]]:
    """Read a session without what is forgotten, and without the tagged blocks around its prompts."""
    header, turns = archive.read(path)
    turns = hidden.kept(turns, header)
    for turn in turns:
        if turn.role == "user":
            turn.text = wrappers.strip(turn.text)
    return header, [turn for turn in turns if turn.text]


def of_turns(header: archive.Header, turns: list[Turn]) -> Outline:
    outline = Outline()
    outline.session, outline.host, outline.worktree = header.session, header.host, header.worktree
    outline.keys, outline.places = header.keys, header.places
    outline.last = outline.written = turns[-1].time if turns else ""
    outline.branch = next((turn.branch for turn in reversed(turns) if turn.branch), "")
    outline.asked = _asked(turns)
    outline.remarks = _remarks(turns)
    outline.words = [" ".join(sorted(remarks.telling_words(quoted))) for quoted, _ in outline.remarks]
    outline.edited = _edited(turns)
    outline.commands = commands.that_worked(turns, header.worktree)[:_MOST_COMMANDS]
    grouped = exchanges(turns)
    if reply := endings.last_reply(grouped):
        outline.ending = endings.gist(reply.text)
        outline.told_whole = [reply.id for talk in grouped if talk[-1] is reply and _adds_nothing(talk, outline)]
    return outline


def _asked(turns: list[Turn]) -> str:
    """Quote the first prompt that is more than a greeting, or the title of the plan that the session carried out."""
    openings = [turn for turn in turns if turn.role in ("user", "plan")]
    first = next((turn for turn in openings if not remarks.is_small_talk(turn.text)), None)
    if first and first.role == "plan":
        return clip(first.text.partition("\n")[0].lstrip("# "), _ASKED_CHARS)
    return clip((first or openings[0]).text, _ASKED_CHARS) if openings else ""


def _remarks(turns: list[Turn]) -> list[Remark]:
    """Keep the remarks likeliest to matter. A message that was sent again with its end mended counts once."""
    latest = {quoted[:40]: (quoted, round(remarks.likelihood(found), 4)) for _, quoted, found in user_words(turns)}
    said = dict(latest.values())
    likeliest = sorted(said, key=said.__getitem__)[-_MOST_REMARKS:]
    return [(quoted, said[quoted]) for quoted in said if quoted in likeliest]


def user_words(turns: list[Turn]) -> Iterator[tuple[Turn, str, dict[str, float]]]:
    """Yield each of the user's turns, with the part that is worth quoting and its signals."""
    for before, turn in zip([None, *turns], turns, strict=False):
        role, quoted = before.role if before else "", remarks.point(turn.text) if turn.role == "user" else ""
        if not quoted or (remarks.is_small_talk(quoted) and role != "question"):
            continue
        if any(map(_gives_leave, sentences.split(quoted))):
            continue  # A permission that was given once would read as a standing one.
        interrupts = role in ("refused", "ran", "file", "error")
        found = remarks.signals(turn.text, quoted, opens=not before, interrupts=interrupts, answers=role == "question")
        if before and role == "question":  # "Yes" says nothing by itself.
            quoted = f"{clip(quoted, 110)} (asked: {clip(before.text, 60)})"
        yield turn, quoted, found


def _gives_leave(sentence: str) -> bool:
    """Tell a permission to go round a safeguard. A negation in another clause, "it's not working, ...", is no ban."""
    if cues.forbids(sentence) or not harm.waives_a_safeguard(sentence):
        return False
    clauses = sentence.replace(";", ",").split(",")
    return not all(map(cues.negates, list(filter(harm.waives_a_safeguard, clauses)) or [sentence]))


def _edited(turns: list[Turn]) -> list[str]:
    """Name the files that were worked on most, counting later edits for more."""
    work = Counter[str]()
    for at, turn in enumerate(turns):
        if turn.edited:
            work[os.path.basename(turn.edited)] += len(turns) + 2 * at
    return [clip(name, 50) for name, _ in work.most_common(_MOST_FILES)]


def _adds_nothing(exchange: list[Turn], outline: Outline) -> bool:
    told = f"{outline.asked} {outline.ending}"
    return all(" ".join(turn.text.split()) in told for turn in exchange if turn.role not in ("ran", "file"))
