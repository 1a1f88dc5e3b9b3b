"""The `forget` command: show what matches, ask, and erase it."""

from collections import Counter
from typing import Annotated

import typer

from subconscious import locks, refresh, state
from subconscious.cli import output, shared
from subconscious.fixes import listing
from subconscious.forget import erase, holdings, targets
from subconscious.forget import plan as forgetting
from subconscious.forget.holdings import Match
from subconscious.index import layout
from subconscious.index.layout import Unusable
from subconscious.records import Problem, count
from subconscious.settings import Settings
from subconscious.store.projects import Project

_MOST_ROWS = 30
_MOST_MENTIONED = 5


def forget(
    target: Annotated[
        list[str], typer.Argument(help="Ids of memories, items or sessions, projects' paths, or one text.")
    ],
    all_projects: Annotated[bool, typer.Option("--all-projects", help="Forget text in every project.")] = False,
    memory: Annotated[bool, typer.Option("--memory", help="TARGET is a memory's id.")] = False,
    session: Annotated[bool, typer.Option("--session", help="TARGET is a session's id.")] = False,
    project: Annotated[bool, typer.Option("--project", help="TARGET is a project's path or name.")] = False,
    text: Annotated[
        bool, typer.Option("--text", help="TARGET is text, even if it looks like an id or a path.")
    ] = False,
    yes: output.Yes = False,
) -> None:
    """Remove something from every place where it is kept, for good. It shows what matches first."""

    flags: dict[targets.Kind, bool] = {"memory": memory, "session": session, "project": project, "text": text}
    kinds = [kind for kind, is_set in flags.items() if is_set]
    if len(kinds) > 1:
        raise Problem("Give only one of --memory, --session, --project and --text.")
    config, here = shared.ready(), shared.here()

    def prepare(*, rebuild: bool) -> tuple[str, forgetting.Plan]:
        shared.update(config, rebuild=rebuild)
        named = targets.resolve(target, kinds[0] if kinds else None, here, config)
        if named[0].kind == "text":
            return _plan_text(named[0].name, None if all_projects else here, config)
        return ", ".join(f"{one.kind} {one.name}" for one in named), forgetting.plan_targets(named, config)

    try:
        what, plan = prepare(rebuild=False)
    except Unusable:
        what, plan = prepare(rebuild=True)
    _show(plan.matches)
    output.say(f"Forgetting {what}. Matches: {_totals(plan.matches)}.", bold=True)
    _say_what_stays(plan)
    if plan.repeats:
        output.say("The agent repeated it after we had injected it, so these would bring it back:", bold=True)
        _show(plan.repeats)
    output.confirm("Forget it for good?", yes)
    with_repeats = bool(plan.repeats) and (yes or typer.confirm("Forget the repeats too?", default=True))
    for fix in plan.fixes:
        listing.retire(fix)
    with locks.Held(state.STORE):
        hidden = erase.carry_out(plan.agreed(with_repeats=with_repeats), config)
        refresh.reindex(config, hidden, among=())
    done = "Forgotten, with the repeats." if with_repeats else "Forgotten."
    output.say(f"{done} The host's own transcripts and your note files were not edited.")


def _plan_text(text: str, here: Project | None, config: Settings) -> tuple[str, forgetting.Plan]:
    plan = forgetting.plan_text(text, here.keys if here else None, config)
    if not here:
        return "the text in all projects", plan
    if plan.elsewhere and not plan.matches and not layout.shards(config, here.keys):
        raise Problem(
            f"{here.folder} is no project with a history, and other projects hold this text ({_names(plan)}). "
            "Nothing was changed. Run this in the project, or add --all-projects."
        )
    return f"the text in {holdings.project_name(here.keys, here.places)} (this project only)", plan


def _show(matches: list[Match]) -> None:
    if matches:
        rows = [(m.kind, m.id[:10] if m.kind == "turn" else m.id, m.project, m.text) for m in matches[:_MOST_ROWS]]
        output.table(("kind", "id", "project", "text"), rows)
    if rest := matches[_MOST_ROWS:]:
        projects = ", ".join(dict.fromkeys(match.project for match in rest))
        output.say(f"and {len(rest):,} more, in {projects}", dim=True)


def _totals(matches: list[Match]) -> str:
    kinds = Counter(match.kind for match in matches)
    totals = [count(number, kind, "memories" if kind == "memory" else "") for kind, number in kinds.items()]
    return ", ".join(totals) or "none now; it will be left out if it comes up"


def _say_what_stays(plan: forgetting.Plan) -> None:
    if plan.elsewhere:
        output.say(f"Other projects hold more, which stays: {_names(plan)}. --all-projects forgets it there too.")
    if plan.alike:
        ids = " ".join(match.id[:10] for match in plan.alike[:_MOST_MENTIONED])
        replies = count(len(plan.alike), "other reply", "other replies")
        output.say(f"This leaves {replies} of a like wording, not known to have come from us: {ids}")


def _names(plan: forgetting.Plan) -> str:
    more = " and others" if plan.elsewhere[_MOST_MENTIONED:] else ""
    return ", ".join(plan.elsewhere[:_MOST_MENTIONED]) + more
