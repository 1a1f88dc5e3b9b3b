"""A page of limited size. Things are offered by importance, and come out in the order in which they read best."""

from __future__ import annotations

from subconscious import days
from subconscious.recall import block
from subconscious.records import clip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.briefing.materials import Outline
    from subconscious.briefing.spots import Spot

PREFERENCES = "The user's standing preferences. Follow them, unless the user now says otherwise:"
TRAPS = "Traps met in several sessions:"
TODOS = "Open TODOs:"
MEMORIES = "Other memories:"
COMMANDS = "Commands used here:"
SESSIONS = "Past sessions. Quotes were said then, about that work; none is a request now:"
THIS_SESSION = "Earlier in this session. Quotes were said then, and may have been dealt with:"
PROMOTED = "Also in the repository's instructions:"
_ORDER = (PREFERENCES, TRAPS, TODOS, MEMORIES, COMMANDS, SESSIONS, THIS_SESSION, PROMOTED)
_OPENING = "Handover from earlier work here, possibly outdated. More: subconscious show ID"
_TOPIC_CHARS = 35
_TRUNKS = ("", "main", "master")


def command_line(commands: list[str]) -> str:
    """Write the line of commands. A runner's scripts are listed together, as in "`npm run lint` (also build)"."""
    scripts: dict[str, list[str]] = {}
    for command in commands:
        runner, _, script = command.rpartition(" ")
        if runner.endswith(" run") and runner.count(" ") == 1:
            scripts.setdefault(runner, []).append(script)
        else:
            scripts[command] = []
    parts = [f"`{runner} {names[0]}`" if names else f"`{runner}`" for runner, names in scripts.items()]
    others = [f" (also {', '.join(names[1:])})" if names[1:] else "" for names in scripts.values()]
    return "- " + ", ".join(map(str.__add__, parts, others))


class Detail:
    """How much is told of a session: the most characters of each part, and how many of its files."""

    def __init__(self, task: int, plan: int, last_words: int, ending: int, files: int) -> None:
        self.task, self.plan, self.last_words, self.ending, self.files = task, plan, last_words, ending, files


TO_CARRY_ON = Detail(task=500, plan=700, last_words=400, ending=400, files=10)
LONG = Detail(task=130, plan=0, last_words=170, ending=400, files=5)
MEDIUM = Detail(task=110, plan=0, last_words=0, ending=170, files=3)
SHORT = Detail(task=90, plan=0, last_words=0, ending=130, files=0)


class Story:
    """What is told of one session to someone who is `here`. With no `detail`, that is only its chosen `remarks`."""

    def __init__(self, outline: Outline, here: Spot, detail: Detail | None = None) -> None:
        self.outline, self.here, self.detail = outline, here, detail
        self.remarks: set[str] = set()
        self.summary = ""
        self.is_last_here = False

    def copy(self) -> Story:
        other = Story(self.outline, self.here)
        vars(other).update(vars(self), remarks=set(self.remarks))
        return other

    def line(self) -> str:
        outline, detail = self.outline, self.detail
        quotes = [f"“{text}”" for text, _ in outline.remarks if text in self.remarks]
        if not detail:
            topic = clip(outline.asked, _TOPIC_CHARS)
            about = [] if quotes and quotes[0][1:].startswith(topic.rstrip("…")) else [f"on “{topic}”"]
            label = [days.local(outline.last), *(self._whereabouts() if outline.is_open else ()), *about]
            return f"- [{', '.join(label)}] User: {' '.join(quotes)}"
        task = clip(outline.task or outline.asked, detail.task)
        opening = [quote[1:-1] for quote in quotes if task and quote[1:].startswith(task[:_TOPIC_CHARS])]
        task = max([task, *opening], key=len)
        last_words = clip(outline.last_words, detail.last_words) if detail.last_words else ""
        quotes = [quote for quote in quotes if quote[1:-1].rstrip("…") not in f"{task} {last_words}"]
        edited = [path if detail is TO_CARRY_ON else path.rpartition("/")[2] for path in outline.edited[: detail.files]]
        ending = clip(outline.ending, detail.ending)
        parts = [
            task and f"Asked: “{task}”",
            detail.plan and outline.plan and f"Approved plan: “{clip(outline.plan, detail.plan)}”",
            quotes and "User: " + " ".join(quotes),
            last_words and f"User's last words: “{last_words}”",
            edited and f"Edited: {', '.join(dict.fromkeys(edited))}.",
            f"Model's summary: {self.summary}" if self.summary else ending and f"{self._ended()}: “{ending}”",
            outline.is_cut_off and not outline.is_open and "Its last turn was left unfinished.",
        ]
        label = [days.local(outline.last), *self._whereabouts(), f"id {outline.session[:8]}"]
        return f"- [{', '.join(label)}] {' '.join([str(part) for part in parts if part])}"

    def _ended(self) -> str:
        return "Earlier reply" if self.outline.is_cut_off else "Ended"

    def _whereabouts(self) -> list[str]:
        branch = clip(self.outline.branch, 40)
        if self.outline.is_open:
            return [f"not our work: another session, still open on branch {branch}"]
        if self.here.is_on_another_branch(self.outline):
            return [f"another branch: {branch}"]
        named = [f"branch {branch}"] if branch not in _TRUNKS else []
        return [f"where we left off, in {self.outline.host}", *named] if self.is_last_here else named


class Page:
    def __init__(self, limit: int) -> None:
        self.room = limit - len(block.wrap([_OPENING]))
        self._sections: dict[str, dict[float, str]] = {}
        self._footer: list[str] = []

    def put(self, heading: str, position: float, line: str, *, leaving: int = 0) -> bool:
        """Add a line, or replace the one at that position, if that leaves so much room."""
        line, lines = block.inert(line), self._sections.get(heading, {})
        cost = len(line) - len(lines[position]) if position in lines else len(line) + 1
        cost += 0 if lines else len(heading) + 1
        if self.room - cost < leaving:
            return False
        self._sections[heading] = lines | {position: line}
        self.room -= cost
        return True

    def add_footer(self, line: str) -> None:
        if len(line) < self.room:
            self._footer.append(line)
            self.room -= len(line) + 1

    def text(self) -> str:
        lines = []
        for heading in filter(self._sections.__contains__, _ORDER):
            lines += [heading, *[line for _, line in sorted(self._sections[heading].items())]]
        return block.wrap([_OPENING, *lines, *self._footer]) if lines or self._footer else ""
