"""Build the Python environment, for install.sh, the plugin and the pi package. It needs only the standard library."""

import importlib.util
import os
import subprocess
import sys
import tomllib

from subconscious import background, bounded, files, hosts, locks, log, processes, settings, state
from subconscious.events import dispatch, entry, table, worker
from subconscious.hosts import hook_lines
from subconscious.install import edits, launch, registration
from subconscious.records import Answer, Problem, clip
from subconscious.store import notices, projects, sessions

BUILDING = "subconscious is setting itself up in the background, and is silent until then."
_BUILD_S = 900


def main(command: str, *arguments: str) -> None:
    if command == "hook":
        try:
            _stand_in(*arguments)
        except Exception as error:
            log.failure("setup", error)
        return
    try:
        if command == "preview":
            print(edits.preview(registration.plan(arguments[0] == "install")))
        else:
            build(*arguments)
    except (Problem, OSError) as problem:
        sys.exit(f"subconscious: {problem}")
    except KeyboardInterrupt:
        sys.exit("subconscious: interrupted. Run it again to finish.")


def build(venv: str) -> None:
    """`ready` is written last. An interrupted build is started over, but an environment made by hand is kept."""
    project, python = files.read_text(f"{files.ROOT}/pyproject.toml"), f"{venv}/bin/python"
    ready, unfinished = f"{venv}/ready", f"{venv}/unfinished"
    if not _is_built(venv):
        print(f"Building the environment in {venv} ...", flush=True)
        files.remove(ready)
        if os.path.exists(unfinished) or not (
            os.path.exists(f"{venv}/bin/pip") and _runs(python, "import pip, tomllib")
        ):
            _create(venv)
        files.write(unfinished, "")
        try:
            _step([*_pip(python), "--editable", files.ROOT], "Installing the dependencies")
        except Problem:
            files.remove(unfinished)  # pip undoes its own failures, and the hooks may be running on what is there.
            raise
        fff = tomllib.loads(project)["project"]["optional-dependencies"]["fff"]
        try:  # Only as a wheel: where there is none, pip would try a Rust build.
            _step([*_pip(python), "--only-binary", ":all:", *fff], "Installing fff")
        except Problem:
            print("fff has no wheel for this system, so exact search will use a slower scan.")
        files.remove(unfinished)
    _mark_ready(venv)


def _wanted() -> str:
    return files.checksum(files.ROOT + files.read_text(f"{files.ROOT}/pyproject.toml"))


def _is_built(venv: str) -> bool:
    return edits.current(f"{venv}/ready") == _wanted() and _runs(f"{venv}/bin/python", "import tantivy")


def _mark_ready(venv: str) -> None:
    """Leave what hooks/run.sh can check without starting a program."""
    python, packages, built_with = f"{venv}/bin/python", f"{venv}/packages", f"{venv}/built-with"
    where = "import sysconfig; print(sysconfig.get_path('platlib'), end='')"
    folder = bounded.run([python, "-I", "-X", "utf8", "-c", where], "", 60).stdout
    if os.path.realpath(packages) != os.path.realpath(folder):
        files.remove(packages)
        os.symlink(folder, packages)
    files.write(built_with, "")
    os.utime(built_with, ns=(os.stat(python).st_mtime_ns,) * 2)
    files.write(f"{venv}/ready", _wanted())


def _runs(python: str, code: str) -> bool:
    """An environment stops working when the Python that it was made from is upgraded or removed."""
    try:
        return bounded.run([python, "-I", "-c", code], "", 60).returncode == 0
    except (OSError, subprocess.TimeoutExpired):
        return False


def _create(venv: str) -> None:
    command, what = [sys.executable, "-I", "-m", "venv", "--clear", venv], "Creating the environment"
    if importlib.util.find_spec("ensurepip"):
        return _step(command, what)
    # Debian and Ubuntu package ensurepip and pip apart from Python, and either will do.
    if not importlib.util.find_spec("pip"):
        raise Problem(f"{sys.executable} has neither ensurepip nor pip. Install python3-venv and run again.")
    _step([*command, "--without-pip"], what)
    _step([sys.executable, "-I", "-m", "pip", "--python", f"{venv}/bin/python", "install", "pip"], what)


def _pip(python: str) -> list[str]:
    return [python, "-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-input", "--no-user"]


def _step(command: list[str], what: str) -> None:
    try:
        done = subprocess.run(  # In our process group, so that whatever ends the build ends pip too.
            command, input="", capture_output=True, text=True, errors="replace", timeout=_BUILD_S, cwd="/"
        )
    except subprocess.TimeoutExpired:
        raise Problem(f"{what} took over {_BUILD_S // 60} minutes. Check the network and run again.") from None
    if done.returncode:
        lines = (done.stdout + done.stderr).strip().splitlines() or [f"exit status {done.returncode}"]
        errors = [line for line in lines if line.strip().startswith(("ERROR", "Error"))]
        raise Problem(f"{what} failed: {clip(' '.join((errors or lines)[-2:]), 400)}")


def _stand_in(venv: str, hook: str, host_name: str, pid: str = "") -> None:
    """Answer for a hook whose environment isn't ready: inject nothing, say why, and build it in the background."""
    if host_name == "claude":
        hook_lines.repair()
    if _is_built(venv):  # Its interpreter was updated or its files were touched, and it still works.
        _mark_ready(venv)
        command = launch.command(hook, host_name, pid, f"{venv}/bin/python", files.ROOT, files.ROOT, f"{venv}/packages")
        os.execv(command[0], command)
    config, host = settings.load(), hosts.get(host_name)
    log.configure(config)
    event = dispatch.read_event(table.HOOKS[hook], host, entry.read_input())
    if event is None:
        return
    if dispatch.runs_unrecorded(config, projects.identify(event.cwd)):
        return sessions.skip(event.session)
    if hook not in ("start", "inject"):
        return
    answer, failure = Answer(), state.SETUP_FAILURES.path(files.checksum(venv))
    why = edits.current(failure)
    if hook == "start" or not why:  # After a failure, try once per session rather than once per prompt.
        if (lock := locks.take(state.SETUP.path(files.checksum(venv)))) is not None:
            locks.mark_busy()
            if processes.detach():
                background.serve("setup", lambda _: _build_in_background(venv, failure))
            os.close(lock)
        if hook == "start" or lock is not None:
            answer.lines.append(BUILDING + (f" The last attempt: {why}" if why else ""))
    answer.lines += notices.take(event.headless)
    dispatch.emit(host.render(event, answer))


def _build_in_background(venv: str, failure: str) -> None:
    log.write("setup", f"building the environment in {venv}")
    files.make_folder(os.path.dirname(venv))
    try:
        build(venv)
    except Problem as problem:
        files.write(failure, str(problem))
        notices.post("setup-failed", f"subconscious could not set itself up, and tries again next session. {problem}")
        raise
    files.remove(failure)
    _drop_orphans()
    # The command follows the newest copy, as the host soon deletes the others. One from `install` is left alone.
    python = registration.launcher_python()
    was_packaged = python.startswith(registration.environments())
    if was_packaged or not os.path.exists(python):
        for change in registration.launcher(f"{venv}/bin/python"):
            edits.apply(change)
    if was_packaged:
        _step(background.command(f"{venv}/bin/python", registration.__name__), "Updating the other hosts' hooks")
    for name in ("setup-failed", "ready"):
        notices.clear(name)
    notices.post("ready", "subconscious is ready.")
    log.write("setup", "the environment is ready")
    _step([*background.command(f"{venv}/bin/python", worker.__name__), "catch_up"], "Indexing")


def _drop_orphans() -> None:
    """Environments are filed under their copy's path, and each plugin update leaves an old copy behind."""
    for folder, inside, found in os.walk(registration.environments()):
        if "pyvenv.cfg" in found:
            inside.clear()
            copy = os.path.dirname(folder).removeprefix(registration.environments())
            if not os.path.exists(copy + "/pyproject.toml"):
                files.remove(folder)
