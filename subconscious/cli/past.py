"""The commands that look back: `guidance`, `sessions` and `replay`."""

from typing import Annotated

import typer

from subconscious import days
from subconscious.briefing import handover, materials, outlining
from subconscious.cli import output, shared, showcase
from subconscious.events.replay import Replay, Step
from subconscious.forget import forgotten
from subconscious.index import manifest
from subconscious.index.layout import Unusable
from subconscious.index.reader import Reader
from subconscious.records import Problem, clip, count
from subconscious.settings import Settings
from subconscious.store import projects, workspaces

_LISTED = 50
_EXAMPLES, _LINES = 3, 8
_OCCASIONS = {"failure": "$ {text}", "briefing": "> start of session {session}", "prompt": "> {text}"}


def guidance() -> None:
    """Print the briefing that the agent gets at the start of a session here."""
    config = shared.ready()

    def work(reader: Reader) -> None:
        project = reader.scope.project
        briefing = handover.Handover(materials.read(config, project), handover.size(config))
        briefing.at_start("", project.worktree, projects.branch(project), project.folder)
        if text := briefing.page.text():
            return output.say(text)
        output.say(
            "The agent gets no briefing here: " + ("nothing is known yet." if config.briefing_chars else "it is off.")
        )
        analysed = [
            space for space in workspaces.every() if space.summary and reader.scope.allows(space.keys, space.places)
        ]
        if analysed:  # A recording, say, which no briefing speaks of.
            output.say(f"Last analysed ({days.local(analysed[-1].created)}, {analysed[-1].id}): {analysed[-1].summary}")

    shared.reading(config, work)


def sessions(since: shared.Since = "", as_json: output.Json = False) -> None:
    """List this project's past sessions, newest first: what was asked, and how it ended."""
    config, start = shared.ready(), shared.start_date(since)
    most = None if start else _LISTED + 1
    found = shared.reading(config, lambda reader: outlines(config, reader, reader.scope.project.keys, start, most))
    if len(found) == most:
        found.pop()
        output.aside(f"These are the latest {_LISTED}. --since reaches further back.")
    if as_json:
        return output.dump(list(map(_fields, found)))
    for outline in found:
        facts = (outline.session[:8], days.local(outline.last), outline.host, outline.branch)
        output.say("  ".join(filter(None, facts)), bold=True)
        output.say(f"  Asked: {outline.asked}\n  Ended: {outline.ending or '(with no reply)'}")
    if not found:
        output.say("No session in this project" + (f" since {start}." if start else " yet."))


def outlines(
    config: Settings, reader: Reader, keys: list[str] | None, start: str = "", most: int | None = None
) -> list[materials.Outline]:
    """Outline the latest sessions with one of these keys, or with None, of any project."""
    hidden = forgotten.load()
    paths: dict[str, str] = {}
    for entry, session in manifest.sessions(config, keys):
        if session.prompts and days.local(entry.last) >= start and reader.scope.allows(entry.keys, entry.places):
            paths.setdefault(session.id, entry.path)
    return materials.newest_first([outlining.of_file(path, hidden) for path in list(paths.values())[:most]])


def _fields(outline: materials.Outline) -> dict[str, object]:
    return {
        "id": outline.session,
        "date": days.local(outline.last),
        "host": outline.host,
        "branch": outline.branch or None,
        "asked": outline.asked,
        "ended": outline.ending,
    }


def replay(
    limit: Annotated[int, typer.Option(min=1, help="How many of the latest prompts to run.")] = 200,
    as_json: output.Json = False,
) -> None:
    """Run this project's past sessions against what was known at the time. Changes nothing."""
    config = shared.ready()
    steps = sorted(_steps(config, limit), key=lambda step: step.turn.time)
    if as_json:
        return output.dump(_replayed(steps))
    if not steps:
        return output.say("No session in this project yet. Run this in a folder where you have worked with an agent.")
    showcase.from_history(config, [shared.here()])
    output.say(f"\n{_summary(steps)}", bold=True)
    given = {kind: [step for step in steps if step.kind == kind and step.note] for kind in _OCCASIONS}
    _show("The latest errors that would have got a fix:", given["failure"][-_EXAMPLES:])
    _show("The latest prompts that would have got a note:", given["prompt"][-_EXAMPLES:])
    _show("How the latest briefing began:", given["briefing"][-1:])  # They overlap, so it stands for all.
    output.say("\n`subconscious replay --json` has them all, and `subconscious guidance` the next briefing.")


def _show(title: str, steps: list[Step]) -> None:
    if steps:
        output.say(f"\n{title}", bold=True)
    for step in steps:
        occasion = _OCCASIONS[step.kind].format(text=clip(step.turn.text, 200), session=step.session[:8])
        output.say(f"\n{days.local(step.turn.time)} {occasion}", color="cyan")
        output.say(output.indent("\n".join(step.note.split("\n")[2:-1][:_LINES])))


def _steps(config: Settings, limit: int) -> list[Step]:
    steps, prompts = [], 0
    try:
        run = Replay(config, shared.here(), limit)
        with output.progress() as progress:
            for step in run.steps():
                steps.append(step)
                prompts += step.kind == "prompt"
                progress("Replaying", prompts, run.total)
    except Unusable as problem:
        raise Problem(f"Nothing to replay: {problem}. Run `subconscious index --rebuild`.") from None
    return steps


def _summary(steps: list[Step]) -> str:
    def spoken(kind: str, noun: str) -> str:
        notes = [step.note for step in steps if step.kind == kind]
        given = sum(map(bool, notes))
        return f"{given:,} of {count(len(notes), noun)}" + (f" ({given / len(notes):.0%})" if notes else "")

    return (
        f"It would have briefed {spoken('briefing', 'session')}. Beyond what that said, it would have had a fix for "
        f"{spoken('failure', 'failed command')}, and a note for {spoken('prompt', 'prompt')}."
    )


def _replayed(steps: list[Step]) -> list[dict[str, object]]:
    """Make one object for each prompt. A session's first has its briefing, and each has the fixes of its turn."""
    found: list[dict[str, object]] = []
    briefings = {step.session: step.note for step in steps if step.kind == "briefing"}
    fixes: dict[str, list[str]] = {}
    for step in steps:
        if step.kind == "prompt":
            fixes[step.session] = []
            said = {"session_id": step.session, "date": step.turn.time, "prompt": step.turn.text, "note": step.note}
            found.append({**said, "briefing": briefings.pop(step.session, ""), "fixes": fixes[step.session]})
        elif step.kind == "failure" and step.note:
            fixes[step.session].append(step.note)
    return found
