"""The commands, and the one boundary where their failures become messages."""

import os
import sys
from collections.abc import Callable
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from subconscious import locks, log
from subconscious.cli import find, output, shared
from subconscious.records import Problem

Groups = dict[str, tuple[Callable[..., None], ...]]


def _groups(wanted: str) -> Groups:
    """The agent waits for its look-ups, and loading the other commands would take a third of their time."""
    look_ups: tuple[Callable[..., None], ...] = (find.search, find.show, find.grep)
    if wanted in [command.__name__ for command in look_ups]:
        return {"Look up": look_ups}
    from subconscious.cli import analyze as analysis
    from subconscious.cli import configure, explain, forget, memory, merge, past, setup
    from subconscious.cli.report import report

    return {
        "Every day": (find.search, find.show, memory.remember, forget.forget, explain.why),
        "Set up": (setup.install, setup.uninstall, setup.demo, configure.config, setup.doctor),
        "Look up": (past.sessions, find.grep, find.index),
        "See what it does": (past.guidance, past.replay, report, configure.usage),
        "Memories": (memory.memories, merge.merge, merge.tidy, memory.retire, memory.promote),
        "Analysis": (
            analysis.analyze, analysis.status, analysis.list_, analysis.wait, analysis.retry, analysis.reprocess,
            analysis.reset_prompt,
        ),
    }  # fmt: skip


def _with_bare_flags(parameters: list[Any]) -> list[Any]:
    """Help would show "<bool>" beside each, as if it took a value."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    return parameters


class _Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))


class _Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))


def application(wanted: str = "") -> typer.Typer:
    """It has at least the `wanted` command."""
    app = typer.Typer(
        cls=_Group,
        help="A background memory for Claude Code, pi and Codex.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,  # They would print local variables, which may hold unredacted text.
    )
    app.callback()(shared.options)
    for title, commands in _groups(wanted).items():
        for command in commands:
            app.command(command.__name__.strip("_").replace("_", "-"), cls=_Command, rich_help_panel=title)(command)
    return app


def main() -> None:
    locks.tell_user = output.aside
    app = application("".join(sys.argv[1:2]))
    try:
        app(prog_name="subconscious")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (Problem, OSError) as error:
        log.failure("command", error)
        output.warn(f"subconscious: {shared.explained(error)}")
        sys.exit(1)
