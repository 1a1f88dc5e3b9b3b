"""Settings: the environment, over the user's file, over the defaults in config.toml."""

from __future__ import annotations

import os
import sys

from subconscious import files, state
from subconscious.records import Problem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PREFIX = "FFF_SUBCONSCIOUS_"
DEFAULTS = files.ROOT + "/config.toml"
CHOICES = {
    "mode": ("every", "first", "off"),
    "scope": ("project", "all"),
    "model.provider": ("none", "deepseek", "claude", "pi", "openai"),
}
LEAST = {"analysis.chunk_chars": 200, "critic.window_turns": 1, "fff.max_terms": 1, "timeout_ms": 1}
_TRUTHS = {"yes": True, "on": True, "no": False, "off": False}
PROVIDERS = {"deepseek": ("https://api.deepseek.com", "deepseek-flash"), "claude": ("", "haiku")}
PI_DEFAULT = "pi's default model"


class Fff:
    transcripts_root: list[str]
    canon_roots: list[str]
    max_terms: int
    python: str


class Generate:
    enabled: bool


class Escalation:
    max_rounds: int
    read_chars: int


class Model:
    provider: str
    base_url: str
    name: str
    api_key_env: str
    exclude: list[str]
    daily_calls: int
    daily_tokens: int

    @property
    def identity(self) -> str:
        """Who would get the text. Any login or key in the URL is left out."""
        scheme, _, address = self.base_url.partition("?")[0].partition("://")
        return " ".join(filter(None, (self.provider, scheme, address.rpartition("@")[2].rstrip("/"), self.name)))


class Analysis:
    chunk_chars: int
    auto_merge: bool


class Critic:
    enabled: bool
    delay_s: float
    window_turns: int
    min_gap_s: float
    min_turns: int
    edits: bool
    send_back: bool


class Settings:
    mode: str
    debug: bool
    cooldown_ms: int
    min_messages: int
    min_chars: int
    max_chars: int
    briefing_chars: int
    timeout_ms: int
    scope: str
    exclude: list[str]
    announce: bool
    wait_for_model: list[str]
    wait_ms: int
    cache_dir: str
    log_dir: str

    def __init__(self, values: dict[str, Any], sources: dict[str, str], problems: list[str]) -> None:
        self.values, self.sources, self.problems = values, sources, problems
        self.fff, self.escalation, self.model = Fff(), Escalation(), Model()
        self.generate, self.analysis, self.critic = Generate(), Analysis(), Critic()
        for key, value in values.items():
            section, _, name = key.rpartition(".")
            setattr(getattr(self, section) if section else self, name, value)
        self.has_model = self.model.provider != "none"

    def may_be_off(self) -> bool:
        """Also if `mode`, or an `exclude` for this session alone, can't be read: "false" surely meant off."""
        doubts = ("mode in ", f"exclude in {variable('exclude')} ")
        return self.mode == "off" or any(problem.startswith(doubts) for problem in self.problems)

    def checked(self) -> Settings:
        """Nothing runs on bad settings: a mistyped `exclude` must not let a project in."""
        if self.problems:
            raise Problem(" ".join(self.problems))
        return self


def user_file() -> str:
    return files.home("config.toml")


def variable(key: str) -> str:
    return PREFIX + key.replace(".", "_").upper()


def load(*, read_only: bool = False) -> Settings:
    """Bad values keep their defaults and are listed in `problems`."""
    snapshot = _snapshot(not read_only)
    values, problems = dict(snapshot["defaults"]), snapshot["problems"]
    sources = dict.fromkeys(values, "default")
    environment = {key: os.environ[variable(key)] for key in values if os.environ.get(variable(key), "").strip()}
    for layer in (snapshot["user"], environment):
        for key, value in layer.items():
            source = variable(key) if layer is environment else user_file()
            try:
                values[key], sources[key] = convert(key, value, snapshot["defaults"], source), source
            except Problem as problem:
                problems.append(str(problem))
        # A URL set over a provider chosen elsewhere is another endpoint, and must not inherit that provider's key.
        if layer.get("model.base_url") and "model.provider" not in layer:
            values["model.provider"], sources["model.provider"] = "openai", "implied by model.base_url"
    _keep_key_with_its_endpoint(values, sources, snapshot["user"], environment)
    url, name = PROVIDERS.get(values["model.provider"], ("", ""))
    values["model.base_url"] = values["model.base_url"] or url
    values["model.name"] = values["model.name"] or name
    if values["model.provider"] == "pi" and not values["model.name"]:
        values["model.name"], sources["model.name"] = pi_default(), PI_DEFAULT
    values["fff.python"] = os.path.expanduser(values["fff.python"]) or sys.executable
    values["cache_dir"] = folder(values["cache_dir"] or files.home("cache"))
    values["log_dir"] = folder(values["log_dir"] or snapshot["defaults"]["log_dir"])
    return Settings(values, sources, problems)


def pi_default() -> str:
    """pi's saved default, as PROVIDER/MODEL. It is read with the settings, so that a new one is a change of model."""
    try:
        saved = files.read_json(pi_file("settings.json"))
    except OSError:
        return ""
    provider, model = saved.get("defaultProvider"), saved.get("defaultModel")
    return f"{provider}/{model}" if provider and model else ""


def pi_file(name: str) -> str:
    return os.path.expanduser(os.path.join(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent", name))


def _keep_key_with_its_endpoint(
    values: dict[str, Any], sources: dict[str, str], saved: dict[str, Any], environment: dict[str, str]
) -> None:
    """When the environment picks another endpoint than the user's file, the file's key and URL don't carry over."""
    provider = str(saved.get("model.provider") or ("openai" if saved.get("model.base_url") else "none")).lower()
    moved = values["model.base_url"] != str(saved.get("model.base_url", "")).strip()
    if (
        provider != "none"
        and environment.keys() & {"model.provider", "model.base_url"}
        and (moved or values["model.provider"] != provider)
    ):
        for key in {"model.api_key_env", "model.base_url"} - environment.keys():
            values[key], sources[key] = "", "default"


def folder(path: str) -> str:
    """A relative path starts at the home folder, never in the project being worked on."""
    return os.path.normpath(os.path.join(os.path.expanduser("~"), os.path.expanduser(path)))


def convert(key: str, value: object, defaults: dict[str, Any], source: str) -> Any:
    """The value as the type of the key's default. Text is read as the environment writes it."""
    if key not in defaults:
        raise Problem(f"{key} in {source} is not a setting. `subconscious config` lists them.")
    kind, given = type(defaults[key]), value
    if isinstance(value, str):
        value = value.strip().lower() if kind is bool or key in CHOICES else value.strip()
        if kind is not str:
            try:
                value = _TRUTHS[value] if kind is bool and value in _TRUTHS else files.parse_json(os.fsencode(value))
            except ValueError:
                pass
    if kind is bool:
        good, wanted = value in (0, 1), "true, false, 1 or 0"
    elif kind is list:
        good = isinstance(value, list) and all(isinstance(item, str) and item.strip() for item in value)
        wanted = 'a list of strings, such as ["a", "b"]'
    elif kind is str:
        good = isinstance(value, str) and value in CHOICES.get(key, (value,))
        wanted = "one of " + ", ".join(CHOICES[key]) if key in CHOICES else "a string"
    else:
        least = LEAST.get(key, 0)
        good = isinstance(value, int | float) and type(value) in (int, kind) and least <= value < 1e12
        wanted = f"a {'whole ' if kind is int else ''}number, {least} or more"
    if not good:
        raise Problem(f"{key} in {source} must be {wanted}, not {str(given)[:60]!r}.")
    return kind(value)


def read_file(path: str) -> dict[str, Any]:
    """A TOML file's values under dotted, lower-case keys."""
    import tomllib

    try:
        table = tomllib.loads(files.read_text(path))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise Problem(f"{path} can't be read as UTF-8 TOML ({error}). Fix it and run again.") from None
    flat = {}
    for name, value in table.items():
        inner = {f"{name}.{key}": item for key, item in value.items()} if isinstance(value, dict) else {name: value}
        flat.update({key.lower(): item for key, item in inner.items()})
    return flat


def _sets_mode(path: str) -> bool:
    """For a file that doesn't parse: whether it sets `mode` to anything but a value that records."""
    try:
        with open(path, "rb") as file:
            lines = file.read().lower().translate(None, b" \t\0\"'\xef\xbb\xbf\xff\xfe").splitlines()
    except OSError:
        return True
    return any(
        line.startswith((b"mode=", b"mode:")) and not line[5:].startswith((b"every", b"first")) for line in lines
    )


def _snapshot(keep: bool) -> dict[str, Any]:
    """Both files, parsed once per change: importing tomllib would double the prompt hook's time."""
    path, stamps = state.SETTINGS.path(), [DEFAULTS, files.stamp(DEFAULTS), files.stamp(user_file())]
    snapshot = files.read_json(path)
    if snapshot.get("stamps") == stamps:
        return snapshot
    snapshot = {"stamps": stamps, "defaults": read_file(DEFAULTS), "user": {}, "problems": []}
    try:
        snapshot["user"] = read_file(user_file())
    except Problem as problem:
        snapshot["problems"].append(str(problem))
        if _sets_mode(user_file()):
            snapshot["problems"].append("mode in it can't be read, so sessions are not recorded meanwhile.")
    known = snapshot["user"].keys() <= snapshot["defaults"].keys()  # An unknown key may hold a pasted secret.
    if known and not snapshot["problems"] and keep and os.path.isdir(state.folder()):
        import json

        try:
            files.write(path, json.dumps(snapshot, default=str))
        except OSError:
            pass  # A read-only home is only slower.
    return snapshot
