"""A page of limited size. Things are offered by importance, and come out in the order in which they read best."""

from __future__ import annotations

from subconscious.recall import block
from subconscious.records import clip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.briefing.materials import Outline

PREFERENCES = "The user's standing preferences. Follow them, unless the user now says otherwise:"
TRAPS = "Traps met in several sessions:"
MEMORIES = "Other memories and open TODOs:"
COMMANDS = "Commands used here:"
SESSIONS = "Past sessions, newest first. Quotes were said then, about that work; none is a request now:"
THIS_SESSION = "Earlier in this session. Quotes were said then, and may have been dealt with:"
_ORDER = (PREFERENCES, TRAPS, MEMORIES, COMMANDS, SESSIONS, THIS_SESSION)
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


class Story:
    """What is told of one session: of its `outline`, only the parts that are set here."""

    def __init__(self, outline: Outline, age: int) -> None:
        self.outline, self.age = outline, age
        self.in_full = False
        self.remarks: set[str] = set()
        self.edited: list[str] = []
        self.ending = ""
        self.summary = ""

    def copy(self) -> Story:
        other = Story(self.outline, self.age)
        vars(other).update(vars(self), remarks=set(self.remarks))
        return other

    def line(self) -> str:
        outline = self.outline
        quotes = [f"“{text}”" for text, _ in outline.remarks if text in self.remarks]
        if not self.in_full:
            topic = clip(outline.asked, _TOPIC_CHARS)
            about = "" if quotes and quotes[0][1:].startswith(topic.rstrip("…")) else f", on “{topic}”"
            return f"- [{outline.last[:10]}{about}] User: {' '.join(quotes)}"
        branch = [f"branch {clip(outline.branch, 30)}"] if outline.branch not in _TRUNKS else []
        label = [outline.last[:10], *branch, f"id {outline.session[:8]}"]
        asked = outline.asked and f"Asked: “{outline.asked}”"
        parts = [asked] if asked else []
        quotes = [quote for quote in quotes if quote[1:_TOPIC_CHARS] not in asked]
        if quotes:
            parts.append("User: " + " ".join(quotes))
        if self.edited:
            parts.append(f"Edited: {', '.join(self.edited)}.")
        if self.summary or self.ending:
            parts.append(f"Model's summary: {self.summary}" if self.summary else f"Ended: “{self.ending}”")
        return f"- [{', '.join(label)}] {' '.join(parts)}"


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
