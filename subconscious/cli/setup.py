"""install, uninstall and demo."""

import os
import sys
from collections import Counter
from typing import Annotated

import typer

from subconscious import files, hosts, log, settings
from subconscious.cli import choose_model, output, shared
from subconscious.hosts import registration
from subconscious.records import Problem, count

DryRun = Annotated[bool, typer.Option("--dry-run", help="Only show what would change.")]
_DATA = ("archive", "memories", "sessions", "processed", "forgotten", "envs", "cache", "state", "format")
_USER_FILES = ("analysis-prompt.txt", "config.toml", "config.toml.bak", "report.html")


def install(
    model: Annotated[str, typer.Option(help="deepseek, claude, none, or the URL of a compatible endpoint.")] = "",
    cache_dir: Annotated[str, typer.Option(help="Keep the cache here, unless you have set cache_dir.")] = "",
    dry_run: DryRun = False,
) -> None:
    """Register the hooks with each host found, and index existing history. Safe to run again."""
    found, changes = registration.hosts_found(), registration.plan(True)
    values = choose_model.values_for(model) if model else {}
    settings.load(read_only=True).checked()
    if dry_run:
        return output.say(f"Would index existing history into {files.home()}\n{registration.preview(changes)}")
    config = shared.ready()
    _check_isolated_import()
    os.chmod(files.home(), 0o700)
    from subconscious import user_config

    user_config.change((values or choose_model.offer(config)) | _cache_setting(cache_dir))
    _apply(changes)
    for host in found:
        output.say(f"{host.TITLE} is set up.", color="green")
    if not found:
        output.say("Neither Claude Code nor pi was found. Run this again once one is installed.")
    if os.path.dirname(registration.launcher_path()) not in os.environ.get("PATH", "").split(os.pathsep):
        output.say("Add ~/.local/bin to your PATH to use the `subconscious` command.")
    choose_model.describe(config := shared.ready())
    _first_index(config)


def uninstall(
    purge: Annotated[bool, typer.Option("--purge", help="Also delete the archive, memories and settings.")] = False,
    yes: output.Yes = False,
    dry_run: DryRun = False,
) -> None:
    """Remove the hooks, the command and the cache. Your data stays, unless you add --purge."""
    from subconscious import user_config
    from subconscious.recall import indexer
    from subconscious.store import locks, mailbox, redaction, sessions

    changes, config = registration.plan(False), settings.load(read_only=True)
    if dry_run:
        return output.say(f"Would {'delete' if purge else 'keep'} {files.home()}\n{registration.preview(changes)}")
    if purge:
        output.say(f"This deletes the archive, memories and settings in {files.home()}, and the logs.")
        output.confirm("Delete them for good?", yes)
    _apply(changes)
    log.configure(config)
    with locks.locked(locks.STORE, 600):
        for session in sessions.known():  # Sends waiting critics home.
            sessions.write(session, "ended", {})
        indexer.discard_all(config)
        mailbox.sweep(config, everything=True)
        files.remove(f"{config.cache_dir}/{redaction.RULES_FOLDER}")
        _remove_if_empty(config.cache_dir)
        if purge:  # By name, in case the data folder is shared with other things.
            for path in [*filter(log.read_lines, log.paths()), *map(files.home, _DATA + _USER_FILES)]:
                files.remove(path)
            _remove_if_empty(files.home())
        elif not config.problems and _cache_dir_is_ours():
            user_config.change({"cache_dir": None})
    output.say("Uninstalled, and all data deleted." if purge else f"Uninstalled. Your data stays in {files.home()}.")
    for host in hosts.every():
        if host.is_packaged():
            output.say(f"{host.TITLE} still has its own copy. Remove it with: {host.REMOVE_PACKAGE}")


def demo() -> None:
    """Show recall on a small built-in history, in a temporary folder."""
    from subconscious.cli import showcase

    showcase.demo()


def _apply(changes: list[registration.Change]) -> None:
    for change in changes:
        registration.apply(change)
        output.say(f"{'Removed' if change.text is None else 'Wrote'} {change.path}", dim=True)


def _check_isolated_import() -> None:
    import site

    if site.ENABLE_USER_SITE and files.ROOT.startswith(site.getusersitepackages()):
        raise Problem(
            f"Hooks run `{sys.executable} -I`, which can't see packages installed with --user. "
            "Install into a virtual environment, or with pipx."
        )


def _cache_setting(folder: str) -> dict[str, object]:
    if not folder or ("cache_dir" in settings.read_file(settings.user_file()) and not _cache_dir_is_ours()):
        return {}
    files.write_json(files.state("install.json"), {"cache_dir": os.path.abspath(folder)})
    if os.path.isdir(folder):
        os.chmod(folder, 0o700)
    return {"cache_dir": os.path.abspath(folder)}


def _cache_dir_is_ours() -> bool:
    written = files.read_json(files.state("install.json")).get("cache_dir", "")
    return bool(written == settings.read_file(settings.user_file()).get("cache_dir"))


def _remove_if_empty(folder: str) -> None:
    if os.path.isdir(folder) and not os.path.islink(folder) and not os.listdir(folder):
        os.rmdir(folder)


def _first_index(config: settings.Settings) -> None:
    from subconscious.cli import find, showcase
    from subconscious.recall import indexer
    from subconscious.store import scope

    find.index()
    records = [
        r for r in indexer.manifest(config).values() if "root" in r and not scope.matches(config.exclude, [r["root"]])
    ]
    projects = Counter(root for root, _ in {(record["root"], record["session"]) for record in records})
    if projects:
        output.say(f"\nFound {count(len(projects), 'project')}:", bold=True)
        output.table(("sessions", "folder"), ((number, root) for root, number in projects.most_common(20)))
    if not showcase.from_history(config, [root for root, _ in projects.most_common(3)]):
        showcase.demo()
