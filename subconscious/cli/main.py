"""The commands, and the one boundary where their failures become messages."""

import os
import sys
from collections.abc import Callable

import typer

from subconscious import locks, log
from subconscious.cli import configure, doctor, explain, find, forget, memory, merge, output, past, setup, shared
from subconscious.cli.analysis import commands as analysis
from subconscious.cli.report.command import report
from subconscious.records import Problem

GROUPS: dict[str, tuple[Callable[..., None], ...]] = {
    "Set up": (setup.install, setup.uninstall, setup.demo, configure.config, doctor.doctor),
    "Look up": (find.search, find.show, find.grep, find.index, past.sessions, past.guidance),
    "See what it does": (explain.why, past.replay, report, configure.usage),
    "Memories": (memory.remember, memory.retire, memory.memories, merge.merge, forget.forget),
    "Analysis": (
        analysis.analyze, analysis.status, analysis.list_, analysis.wait, analysis.retry, analysis.reprocess,
        analysis.reset_prompt,
    ),
}  # fmt: skip

app = typer.Typer(
    help="A background memory for Claude Code, pi and Codex.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # They would print local variables, which may hold unredacted text.
)
app.callback()(shared.options)
for title, commands in GROUPS.items():
    for command in commands:
        app.command(command.__name__.strip("_").replace("_", "-"), rich_help_panel=title)(command)


def main() -> None:
    locks.tell_user = output.aside
    try:
        app(prog_name="subconscious")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (Problem, OSError) as error:
        log.failure("command", error)
        output.warn(f"subconscious: {shared.explained(error)}")
        sys.exit(1)
