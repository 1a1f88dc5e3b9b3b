"""Build the Python environment, for install.sh, the plugin and the pi package. It needs only the standard library."""

import os
import subprocess
import sys

from subconscious import files, hosts, log, processes, settings
from subconscious.hosts import registration, rows
from subconscious.passes import dispatch, entry, worker
from subconscious.records import Answer, Problem, clip
from subconscious.store import notices, sessions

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
            print(registration.preview(registration.plan(arguments[0] == "install")))
        else:
            build(*arguments)
    except Problem as problem:
        sys.exit(f"subconscious: {problem}")


def build(venv: str) -> None:
    """`ready` is written last, so an interrupted build is started over."""
    project = files.read_text(f"{files.ROOT}/pyproject.toml")
    python, wanted = f"{venv}/bin/python", files.checksum(files.ROOT + project)
    finished = os.path.exists(python) and os.path.exists(f"{venv}/ready")
    if not finished or files.read_text(f"{venv}/ready") != wanted:
        print(f"Building the environment in {venv} ...", flush=True)
        files.remove(f"{venv}/ready")
        _step(
            [sys.executable, "-I", "-m", "venv", *([] if finished else ["--clear"]), venv], "Creating the environment"
        )
        _step([*_pip(python), "--editable", files.ROOT], "Installing the dependencies")
        try:  # Only as a wheel: where there is none, pip would try a Rust build.
            _step([*_pip(python), "--only-binary", ":all:", "--editable", files.ROOT + "[fff]"], "Installing fff")
        except Problem:
            print("fff has no wheel for this system. Everything but `subconscious grep` works without it.")
    files.write(f"{venv}/ready", wanted)


def _pip(python: str) -> list[str]:
    return [python, "-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-input"]


def _step(command: list[str], what: str) -> None:
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=_BUILD_S, cwd="/")
    except subprocess.TimeoutExpired:
        raise Problem(f"{what} took over {_BUILD_S // 60} minutes. Check the network and run again.") from None
    if done.returncode:
        raise Problem(f"{what} failed: {clip((done.stdout + done.stderr)[-400:], 400)}")


def _stand_in(venv: str, hook: str, host_name: str, pid: str = "") -> None:
    """Answer for a hook whose environment isn't ready: inject nothing, say why, and build it in the background."""
    config, host = settings.load(), hosts.get(host_name)
    log.configure(config)
    payload = rows.parse(entry.read_input()) or {}
    if config.mode == "off":
        return sessions.skip(host.event(payload).session)
    if hook not in ("start", "inject"):
        return
    answer, failure = Answer(), files.state("setup-failure.json")
    why = files.read_json(failure).get(venv)
    if hook == "start" or not why:  # After a failure, try once per session rather than once per prompt.
        if (lock := processes.hold("setup-" + files.checksum(venv))) is not None:
            processes.mark_busy()
            if processes.detach():
                worker.finish("setup", lambda: _build_in_background(venv, failure))
            os.close(lock)
        if hook == "start" or lock is not None:
            again = f" The last attempt failed: {why}" if why else ""
            answer.lines.append(
                f"subconscious is setting itself up in the background, and is silent until then.{again}"
            )
    dispatch.emit(host.render(hook, answer))


def _build_in_background(venv: str, failure: str) -> None:
    files.make_folder(os.path.dirname(venv))
    try:
        build(venv)
    except Problem as problem:
        files.write_json(failure, {venv: str(problem)})
        raise
    files.remove(failure)
    _drop_orphans()
    if not registration.launcher_works():
        for change in registration.launcher(True, f"{venv}/bin/python"):
            registration.apply(change)
    notices.clear("ready")
    notices.post("ready", "subconscious is ready.")
    log.write("setup", "the environment is ready")
    _step([f"{venv}/bin/python", "-I", "-m", "subconscious.passes.worker", "upkeep"], "Indexing")


def _drop_orphans() -> None:
    """Environments are filed under their copy's path, and each plugin update leaves an old copy behind."""
    for folder, inside, _ in os.walk(files.home("envs")):
        if "venv" in inside:
            inside.remove("venv")
            if not os.path.exists(folder.removeprefix(files.home("envs")) + "/pyproject.toml"):
                files.remove(folder + "/venv")
