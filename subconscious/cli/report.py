"""The command `report`: one HTML page on what is stored and what the agent was given."""

import os
import statistics
from collections import defaultdict
from collections.abc import Callable
from datetime import date, timedelta
from html import escape
from string import Template
from typing import Annotated, Any

import typer

from subconscious import days, files
from subconscious.briefing.materials import Outline
from subconscious.cli import given, memory, output, past, shared
from subconscious.index.reader import Reader
from subconscious.model import budget
from subconscious.records import Problem, clip, timestamp
from subconscious.settings import Settings
from subconscious.store import memories, workspaces
from subconscious.store.memories import Memory
from subconscious.store.memory_file import RETIRED

DAYS = 30
MOST_EVENTS = 500
_MOST_SESSIONS = 200


def report(
    path: Annotated[str, typer.Option("--output", "-o", help="Default: report.html in the data folder.")] = "",
) -> None:
    """Write one self-contained HTML page: memories, sessions, what the agent was given and why, and charts."""

    config, target = shared.ready(), os.path.realpath(os.path.expanduser(path or files.home("report.html")))
    if os.path.exists(target) and not os.path.isfile(target):
        raise Problem(f"{target} is not a plain file. Give --output the name of one, such as report.html.")
    with output.progress() as progress:
        text = shared.reading(config, lambda reader: _page(config, reader, progress), wide=True)
    files.write(target, text)
    output.say(f"Wrote {target}")


def _page(config: Settings, reader: Reader, progress: Callable[[str, int, int], None]) -> str:
    sessions = past.outlines(config, reader, None, most=_MOST_SESSIONS)
    return render(reader, memory.visible_memories(reader.scope), _waiting(reader), sessions, progress)


def _waiting(reader: Reader) -> list[Memory]:
    """An edited proposal is not redacted until it is merged, so it is left out."""
    spaces = [space for space in workspaces.every((workspaces.OPEN,)) if space.awaits_merge]
    return [
        proposal
        for space in spaces
        if reader.scope.allows(space.keys, space.places)
        for proposal in memories.load_all(lambda problem: output.warn(str(problem)), space.proposal_paths())
        if not space.was_edited(proposal)
    ]


def render(
    reader: Reader,
    memories: list[Memory],
    waiting: list[Memory],
    sessions: list[Outline],
    progress: Callable[[str, int, int], None],
) -> str:
    journal = given.Journal(reader)
    prompts = [row for row in journal.rows if row["kind"] == "prompt"]
    events = sorted(journal.spoken(), key=lambda row: row["time"])[::-1][:MOST_EVENTS]
    timeline = []
    for number, row in enumerate(events, 1):
        timeline.append(_event(journal.describe(row)))
        progress("Writing the report", number, len(events))
    by_id = {memory.id: memory for memory in memories}
    current = sum(not memory.superseded_by for memory in memories)
    return Template(files.beside(__file__, "report.html")).substitute(
        written=given.local_time(timestamp()),
        totals=_totals(current, reader.size, prompts),
        charts=_charts(prompts),
        memories="".join(_memory(memory, by_id) for memory in memories[::-1]) or _nothing("None yet."),
        waiting="".join(_memory(memory, by_id) for memory in waiting) or _nothing("Nothing awaits merge."),
        sessions="".join(map(_session, sessions)) or _nothing("None yet."),
        timeline="".join(timeline) or _nothing("Nothing has been injected yet."),
    )


def _totals(memories: int, passages: int, prompts: list[dict[str, Any]]) -> str:
    helped = sum(bool(row["chars"]) for row in prompts)
    totals = {"current memories": memories, "passages indexed": passages, "recent prompts": len(prompts)}
    totals["of them got a note"] = helped
    return "".join(f"<div><strong>{number:,}</strong> {name}</div>" for name, number in totals.items())


def _nothing(text: str) -> str:
    return f'<p class="soft">{text}</p>'


def _card(kind: str, facts: list[str], lines: list[str], style: str = "") -> str:
    head = f"<header><b>{escape(kind)}</b> {escape(' · '.join(filter(None, facts)))}</header>"
    first, *rest = lines or [""]
    details = "".join(f'<p class="more">{escape(line)}</p>' for line in rest if line)
    return f'<article class="{style}">{head}<p dir="auto">{escape(first)}</p>{details}</article>\n'


def _memory(memory: Memory, by_id: dict[str, Memory]) -> str:
    def other(name: str) -> str:
        return f"{name}: {clip(by_id[name].text, 160)}" if name in by_id else name

    where = "all projects" if memory.is_global else os.path.basename(memory.places[-1]) if memory.places else ""
    source = f"session {memory.session}" if memory.session else "stored directly"
    lines = [memory.text, memory.why and f"Why: {memory.why}", memory.quote and f"From: “{memory.quote}”"]
    lines += [f"Supersedes {other(name)}" for name in memory.supersedes]
    lines += [f"When: {trigger}" for trigger in memory.when]
    lines += [f"Holds: {command}" for command in memory.before]
    lines += [f"Told {memory.told} times"] * (memory.told > 1)
    if memory.superseded_by:
        lines.append("Retired" if memory.superseded_by == RETIRED else f"Superseded by {other(memory.superseded_by)}")
    return _card(
        memory.type, [days.local(memory.date), where, memory.id, source], lines, "old" if memory.superseded_by else ""
    )


def _event(event: given.Given) -> str:
    facts = [given.local_time(event.time), os.path.basename(event.project), f"session {event.session[:8]}"]
    lines = [*event.lines, event.occasion and f"Drawn by: {event.occasion}"]
    return _card(given.TITLES[event.kind], facts, lines, "flag" if event.kind == "flag" else "")


def _session(outline: Outline) -> str:
    facts = [days.local(outline.last), os.path.basename(outline.worktree), outline.branch, outline.session[:8]]
    return _card(outline.host, facts, [outline.asked, outline.ending and f"Ended: {outline.ending}"])


def _charts(prompts: list[dict[str, Any]]) -> str:
    by_day = defaultdict(list)
    for row in prompts:
        by_day[days.local(row["time"])].append(row)
    latency = {day: statistics.median(row["ms"] for row in rows) for day, rows in by_day.items()}
    silence = {day: 100 * statistics.mean(not row["chars"] for row in rows) for day, rows in by_day.items()}
    tokens = {day: float(budget.spent(rows)[1]) for day, rows in budget.usage().items()}
    return (
        _chart("Latency", "median ms in the prompt hook", latency)
        + _chart("Silence", "% of prompts that got nothing", silence, 100)
        + _chart("Tokens", "sent to and from the model", tokens)
    )


def _chart(title: str, unit: str, values: dict[str, float], top: float = 0) -> str:
    dates = [(date.today() - timedelta(back)).isoformat() for back in range(DAYS - 1, -1, -1)]
    top = top or max([values.get(day, 0) for day in dates] + [1])
    bars = "".join(
        f'<rect x="{position * 10 + 1}" y="{115 - height:.1f}" width="8" height="{height:.1f}" rx="1">'
        f"<title>{day}: {values[day]:,.0f}</title></rect>"
        for position, day in enumerate(dates)
        if day in values
        for height in [max(1, 100 * values[day] / top)]
    )
    return (
        f'<figure><figcaption><b>{title}</b> {unit}</figcaption><svg viewBox="0 0 300 130" role="img" '
        f'aria-label="{title} by day"><text y="10">{top:,.0f}</text><path d="M0 15H300M0 115H300"/>{bars}'
        f'<text y="128">{dates[0]}</text><text x="300" y="128" text-anchor="end">{dates[-1]}</text></svg></figure>'
    )
