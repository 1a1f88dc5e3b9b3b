import re

import pytest
from support.home import ROOT

from subconscious.redaction import patterns, secret_names, secret_shapes

LINES = (ROOT / "benchmarks/data/redaction.txt").read_text(encoding="utf-8").lower().splitlines()


@pytest.mark.parametrize("source", [*secret_shapes._PLACES, *secret_names._NAMES.values()])
def test_skipping_to_the_literal_start_changes_no_match(source):
    for text in (*LINES, "spin: 1234, appid=" + "a" * 32, "şifresi: hunter22 and 密码: hunter22"):
        skipping = patterns.starting_with_literal(source, text)
        assert [found.span() for found in skipping] == [found.span() for found in re.finditer(source, text)]
