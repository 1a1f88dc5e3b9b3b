"""Our entries in Claude Code's settings, and our plugin."""

from subconscious import files
from subconscious.events import table as hook_table
from subconscious.hosts import hook_lines
from subconscious.hosts.claude import NAME, config_folder
from subconscious.hosts.rows import blocks, string, table
from subconscious.install import hooks_file, launch
from subconscious.install.edits import Change
from subconscious.records import Problem

TITLE = "Claude Code"
sample = hooks_file.sample


def plan(wanted: bool) -> list[Change]:
    rows = hook_table.of_host(NAME) if wanted else []
    entries = [hooks_file.Entry(event, hook.matcher, _command(hook.name)) for hook, event in rows]
    return hooks_file.plan(_path(), entries)


def registered() -> list[launch.Registered]:
    settings = hooks_file.read(_path())
    tables = [(settings, "")] + [(files.read_json(root + "/hooks/hooks.json"), root) for root in _plugins().values()]
    for source, root in tables:
        if any(hook_lines.COMMENT in entry.command for entry in hooks_file.entries(source)):
            place, cure = (root, "Update the plugin.") if root else (_path(), "Run `subconscious install`.")
            raise Problem(f"our lines in {place} end in a comment, so Cursor would run a prompt as shell code. {cure}")
    if settings.get("disableAllHooks"):
        raise Problem(f"disableAllHooks is set in {_path()}. Remove it.")
    return [
        launch.Registered(entry.hook, entry.event, ["env", f"CLAUDE_PLUGIN_ROOT={root}", "sh", "-c", entry.command])
        for source, root in tables
        for entry in hooks_file.entries(source)
    ]


def is_written() -> bool:
    return bool(hooks_file.entries(hooks_file.read(_path())))


def left_to_do() -> str:
    return ""


def package_removals() -> list[str]:
    return [f"claude plugin uninstall {name}" for name in _plugins()]


def _path() -> str:
    return config_folder() + "/settings.json"


def line(hook: str, command: str) -> str:
    """Give the whole line that runs a hook's command, in the settings and in the plugin."""
    return hook_lines.safe(hook, f"{hook_lines.IF_ANY_HOLD} && {command}" if hook == hook_table.HOLD.name else command)


def _command(hook: str) -> str:
    return line(hook, hooks_file.quoted(launch.command(hook, NAME, hooks_file.HOST_PID, *launch.pins())))


def _plugins() -> dict[str, str]:
    """The folder of each enabled copy of our plugin, by its full name."""
    enabled = table(hooks_file.read(_path()), "enabledPlugins")
    installed = table(files.read_json(config_folder() + "/plugins/installed_plugins.json"), "plugins")
    markets = files.read_json(config_folder() + "/plugins/known_marketplaces.json")
    return {
        # A plugin from a local folder runs in that folder, not from its copy.
        name: string(table(table(markets, name.partition("@")[2]), "source"), "path") or string(entry, "installPath")
        for name, entries in installed.items()
        if name.startswith("subconscious@") and enabled.get(name)
        for entry in blocks(entries)[:1]
    }
