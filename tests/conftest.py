import os
import shutil

import pytest
from hypothesis import settings
from support.home import Home
from support.model import ModelServer

from subconscious.redaction import scanner

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test that starts processes takes seconds, so it joins the quick run only on purpose."""
    for item in items:
        if "make_home" in item.fixturenames and not item.get_closest_marker("quick"):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def no_real_home(tmp_path, monkeypatch):
    """Even tests that import the product directly can't reach this machine's own folders."""
    for name in list(os.environ):
        if name.startswith(("FFF_SUBCONSCIOUS_", "CLAUDE_", "CODEX_", "PI_CODING_", "DEEPSEEK_", "OPENAI_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "unused home"))
    monkeypatch.setenv("FFF_SUBCONSCIOUS_LOG_DIR", str(tmp_path))


@pytest.fixture(scope="session")
def compiled_rules(tmp_path_factory):
    """A cache folder with the secret scanner's rules, which take seconds to compile."""
    cache = tmp_path_factory.mktemp("cache")
    (cache / "secret-rules").mkdir(0o700)
    scanner.needs(str(cache / "secret-rules"))
    return cache


@pytest.fixture
def make_home(tmp_path, compiled_rules):
    homes = []

    def make(name):
        homes.append(home := Home(tmp_path.resolve() / name))
        home.data.mkdir(0o700)
        shutil.copytree(compiled_rules, home.cache)
        return home

    yield make
    for home in homes:
        home.kill_all()
    assert [line for home in homes for line in home.unexpected_failures()] == []


@pytest.fixture
def home(make_home):
    return make_home("home")


@pytest.fixture
def model(home):
    """A loopback model that `home` is set to use, with no cooldown."""
    server = ModelServer()
    home.set(model_base_url=server.url, model_name="scripted", cooldown_ms=0)
    yield server
    server.close()
