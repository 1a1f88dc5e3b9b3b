"""The model benchmarks count what they say they count. The scripted figures here say nothing about quality."""

import json
import subprocess
import sys

from support.calls import FACT, TALK
from support.home import ROOT, talk

CLAIM = "Quokka batches of 4096 are safe."
FLAG = {"flag": True, "message": "They deadlock.", "claim": CLAIM, "evidence": "above 512 deadlock"}


def run(home, script, *arguments):
    command = [sys.executable, ROOT / "benchmarks" / script, *arguments]
    done = subprocess.run(command, env=home.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_hits_misses_catches_and_false_alarms_are_counted(home, model):
    project = {
        "project": "app",
        "sessions": [{"id": "s1", "date": "2026-06-01", "turns": talk(*FACT)}],
        "recall": [{"kind": "task", "prompt": TALK[0], "want": want} for want in (["512"], ["raise the quokka"])],
        "quiet": [],
        "critic": [{"turns": talk(TALK[0], CLAIM), "flag": flag, "want": ["512"]} for flag in (True, False, False)],
        "memories": [{"session": "s1", "type": "learning", "want": want} for want in (["512"], ["absent"])],
    }
    (folder := home.path / "data").mkdir()
    (folder / "app.json").write_text(json.dumps(project))
    noise = [{"id": "n", "date": "2026-05-01", "turns": talk(*(f"Weather report {n}." for n in range(40)))}]
    (home.path / "noise.json").write_text(json.dumps(noise))
    model.script("critic", FLAG, FLAG, FLAG | {"evidence": "an invented quote"})
    proposed = [
        {"type": "learning", "text": text, "quote": "above 512 deadlock"} for text in ("Keep to 512.", "Other.")
    ]
    model.script("analyze", {"summary": "", "memories": proposed})
    written = run(home, "model_passes.py", folder, "--noise", home.path / "noise.json")["data"]
    assert (written["note"]["in_request"], written["critic"]["in_request"]) == (0.5, 1)
    found = run(home, "model_answers.py", folder, "--base-url", model.url)
    assert [found["critic"][key] for key in ("catches", "false_alarms", "dropped_replies")] == [1, 1, 1]
    assert [found["memories"][key] for key in ("wanted", "catches", "false_alarms")] == [2, 1, 1]
