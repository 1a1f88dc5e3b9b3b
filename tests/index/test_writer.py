"""What a shard's folder has lost is made again."""

import os

import pytest

from subconscious import files, refresh, settings, state
from subconscious.index import layout


def failing_then_fixed():
    failed = {"name": "Bash", "input": "make kiosk", "output": "Error: cannot find module zorblink", "failed": True}
    steps = [
        failed,
        {"name": "Bash", "input": "npm install", "output": "ok"},
        failed | {"output": "ok", "failed": False},
    ]
    return ["build the kiosk for the spring fair", *({"role": "assistant", "text": "Built.", "tool": t} for t in steps)]


@pytest.mark.parametrize("damage", [os.remove, lambda path: os.truncate(path, 0)], ids=["missing", "empty"])
@pytest.mark.parametrize("surveyed", [False, True], ids=["short history", "long history"])
def test_each_derived_file_is_made_again_by_a_catch_up(home, monkeypatch, damage, surveyed):
    for name, value in home.env.items():
        monkeypatch.setenv(name, value)
    session = home.session(*failing_then_fixed())
    home.run("remember", "--when", "make kiosk", "Plug the kiosk in first.")
    config = settings.load()
    refresh.run(config)
    if surveyed:
        files.write(state.SURVEYED.path(), "")

    def derived():
        paths = [path for shard in layout.shards(config, None) for path in files.walk(shard.folder)]
        return {path: os.path.getsize(path) > 0 for path in paths if "/search/" not in path}

    whole = derived()
    assert {"facts.json", "sessions.json", "triggers.json"} <= set(map(os.path.basename, whole))
    for path in whole:
        damage(path)
        refresh.catch_up(config, str(session.transcript))
        assert derived() == whole, path
