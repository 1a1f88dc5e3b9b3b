"""doctor."""

from typing import Annotated

import typer

from subconscious.cli import output
from subconscious.install.doctor import run_checks


def doctor(
    model: Annotated[bool, typer.Option("--model", help="Also make one real model call.")] = False,
    as_json: output.Json = False,
) -> None:
    """Check what really runs. Each failure comes with its fix."""

    results = list(run_checks(with_call=model))
    if as_json:
        output.dump([vars(result) for result in results])
    for result in [] if as_json else results:
        color = {"ok": "green", "note": "yellow", "FAIL": "red"}[result.state]
        output.say(f"{result.state:4}  {result.name}: {result.detail}", color=color)
    if any(result.state == "FAIL" for result in results):
        raise typer.Exit(1)
