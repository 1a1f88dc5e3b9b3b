"""The checks behind `doctor`."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from subconscious import bounded, files, hosts, log, settings, state
from subconscious.capture import transcripts
from subconscious.events import dispatch, table
from subconscious.index import manifest, sources, writer
from subconscious.index.layout import Unusable
from subconscious.index.reader import Reader
from subconscious.install import environment, launch, registration, trial_call
from subconscious.model import budget, call
from subconscious.recall import fff
from subconscious.records import Problem, clip, count, within
from subconscious.settings import Settings
from subconscious.store import projects, scope, version
from subconscious.triggers import holding

if TYPE_CHECKING:
    from subconscious.hosts import Host

_REINSTALL = "Run `subconscious install` (or ./install.sh)."
_LIVE_S = 120
_HOOK_S = 10


@dataclass
class Result:
    state: str
    name: str
    detail: str


class Remark(Problem):
    """A check found something worth knowing, but nothing is broken."""


def run_checks(*, with_call: bool) -> Iterator[Result]:
    config = settings.load()
    log.configure(config)
    yield (first := _attempt("settings", partial(_settings, config)))
    if first.state == "FAIL":
        return
    checks: dict[str, Callable[[], str]] = {
        registration.setup(host).TITLE: partial(_host, host) for host in hosts.every()
    }
    if not registration.hosts_found():
        yield Result("FAIL", "hosts", f"{registration.NO_HOST} Install one. {_REINSTALL}")
    checks |= {"index": partial(_index, config), "fff": partial(_fff, config)}
    checks |= {"permissions": partial(_permissions, config), "budget": partial(_budget, config, with_call)}
    checks |= {"model call": partial(trial_call.run, config)} if with_call else {}
    yield from (_attempt(name, check) for name, check in checks.items())


def _attempt(name: str, check: Callable[[], str]) -> Result:
    try:
        return Result("ok", name, check())
    except (Problem, OSError) as problem:
        return Result("note" if isinstance(problem, Remark) else "FAIL", name, str(problem))


def _settings(config: Settings) -> str:
    config.checked()
    version.check()
    if config.mode == "off":
        raise Remark("mode is off, so nothing is captured or recalled. `subconscious config mode every` turns it on.")
    return f"valid; model: {config.model.provider}"


def _host(host: Host) -> str:
    if host not in registration.hosts_found():
        raise Remark("not found on this machine.")
    setup = registration.setup(host)
    wanted = [(hook.name, event) for hook, event in table.of_host(host.NAME)]
    entries = [entry for entry in setup.registered() if (entry.hook, entry.event) in wanted]
    times = Counter((entry.hook, entry.event) for entry in entries)
    if missing := [f"{hook} at {event}" for hook, event in wanted if not times[hook, event]]:
        raise Problem(f"not registered: {', '.join(missing)}. {_REINSTALL}")
    with _as_if_holding():
        for entry in entries:
            _try_hook(setup, entry)
    if twice := dict.fromkeys(hook for (hook, _), number in times.items() if number > 1):
        removals = setup.package_removals()
        other = f"Keep one copy. To drop the host's own, run: {removals[-1]}" if removals else _REINSTALL
        raise Problem(f"duplicate hooks ({', '.join(twice)}): each acts once, but they slow every prompt. {other}")
    ran = f"all {len({entry.hook for entry in entries})} hooks ran on a sample event"
    if step := setup.left_to_do():
        raise Remark(f"{ran}. {step}")
    return ran


@contextmanager
def _as_if_holding() -> Iterator[None]:
    """The hold's hook only starts while a memory has `before`, and must be known to work by then."""
    os.close(files.open_private(state.HOLDS.path(), os.O_WRONLY))
    try:
        yield
    finally:
        holding.mark(settings.load())


def _try_hook(setup: registration.Setup, entry: launch.Registered) -> None:
    """Hooks exit 0 even when broken, so this waits for the receipt that one leaves for a sample event."""
    hook, event, command = entry
    files.remove(receipt := state.RECEIPTS.path(hook))
    env = {name: value for name, value in os.environ.items() if name != "CLAUDE_PROJECT_DIR"}
    try:
        done = bounded.run(command, json.dumps(setup.sample(event, dispatch.SAMPLE_SESSION, "/")), _HOOK_S, env)
    except subprocess.TimeoutExpired:
        raise Problem(f"the {hook} hook did not answer within {_HOOK_S} s. {_REINSTALL}") from None
    except OSError as error:
        raise Problem(f"the {hook} hook does not run ({error}). {_REINSTALL}") from None
    if environment.BUILDING in done.stdout:
        raise Problem(f"its environment is still being built. Run this again in a minute, or see {log.paths()[0]}.")
    said, end = done.stderr.strip(), time.monotonic() + _HOOK_S / 2
    while not os.path.exists(receipt):
        if said or time.monotonic() > end:
            cause = clip(said.rpartition("\n")[2], 200) or f"see {log.paths()[0]}"
            raise Problem(f"the {hook} hook does not run ({cause}). {_REINSTALL}")
        time.sleep(0.005)


def _index(config: Settings) -> str:
    try:
        reader = Reader(config, scope.Scope(config, projects.identify("/"), wide=True))
        reader.tagged(["kind:turn", "kind:note", "kind:memory"], limit=3)
    except Unusable:
        raise Problem("missing or damaged. Run `subconscious index --rebuild`.") from None
    behind = [path for path in transcripts.unread(config) if not within(os.path.getmtime(path), _LIVE_S)]
    if behind or not writer.is_current(config, with_sessions=True):
        what = count(len(behind), "transcript") + " not read" if behind else "files changed since it was written"
        raise Problem(f"stale: {what}. Run `subconscious index`.")
    with manifest.opened(config) as known:
        problems = transcripts.problems() + known.problems()
    if problems:
        raise Problem(f"{count(len(problems), 'file')} left out, which `subconscious index` names. {problems[0]}")
    if missing := [root for root in sources.note_roots(config) if not os.path.exists(root)]:
        raise Remark(f"fresh, but the note folder {missing[0]} does not exist. Check fff.canon_roots.")
    return f"fresh, {count(reader.size, 'passage')}"


def _fff(config: Settings) -> str:
    if not fff.loads(config):
        raise Remark(f"optional; without it, exact search uses a slower scan. {fff.HOW_TO_GET}")
    return "loads"


def _permissions(config: Settings) -> str:
    for folder in filter(os.path.isdir, (files.home(), state.folder(), config.cache_dir, config.log_dir)):
        if not os.access(folder, os.W_OK):
            raise Problem(f"{folder} can't be written. Run: chmod u+w {shlex.quote(folder)}")
    for folder in filter(os.path.isdir, (files.home(), config.cache_dir)):
        if os.stat(folder).st_mode & 0o077:
            raise Problem(f"other users can look into {folder}. Run: chmod 700 {shlex.quote(folder)}")
    return "private and writable"


def _budget(config: Settings, about_to_call: bool) -> str:
    if not config.has_model:
        return "no model, so nothing is spent"
    call.backend(config).check(config.model)
    if not about_to_call and (why := call.paused(config)):
        raise Problem(f"calls are paused. {why} Then run `subconscious doctor --model`.")
    calls, tokens = budget.spent(budget.usage().get(budget.today(), {}))
    if calls >= config.model.daily_calls or tokens >= config.model.daily_tokens:
        raise Problem("spent for today. Wait, or raise model.daily_calls and model.daily_tokens.")
    return budget.summary(config.model)
