"""Direct questions still get their answer: a floor under the figures on benchmarks/data/coding, through the hook."""

import sys
from pathlib import Path

import pytest
import recall
from support.home import ROOT


@pytest.mark.slow
def test_recall_on_the_written_projects_keeps_its_floor():
    figures = recall.score(str(Path(sys.executable).parent / "subconscious"), ROOT / "benchmarks/data/coding")
    assert figures["hit"] >= 0.65 and figures["silent"] >= 0.93 and figures["stale_only"] == 0, figures
