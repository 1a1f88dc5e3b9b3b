"""Reduce a session's turns to its outline."""

from collections import Counter
from collections.abc import Collection, Iterator

from subconscious import files, hosts
from subconscious.briefing import commands, endings, remarks
from subconscious.briefing.materials import Outline, Remark
from subconscious.forget.forgotten import Forgotten
from subconscious.records import Turn, clip, exchanges, timestamp
from subconscious.shell import harm
from subconscious.store import archive, git_folder, projects, retired
from subconscious.text import cues, sentences, wrappers

_ASKED_CHARS = 130
_MOST_REMARKS = 20
_TASK_CHARS = 500
_LAST_WORDS_CHARS = 400
_PLAN_CHARS = 700
_MOST_FILES = 10
_MOST_COMMANDS = 12


def of_file(path: str, hidden: Forgotten, passed_over: Collection[str] = ()) -> Outline:
    header, turns = read(path, hidden)
    outline = of_turns(header, turns, passed_over)
    outline.written = timestamp(files.stamp(path).modified)
    if turns and len({turn.branch for turn in turns}) == 1:
        outline.branch = _branch_checked_out(outline, turns[0].time) or outline.branch
    return outline


def _branch_checked_out(outline: Outline, began: str) -> str:
    """Ask the checkout, unless it has switched since: pi records no branch, and Codex only the one that it began on."""
    head = files.stamp(git_folder.own(outline.worktree) + "/HEAD")
    switched = timestamp(head.modified)
    is_news = not outline.branch or began < switched
    return projects.branch(projects.identify(outline.worktree)) if head and is_news and switched <= outline.last else ""


def read(path: str, hidden: Forgotten) -> tuple[archive.Header, list[Turn]]:
    """Read a session without what is forgotten or retired, and without the tagged blocks around its prompts."""
    header, turns = archive.read(path)
    unwanted = retired.ids()
    turns = [turn for turn in hidden.kept(turns, header) if turn.id not in unwanted]
    for turn in turns:
        if turn.role == "user":
            turn.text = wrappers.strip(turn.text)
    return header, [turn for turn in turns if turn.text]


def of_turns(header: archive.Header, turns: list[Turn], passed_over: Collection[str] = ()) -> Outline:
    """`passed_over` is from the session's last outline. Weighing every prompt again would slow each reply."""
    outline = Outline()
    turns = [turn for talk in exchanges(turns) if not _is_timed(talk[0]) for turn in talk] or turns
    outline.session, outline.host, outline.worktree = header.session, header.host, header.worktree
    outline.keys, outline.places = header.keys, header.places
    outline.last = outline.written = turns[-1].time if turns else ""
    outline.branch = next((turn.branch for turn in reversed(turns) if turn.branch), "")
    outline.task = _task(turns)
    outline.asked = clip(outline.task, _ASKED_CHARS)
    outline.plan = next((_gist_of_plan(turn.text) for turn in reversed(turns) if turn.role == "plan"), "")
    outline.last_words = _last_words(turns, outline.task)
    prompts = [turn.text for turn in turns if turn.role == "user"]
    outline.is_one_long_prompt = len(prompts) == 1 and len(prompts[0]) > _TASK_CHARS
    outline.is_cut_off = bool(turns) and endings.is_cut_off(turns)
    outline.remarks, quoted_turns = _remarks(turns, set(passed_over))
    outline.passed_over = [turn.id for turn in turns if turn.role == "user" and turn.id not in quoted_turns]
    outline.words = [" ".join(sorted(remarks.telling_words(quoted))) for quoted, _ in outline.remarks]
    outline.edited = _edited(turns, header.worktree)
    outline.commands = commands.that_worked(turns, header.worktree)[:_MOST_COMMANDS]
    grouped = exchanges(turns)
    if reply := endings.last_reply(grouped):
        outline.ending = endings.gist(reply.text)
        outline.told_whole = [reply.id for talk in grouped if talk[-1] is reply and _adds_nothing(talk, outline)]
    return outline


def _is_timed(opening: Turn) -> bool:
    """Tell a prompt that a timer posted into the session. Its reply is not how the user's work ended."""
    return opening.role == "task" and opening.text.lstrip().startswith(hosts.TIMED_PROMPTS)


def _task(turns: list[Turn]) -> str:
    """Quote the first prompt that is more than a greeting, or the title of the plan that the session carried out."""
    openings = [turn for turn in turns if turn.role in ("user", "plan")]
    first = next((turn for turn in openings if not remarks.is_small_talk(turn.text)), None)
    if first and first.role == "plan":
        return clip(first.text.partition("\n")[0].lstrip("# "), _ASKED_CHARS)
    return clip((first or openings[0]).text, _TASK_CHARS) if openings else ""


def _gist_of_plan(plan: str) -> str:
    """Give a short plan whole. Of a longer one, give how each of its sections begins."""
    sections = [" ".join(sentences.split(part.lstrip("# ").replace("\n", ": ", 1))) for part in plan.split("\n#")]
    sections = [section.removesuffix(":") for section in sections if section]
    if len(whole := " | ".join(sections)) <= _PLAN_CHARS:
        return whole
    share = max(_PLAN_CHARS // len(sections), 70)
    return clip(" | ".join(clip(section, share) for section in sections), _PLAN_CHARS)


def _last_words(turns: list[Turn], task: str) -> str:
    """Quote the last thing that the user said which is more than "go on", and gives no leave for that one time."""
    for turn in reversed(turns):
        if turn.role == "user" and not remarks.is_small_talk(turn.text) and not endings.is_goodbye(turn.text):
            words = clip(turn.text, _LAST_WORDS_CHARS)
            return "" if task.startswith(words.rstrip("…")) or any(map(_gives_leave, sentences.split(words))) else words
    return ""


def _remarks(turns: list[Turn], skipped: Collection[str]) -> tuple[list[Remark], set[str]]:
    """Keep the remarks likeliest to matter, and their turns' ids. One sent again with its end mended counts once."""
    latest = {quoted[:40]: (quoted, turn.id, found) for turn, quoted, found in user_words(turns, skipped)}
    said = [(quoted, round(remarks.likelihood(found), 4), id) for quoted, id, found in latest.values()]
    kept = {id for _, _, id in sorted(said, key=lambda one: one[1])[-_MOST_REMARKS:]}
    return [(quoted, worth) for quoted, worth, id in said if id in kept], kept


def user_words(turns: list[Turn], skipped: Collection[str] = ()) -> Iterator[tuple[Turn, str, dict[str, float]]]:
    """Yield each of the user's turns, with the part that is worth quoting and its signals."""
    for before, turn in zip([None, *turns], turns, strict=False):
        if turn.role != "user" or turn.id in skipped:
            continue
        role, quoted = before.role if before else "", remarks.point(turn.text)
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


def _edited(turns: list[Turn], worktree: str) -> list[str]:
    """Name the file that was edited last, then those that were worked on most, counting later edits for more."""
    work = Counter[str]()
    for at, turn in enumerate(turns):
        if turn.edited:
            work[turn.edited.removeprefix(worktree + "/")] += len(turns) + 2 * at
    last = [turn.edited.removeprefix(worktree + "/") for turn in turns if turn.edited][-1:]
    return list(dict.fromkeys(path[-150:] for path in [*last, *dict(work.most_common(_MOST_FILES))]))[:_MOST_FILES]


def _adds_nothing(exchange: list[Turn], outline: Outline) -> bool:
    told = f"{outline.asked} {outline.ending}"
    return all(" ".join(turn.text.split()) in told for turn in exchange if turn.role not in ("ran", "file"))
