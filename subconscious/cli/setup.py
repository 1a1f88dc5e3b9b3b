"""The commands that set the product up, check it and remove it: install, uninstall, doctor and demo."""

import glob
import os
import sys
import time
from typing import Annotated

import typer

from subconscious import background, bounded, files, hosts, locks, log, settings, state, user_config
from subconscious.cli import choose_model, find, first_analysis, output, shared, showcase
from subconscious.index import layout, manifest
from subconscious.install import edits, registration
from subconscious.install.doctor import run_checks
from subconscious.model import dialect
from subconscious.records import Problem, count
from subconscious.redaction import redactor
from subconscious.store import mailbox, notices, projects, scope, sessions

DryRun = Annotated[bool, typer.Option("--dry-run", help="Only show what would change.")]
_DATA = ("archive", "memories", "sessions", "processed", "forgotten", "projects", "envs", "cache", "state", "format")
_USER_FILES = ("analysis-prompt.txt", "config.toml", "report.html")
_WORKERS_S = 180
_MOST_PROJECTS = 20


def install(
    model: Annotated[str, typer.Option(help="claude, pi, deepseek, none, or the URL of a compatible endpoint.")] = "",
    cache_dir: Annotated[str, typer.Option(help="Keep the cache here, unless you have set cache_dir.")] = "",
    dry_run: DryRun = False,
) -> None:
    """Register the hooks with each host found, and index existing history. Safe to run again."""
    found, planned = registration.hosts_found(), registration.plan(True)
    values = choose_model.values_for(model) if model else {}
    settings.load(read_only=True).checked()
    if dry_run:
        return output.say(f"Would index existing history into {files.home()}\n{edits.preview(planned)}")
    _check_isolated_import()
    config = shared.ready()
    os.chmod(files.home(), 0o700)

    user_config.change((values or choose_model.offer(config)) | _cache_setting(cache_dir))
    dialect.forget_all()
    notices.clear(background.OUTDATED)
    for change in planned:
        edits.apply(change)
    for host in found:
        output.say(f"{registration.setup(host).TITLE} is set up, in {host.config_folder()}.", color="green")
    user_config.change(choose_model.remaining(shared.ready()))
    _first_index(config := shared.ready())
    output.say()
    for step in _left_to_do(found):  # These come last, where they don't scroll away.
        output.say(step, color="yellow")
    choose_model.describe(config)
    first_analysis.offer(config)


def uninstall(
    purge: Annotated[bool, typer.Option("--purge", help="Also delete the archive, memories and settings.")] = False,
    yes: output.Yes = False,
    dry_run: DryRun = False,
) -> None:
    """Remove the hooks, the command and the cache. Your data stays, unless you add --purge."""
    planned, config, home = registration.plan(False), settings.load(read_only=True), files.home()
    if dry_run:
        return output.say(f"Would {'delete' if purge else 'keep'} {home}\n{edits.preview(planned)}")
    if purge:
        output.say(f"This deletes the archive, memories and settings in {home}, and the logs.")
        output.confirm("Delete them for good?", yes)
    for change in planned:
        edits.apply(change)
        output.say(f"{'Removed' if change.text is None else 'Wrote'} {change.path}", dim=True)
    if os.path.isdir(home):
        _stop_workers(wait=purge)
        _remove_data(config, purge=purge)
    if not os.path.isdir(home):
        output.say("Uninstalled. No data is left.")
    elif purge:
        output.say(f"Uninstalled, and all data deleted. Left in {home}, as not ours: {', '.join(os.listdir(home))}")
    else:
        output.say(f"Uninstalled. Your data stays in {home}.")
    for setup in map(registration.setup, hosts.every()):
        for command in setup.package_removals():
            output.say(f"{setup.TITLE} still has its own copy. Remove it with: {command}")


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


def demo() -> None:
    """Show a briefing, a note and a fix on a small built-in history, in a temporary folder."""
    showcase.demo()


def _left_to_do(found: "list[hosts.Host]") -> list[str]:
    taken = filter(edits.is_foreign, [*map(registration.skill_path, found), registration.launcher_path()])
    steps = [f"Left {path} alone, as something else put it there." for path in taken]
    steps += filter(None, (registration.setup(host).left_to_do() for host in found))
    if not found:
        steps.append(f"{registration.NO_HOST} Run this again once one is installed.")
    if os.path.dirname(registration.launcher_path()) not in os.environ.get("PATH", "").split(os.pathsep):
        steps.append("Add ~/.local/bin to your PATH to use the `subconscious` command.")
    return steps


def _check_isolated_import() -> None:
    if bounded.run([sys.executable, "-I", "-c", "import tantivy"], "", 60).returncode:
        raise Problem(
            f"Hooks run `{sys.executable} -I`, which sees neither PYTHONPATH nor packages installed with --user. "
            "Nothing was changed. Install into a virtual environment, or with pipx."
        )


def _cache_setting(folder: str) -> dict[str, object]:
    """A cache_dir that the user set stays. One that we set follows the checkout, and goes when that does."""
    saved = _saved_cache_dir()
    if saved is not None and saved != _our_cache_dir():
        return {}
    if not folder:
        return {"cache_dir": None} if saved and not os.path.isdir(os.path.dirname(saved)) else {}
    files.write_json(state.INSTALL.path(), {"cache_dir": (folder := os.path.abspath(folder))})
    if os.path.isdir(folder):
        os.chmod(folder, 0o700)
    return {"cache_dir": folder}


def _saved_cache_dir() -> str | None:
    return settings.read_file(settings.user_file()).get("cache_dir")


def _our_cache_dir() -> str:
    return str(files.read_json(state.INSTALL.path()).get("cache_dir", ""))


def _first_index(config: settings.Settings) -> None:
    find.index()
    found = _projects_found(config)
    latest = found[:_MOST_PROJECTS]
    if showcase.from_history(config, [project for project, _ in latest]):
        output.say("\nIn a project, `subconscious replay` shows more, and `subconscious guidance` the whole briefing.")
    else:
        showcase.demo()
    if found:
        output.say(f"\nFound {count(len(found), 'project')}:", bold=True)
        output.table(("sessions", "folder"), ((number, project.root) for project, number in latest))


def _projects_found(config: settings.Settings) -> list[tuple[projects.Project, int]]:
    """List the projects with their numbers of sessions, the one last worked in first."""
    keys: dict[str, list[str]] = {}
    ids: dict[str, set[str]] = {}
    for entry, session in manifest.sessions(config):
        keys.setdefault(session.root, entry.keys)
        ids.setdefault(session.root, set()).add(session.id)
    found = []
    for root in [root for root in ids if not scope.matches(config.exclude, [root])]:
        # A container's repository, or one that is gone, is known only by the keys that its sessions had.
        project = projects.identify(root) if os.path.isdir(root) else projects.Project(root, root, root, keys[root])
        found.append((project, len(ids[root])))
    return found


def _stop_workers(*, wait: bool) -> None:
    """Send waiting critics home. A purge waits for all workers, which would otherwise write their results back."""
    for session in sessions.known():
        sessions.end(session)
    marks = [state.BUSY.path(), *map(state.CRITIC.path, sessions.known())]
    end = time.monotonic() + _WORKERS_S
    if wait and locks.is_taken(state.BUSY.path()):
        output.say("Waiting for background work to finish ...")
    while wait and any(map(locks.is_taken, marks)):
        if time.monotonic() > end:
            raise Problem("The hooks are gone, but no data was deleted, as workers are still running. Try again later.")
        time.sleep(0.05)


def _remove_data(config: settings.Settings, *, purge: bool) -> None:
    log.configure(config)
    ours = _our_cache_dir()
    with locks.Held(state.STORE):
        for folder in filter(None, {config.cache_dir, ours}):  # Also ours, in case the user's file is unreadable.
            config.cache_dir = folder
            layout.discard_all(config)
            mailbox.sweep(config, everything=True)
            files.remove(f"{folder}/{redactor.RULES_FOLDER}")
            edits.remove_if_empty(folder)
        if purge:  # By name, in case the data folder is shared with other things.
            backups = glob.glob(glob.escape(settings.user_file()) + ".bak*")
            for path in [*filter(log.read_lines, log.paths()), *backups, *map(files.home, _DATA + _USER_FILES)]:
                files.remove(path)
            edits.remove_if_empty(files.home())
        elif _saved_cache_dir() == ours:
            user_config.change({"cache_dir": None})
