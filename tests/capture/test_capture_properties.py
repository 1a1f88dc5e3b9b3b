import itertools
import json
from pathlib import Path
from types import SimpleNamespace

import pytest
import tantivy
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from support.home import SAMPLES
from support.transcripts import archived, claude_command, claude_row, lines, pi_header, pi_row, put

from subconscious import hosts, refresh
from subconscious import settings as configuration
from subconscious.capture import archive_files, digest
from subconscious.hosts import tail, transcript
from subconscious.hosts.rows import Memo
from subconscious.index import layout
from subconscious.records import Turn
from subconscious.redaction import cleaning
from subconscious.redaction.echoes import Echoes
from subconscious.store import archive

shared_fixture = settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
PARTS = ["\n", "\r\n", "  ", "## 2026-06-01T10:00:00.000Z user 0123456789abcdef", "# session {}", "walrus ", "\u2028"]
texts = st.lists(st.sampled_from(PARTS) | st.text(max_size=8) | st.just("long words " * 60), max_size=6).map("".join)
FIELDS = """type message content text role uuid id parentId timestamp cwd sessionId input command arguments attachment
prompt origin tool_use_id toolCallId gitBranch isSidechain agentId name path output"""
WORDS = """user assistant message session text tool_use tool_result toolResult toolCall bashExecution attachment
queued_command 0001-01-01T00:00:00+23:00 9999-12-31T23:59:59-23:00 2026-02-31T00:00:00.000Z \ud800 <command-name>"""
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from(WORDS.split()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(FIELDS.split()), inner, max_size=6),
    max_leaves=12,
)
SAMPLE_ROWS = [json.loads(line) for path in sorted(SAMPLES.glob("*/*.jsonl")) for line in path.open()]
SPOKEN = [row for row in SAMPLE_ROWS if any(host.turns(row, Memo()) for host in hosts.every())]


@st.composite
def claude_sessions(draw):
    found = []
    for number, kind in enumerate(draw(st.lists(st.sampled_from(["user", "assistant", "command"]), max_size=10))):
        if kind == "command":
            found += claude_command(2 * number, "make " + draw(texts), "error: " + draw(texts), draw(st.booleans()))
        else:
            found.append(claude_row(2 * number, kind, draw(texts)))
    return lines(found)


@st.composite
def pi_sessions(draw):
    found = [pi_header()]
    for number in range(1, draw(st.integers(1, 12))):
        parent = draw(st.just(number - 1) | st.integers(0, number - 1))
        found.append(pi_row(number, parent, draw(st.sampled_from(["user", "assistant"])), draw(texts)))
    return lines(found)


@st.composite
def damaged_rows(draw):
    """A real row with one field, at any depth, replaced by any JSON."""
    row = place = json.loads(json.dumps(draw(st.sampled_from(SPOKEN))))
    while True:
        key = draw(st.sampled_from(list(place) if isinstance(place, dict) else range(len(place))))
        if not (isinstance(place[key], dict | list) and place[key] and draw(st.booleans())):
            place[key] = draw(values)
            return row
        place = place[key]


@pytest.fixture
def store(tmp_path, monkeypatch, home):
    """Feeds each version of a transcript to a new data folder in turn. Returns its turns and its passages."""
    numbers = itertools.count()

    def feed(*versions):
        folder = SimpleNamespace(path=tmp_path / f"run{next(numbers)}")
        monkeypatch.setenv("HOME", str(folder.path))
        monkeypatch.setenv("FFF_SUBCONSCIOUS_CACHE_DIR", str(home.cache))
        config = configuration.load()
        for data in versions:
            put(folder, "t.jsonl", data)
            refresh.run(config)
        passages = []
        for shard in layout.shards(config, None):
            searcher = tantivy.Index.open(layout.search_folder(shard.folder)).searcher()
            hits = searcher.search(tantivy.Query.all_query(), 10_000).hits
            passages += [json.loads(searcher.doc(address)["data"][0]) | {"source": ""} for _, address in hits]
        return archived(folder.path / ".subconscious"), sorted(passages, key=lambda passage: passage.get("position", 0))

    return feed


@settings(shared_fixture, max_examples=30)
@given(claude_sessions() | pi_sessions(), st.lists(st.floats(0, 1), max_size=5))
def test_any_increments_give_the_same_archive_and_index_as_one_reading(store, data, cuts):
    assert store(*(data[: int(cut * len(data))] for cut in sorted(cuts)), data) == store(data)


@pytest.mark.parametrize("name", ["claude/transcript.jsonl", "pi/transcript.jsonl"])
def test_a_real_transcript_read_piece_by_piece_gives_the_same(store, name):
    data = (SAMPLES / name).read_bytes()
    turns, passages = store(data)
    assert len(turns) > 10 and len(passages) > 4
    assert store(*(data[: len(data) * part // 40] for part in range(41))) == (turns, passages)


@shared_fixture
@given(st.lists(st.tuples(texts.map(cleaning.plain).filter(bool), st.sampled_from(["", "main", "fix/ü x"]))))
def test_the_archive_gives_back_what_was_written(tmp_path, said):
    turns = [Turn(f"{n:016x}", "2026-06-01T10:00:00.000Z", "user", *pair) for n, pair in enumerate(said)]
    header, path = archive.Header("s\n", "pi", ["dir:/\udcff"], [], "/", "/"), str(tmp_path / "a.txt")
    archive.write(path, header, turns[:1], durable=False)
    archive.append(path, turns[1:])
    read_header, read = archive.read(path)
    assert read_header == header
    assert [(t.id, t.text, t.branch) for t in read] == [(t.id, t.text, t.branch) for t in turns]


@settings(shared_fixture, max_examples=300)
@given(st.lists(damaged_rows() | values, max_size=4).map(lines) | st.binary())
@example(b"[" * 100_000 + b"\n")
@example(b'{"type": "user", "n": 1' + b"0" * 5000 + b"}\n")
def test_whatever_the_rows_hold_readers_give_turns_that_can_be_archived(tmp_path, data):
    (path := tmp_path / "t.jsonl").write_bytes(data)
    transcript.identify(str(path))
    for host in hosts.every():
        tail.last_messages(host, data, 3)
        tail.last_compaction(host, data)
        reading = transcript.read(str(path), host, transcript.Cursor(), digest.Digester(1e18, Echoes()))
        turns = [item.turn for item in reading.turns]
        archive.write(str(tmp_path / "a.txt"), archive.Header("s", "pi", [], [], "/", "/"), turns, durable=False)
        assert [(t.id, t.text) for t in archive.read(str(tmp_path / "a.txt"))[1]] == [(t.id, t.text) for t in turns]


def test_a_torn_append_is_mended_wherever_it_was_cut(home):
    turns = [Turn(f"{n:016x}", "2026-06-01T10:00:00.000Z", "user", f"thé {n}\nmore", "main") for n in (1, 2)]
    header = archive.Header("s", "pi", [], [], "/", "/")
    path = Path(archive.path_for(header))
    archive.write(str(path), header, turns)
    whole = path.read_bytes()
    for size in range(len(whole)):
        path.write_bytes(whole[:size])
        verdict = archive_files.Verdict({turn.time for turn in turns}, set(), set())
        archive_files.mend([(header, turns)], [archive_files.Filed.load(str(path))], verdict)
        assert path.read_bytes() == whole, size
