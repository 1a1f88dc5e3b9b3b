"""Fuzz the transcript readers, cleaning and our secret patterns. Not run in CI.

    pip install atheris
    python benchmarks/fuzz_transcripts.py -max_total_time=120

Each input is read by both hosts' readers, whole and in two parts, and must come back from the archive unchanged.
Add what it finds to tests/test_capture_properties.py.
"""

import json
import sys
import tempfile
from pathlib import Path

import atheris

from subconscious.hosts import tail

with atheris.instrument_imports(include=["subconscious"]):
    from subconscious import hosts
    from subconscious.capture import digest
    from subconscious.hosts import transcript
    from subconscious.hosts.rows import Memo
    from subconscious.index import splitting
    from subconscious.redaction import redactor
    from subconscious.redaction.echoes import Echoes
    from subconscious.store import archive

    HOSTS = hosts.every()

SAMPLES = Path(__file__).resolve().parents[1] / "tests/samples"
HEADER = archive.Header("fuzz", "pi", [], [], "/", "/")


def check(data, folder):
    path, stored = folder / "transcript.jsonl", str(folder / "archive.txt")
    for host in HOSTS:
        tail.last_messages(host, data, 3)
        tail.last_compaction(host, data)
        cursor = transcript.Cursor()
        for part in (data[: len(data) // 2], data):
            path.write_bytes(part)
            reading = transcript.read(str(path), host, cursor, digest.Digester(0, Echoes()))
            cursor = reading.cursor if reading else transcript.Cursor()
        reading = transcript.read(str(path), host, transcript.Cursor(), digest.Digester(0, Echoes()))
        turns = [item.turn for item in digest.in_order(reading.turns)]
        redactor.recognise([turn.text for turn in turns])
        archive.write(stored, HEADER, turns, durable=False)
        assert [(t.id, t.text) for t in archive.read(stored)[1]] == [(t.id, t.text) for t in turns]
        if turns:
            splitting.exchange(turns)
    transcript.identify(str(path))


def seed(corpus):
    """The samples' rows that hold a turn, alone and in pairs, so that mutations land where the readers look."""
    lines = [line for path in SAMPLES.glob("*/*.jsonl") for line in path.read_bytes().splitlines(keepends=True)]
    spoken = [line for line in lines if any(host.turns(json.loads(line), Memo()) for host in HOSTS)]
    corpus.mkdir()
    for number in range(len(spoken)):
        (corpus / str(number)).write_bytes(b"".join(spoken[number : number + 1 + number % 2]))


def as_input(data):
    """Most mutations break the JSON, so the bytes are also tried as a message and as a command's output."""
    text = data.decode(errors="surrogateescape")
    message = {"role": "bashExecution", "command": text, "output": text, "exitCode": len(data) % 2}
    return data + b"\n" + json.dumps({"type": "message", "timestamp": text[:30], "message": message}).encode()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        seed(Path(name, "corpus"))
        atheris.Setup([*sys.argv, f"{name}/corpus"], lambda data: check(as_input(data), Path(name)))
        atheris.Fuzz()
