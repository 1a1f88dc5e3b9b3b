"""config and usage."""

import json
import os
import re
from typing import Annotated

import typer

from subconscious import settings, user_config
from subconscious.cli import output, shared
from subconscious.model import budget, call
from subconscious.model.endpoint import describe, origin
from subconscious.records import Problem
from subconscious.store import version

EARLIER_SESSIONS = "Hits from earlier sessions will go to it too, except from the projects in model.exclude."
_FOLDER_LISTS = ("exclude", "model.exclude", "fff.transcripts_root", "fff.canon_roots")
_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]*|[a-z_]+")


def config(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[KEY [VALUE]]", help="A list is JSON. A bare path is added to a list of folders."),
    ] = None,
    unset: Annotated[bool, typer.Option("--unset", help="Remove KEY from your file.")] = False,
    as_json: output.Json = False,
) -> None:
    """Show each setting and where it came from, or set one: config critic.delay_s 90."""

    words = words[1:] if words and words[0] in ("set", "get", "show") else words or []
    if len(words) > 2:
        raise Problem("config takes a key and one value. Quote a value that has spaces.")
    key, defaults = words[0].lower() if words else "", settings.read_file(settings.DEFAULTS)
    if key and key not in defaults and not (unset and key in settings.read_file(settings.user_file())):
        raise Problem(f"{key} is not a setting. `subconscious config` lists them.")
    if key and (unset or words[1:]):
        _save(key, {key: None} if unset else _values(key, words[1], defaults))
    loaded = settings.load()
    rows = [
        {"key": name, "value": _without_login(value), "source": loaded.sources[name]}
        for name, value in loaded.values.items()
        if key in ("", name)
    ]
    if as_json:
        output.dump(rows)
    else:
        lines = ((row["key"], json.dumps(row["value"], ensure_ascii=False), row["source"]) for row in rows)
        output.table(("key", "value", "from"), lines)
    loaded.checked()


def recipient(loaded: settings.Settings) -> str:
    model = loaded.model
    if model.provider not in ("claude", "pi"):
        return describe(model)
    return f"Your `{model.provider}` login ({model.name or 'no model yet'})"


def _save(key: str, values: dict[str, object]) -> None:
    version.check()
    before = settings.load()
    user_config.change(values)
    after = settings.load()
    if os.environ.get(settings.variable(key)):
        output.warn(f"Saved, but {settings.variable(key)} is set and overrides it.")
    if after.has_model and after.model.identity != before.model.identity:
        output.say(f"{recipient(after)} is now the model. {EARLIER_SESSIONS}", err=True)


def _values(key: str, text: str, defaults: dict[str, object]) -> dict[str, object]:
    if key in _FOLDER_LISTS and text.strip() and not text.lstrip().startswith(("[", "{", '"')):
        return {key: _with_folder(key, text.strip(), defaults)}
    value = settings.convert(key, text, defaults, "the command line")
    if key == "model.api_key_env" and value and not (value in os.environ or _VARIABLE.fullmatch(value)):
        raise Problem("model.api_key_env takes the name of a variable, such as MY_API_KEY, not the key. Not saved.")
    if key == "model.base_url" and value:
        return {**dict.fromkeys(provider_keys("openai", value)), "model.provider": "openai", key: value}
    return {**dict.fromkeys(provider_keys(value) if key == "model.provider" else ()), key: value}


def _with_folder(key: str, path: str, defaults: dict[str, object]) -> list[str]:
    """A folder is added to the saved ones: if it replaced them, excluding one project would let the last one in."""
    saved = settings.convert(key, settings.read_file(settings.user_file()).get(key, []), defaults, settings.user_file())
    is_pattern = key.endswith("exclude") and not path.startswith(("./", "../")) and not os.path.exists(path)
    if not is_pattern and not path.startswith("~"):
        path = os.path.abspath(path)
    return list(dict.fromkeys([*saved, path]))


def provider_keys(provider: str, url: str = "") -> list[str]:
    """Settings in the user's file that belong to its endpoint, and must go if this is another one.

    Left in place, the last endpoint's key would be sent to the new one.
    """

    if url and not origin(url):
        raise Problem("model.base_url must be an http:// or https:// URL. Nothing was changed.")
    saved = settings.read_file(settings.user_file())
    current, old_url = saved.get("model.provider", "none"), str(saved.get("model.base_url", ""))
    if url and old_url:
        stays = origin(url) == origin(old_url)
    elif current == "none":
        stays = not old_url or provider in ("none", "openai")
    else:
        stays = provider == current or (provider == "none" and bool(old_url))
    going = [] if stays else [key for key in ("model.base_url", "model.name", "model.api_key_env") if saved.get(key)]
    if lost := [key for key in going if not (url and key == "model.base_url")]:
        output.warn(f"Unset, as they belonged to the last endpoint: {', '.join(lost)}.")
    return going


def _without_login(value: object) -> object:
    if not isinstance(value, str) or "://" not in value:
        return value
    return re.sub(r"([?&](?!api-version=)[^=&]+=)[^&]+", r"\1…", re.sub(r"://[^/]*@", "://…@", value))


def usage(as_json: output.Json = False) -> None:
    """Show model calls and tokens by day and pass."""

    loaded, days = shared.ready(), budget.usage()
    rows = [{"day": day, "pass": name, **row} for day in sorted(days) for name, row in days[day].items()]
    if as_json:
        return output.dump(rows)
    if rows:
        output.table(("day", "pass", "calls", "tokens"), (list(row.values()) for row in rows))
    output.say(budget.summary(loaded.model))
    if why := call.paused(loaded):
        output.say(f"Calls are paused: {why}")
