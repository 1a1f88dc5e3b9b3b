"""merge and tidy: the commands that bring proposed memories to the user, and keep them."""

import os
import sys
from typing import Annotated

import typer

from subconscious import files, state, user_config
from subconscious.analysis import merge as merging
from subconscious.analysis import tidy as tidying
from subconscious.cli import output, shared
from subconscious.cli.analyze import with_model
from subconscious.cli.review import SCREEN, Review
from subconscious.model import budget, call
from subconscious.records import Problem, count
from subconscious.settings import Settings
from subconscious.store import scope, workspaces
from subconscious.store.workspaces import Workspace


def merge(
    id: Annotated[str, typer.Argument(help="The start of a session's id. Without it, all that wait.")] = "",
    yes: output.Yes = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what waits.")] = False,
) -> None:
    """Review what analysis and tidy proposed, and keep it."""
    config = shared.ready()
    named = workspaces.find(id) if id else workspaces.every((workspaces.OPEN,))
    still_open = [space for space in named if space.shelf == workspaces.OPEN]
    spaces = [space for space in still_open if space.awaits_merge and not scope.matches(config.exclude, space.places)]
    fruitless = [space for space in still_open if space.status == "dropped"]
    if id and still_open and not spaces and not fruitless:
        raise Problem(f"{still_open[0].id} is {still_open[0].status}, not ready. See `subconscious status`.")
    review = Review(spaces)
    is_reviewed = bool(review.open()) and output.can_ask() and not (yes or dry_run)
    choice = review.ask() if is_reviewed else review.keep_all(in_full=dry_run or len(review.open()) <= SCREEN)
    if not dry_run:  # Also with nothing to merge, since an interrupted merge may have left the index behind.
        done = merging.merge(review.spaces + fruitless, config, choice)
        if spaces:
            _say_done(done, review.left() + done.put_off)
    if not spaces:
        output.say("Nothing awaits merge.")
    if fruitless:
        output.say(f"All memories of {count(len(fruitless), 'session')} were dropped. `subconscious list` says why.")
    if left := len(spaces) - len(review.spaces):
        raise Problem(f"{count(left, 'session')} can't be merged. Fix or delete the file named above, and run again.")
    if is_reviewed and not choice.later:
        _offer_auto_merge(config)


def _say_done(done: merging.Merged, left: int) -> None:
    added = count(len(done.added), "memory", "memories")
    output.say(f"Added {added} and superseded {len(done.superseded)}.", bold=True)
    if done.set_aside:
        output.say(f"Took {done.set_aside} out of the briefing.")
    if left:
        output.say(f"Left {left} for a later `subconscious merge`.")


def tidy(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Keep all that it proposes, without asking.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the size of the job.")] = False,
) -> None:
    """Have the model propose merges and retirements for this project's memories."""
    config, here = with_model("Tidying"), shared.here()
    if not scope.may_use_model(config, here.places):
        raise Problem(f"{here.folder} is in `exclude` or `model.exclude`, so nothing was sent.")
    stock = tidying.take_stock(here, config)
    if not stock.memories:
        return output.say("This project has no memories to tidy.")
    tokens, summaries = call.estimate(tidying.PROMPT + stock.render()), len(stock.summaries)
    what = f"{count(len(stock.memories), 'memory', 'memories')} and {count(summaries, 'summary', 'summaries')}"
    output.say(f"{what}: 1 call and about {tokens:,} tokens.")
    if dry_run:
        return
    budget.resume()  # The user has asked for a new attempt.
    _conclude(tidying.run(stock, config), yes)


def _conclude(space: Workspace | None, yes: bool) -> None:
    for dropped in space.dropped_memories() if space else ():
        output.say(f"Left out, because {dropped.why}: {dropped.text}", dim=True)
    if not (space and space.awaits_merge):
        output.say("Nothing to tidy.")
    elif yes or output.can_ask():
        merge(space.id, yes)
    else:
        merge(space.id, dry_run=True)
        output.say(f"Nothing has changed yet. `subconscious merge {space.id}` keeps these.")


def _offer_auto_merge(config: Settings) -> None:
    offered = state.TOLD.path("auto-merge-offer")
    if config.sources["analysis.auto_merge"] != "default" or os.path.exists(offered) or not sys.stdout.isatty():
        return
    files.write(offered, "")
    if typer.confirm("Keep future memories without this review? You won't be asked again"):
        user_config.change({"analysis.auto_merge": True})
        output.say("`subconscious config analysis.auto_merge false` brings the review back.")
    else:
        output.say("`subconscious config analysis.auto_merge true` does it later.")
