import os
import sys

import pytest

from subconscious import processes


@pytest.mark.parametrize("size", [1, 65_536, 3_000_000])
def test_a_detached_program_gets_all_its_input_whether_or_not_a_pipe_holds_it(size):
    answer, sink = os.pipe()
    count = f"import os, sys; os.write({sink}, str(len(sys.stdin.buffer.read())).encode())"
    processes.spawn([sys.executable, "-c", count], b"x" * size, [sink])
    with open(answer) as file:
        assert file.read() == str(size)
