"""Changing a setting changes only that setting, however the file is written, and loses no comment."""

from pathlib import Path

import pytest
from hypothesis import HealthCheck, given
from hypothesis import settings as examples
from hypothesis import strategies as st

from subconscious import files, settings, user_config

FILES = [
    '# top\nexclude = [\n  "~/c#", # under NDA\n]\nmin_chars = 3 # why\n\n[critic] # quiet\n# off\nenabled = false\n',
    '\ufeff\r\nMin_Chars = 3 # why\r\n\r\n[Critic]\r\nEnabled = "No" # for now\r\n',
    'critic.enabled = false # dotted\nmin_chars = 3\ncritic.min_turns = 2\nmodel.name = "m"',
    'critic = { enabled = false } # inline\n"model.name" = "m"\n',
    '[model]\nname = "m" # last line',
    "",
]
CHANGES = st.dictionaries(
    st.sampled_from(["min_chars", "exclude", "critic.enabled", "critic.min_turns", "model.name", "model.provider"]),
    st.sampled_from([None, 7, True, 'a "#"\n', ["~/é"]]),
)


@examples(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@pytest.mark.parametrize("text", FILES, ids=range(len(FILES)))
@given(steps=st.lists(CHANGES, max_size=3))
def test_only_the_given_settings_change_and_every_comment_survives(text, steps):
    files.remove(files.home())
    files.write(path := settings.user_file(), text)
    wanted = settings.read_file(path)
    for values in steps:
        user_config.change(values)
        wanted = {key: value for key, value in (wanted | values).items() if value is not None}
        assert settings.read_file(path) == wanted
    kept = "".join(map(files.read_text, [path, *user_config.backups()]))
    assert all(line.partition("# ")[2] in kept for line in text.splitlines())


def test_comments_stay_in_place_and_an_earlier_backup_stays_too():
    files.write(path := settings.user_file(), FILES[0])
    files.write(path + ".bak", "# from last year\n")
    user_config.change({"min_chars": 5, "critic.enabled": True})
    assert Path(path).read_text() == FILES[0].replace("3", "5").replace("false", "true")
    assert sorted(map(files.read_text, user_config.backups())) == ["# from last year\n", FILES[0]]
