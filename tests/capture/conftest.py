import pytest
from support.capturing import History


@pytest.fixture
def history(tmp_path, monkeypatch, compiled_rules):
    (path := tmp_path.resolve() / "home").mkdir()
    monkeypatch.setenv("HOME", str(path))
    monkeypatch.setenv("FFF_SUBCONSCIOUS_CACHE_DIR", str(compiled_rules))
    return History(path, monkeypatch)


@pytest.fixture(params=["at once", "row by row"])
def read(request, history):
    """Gives the archive after capturing a transcript, which must not depend on when the captures ran."""
    return history.row_by_row if request.param == "row by row" else lambda path: history.turns()
