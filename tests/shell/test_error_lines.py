"""Which lines of a command's output are kept as its error."""

import pytest

from subconscious.shell import failures


@pytest.mark.parametrize(
    "line",
    [
        "sqlalchemy.exc.MissingGreenlet: greenlet_spawn has not been called",
        "E   assert 3572 == 3573",
        "FAILED tests/test_totals.py::test_vat",
        "src/a.ts(48,11): error TS2322: Type 'x' is not assignable",
        "error[E0382]: borrow of moved value",
        "thread 'main' panicked at src/main.rs:2:5",
        "npm ERR! code ERESOLVE",
        "CONFLICT (content): Merge conflict in app.ts",
        "! [rejected] main -> main (fetch first)",
        "curl: (6) Could not resolve host: example.org",
        "mount.nfs: Connection timed out",
        "Error response from daemon: no space left on device",
    ],
)
def test_the_telling_line_is_found_even_if_a_pipe_hid_the_failure(line):
    assert failures.error_lines(f"starting\n  {line}\n" + "step done\n" * 20, False) == [line]


@pytest.mark.parametrize(
    ("output", "failed", "kept"),
    [
        ('raise ValueError("x")\n    except KeyError: pass\n  error: string;\nFound 0 errors', False, []),
        ("Exit code 1\nUnused dependency\n  left-pad", True, ["Unused dependency", "left-pad"]),
        ("ok\n" * 9 + "✖ no files matched\nhook (0.3 seconds)", True, ["✖ no files matched"]),
        ("hook (0.3 seconds)\n" * 9, True, []),
        ("Command aborted", True, []),
        ("ok\n" * 2000 + "error: in the middle\n" + "ok\n" * 2000, True, ["error: in the middle"]),
        ("".join(f"error: {n}\n" for n in range(9)), True, ["error: 0", "error: 1", "error: 7", "error: 8"]),
        ("x\n" * 2000 + "<private>" + "x\n" * 2000 + "error: hidden\n</private>", False, []),
    ],
    ids=range(8),
)
def test_error_lines_leave_out_noise(output, failed, kept):
    assert failures.error_lines(output, failed) == kept


@pytest.mark.parametrize(
    ("output", "kept"),
    [
        ("ld: main.o: relocation against .rodata can not be used when making a PIE object", True),
        ("Reason: OOMKilled", True),
        ("48 passed, 0 failed", False),
        ("Passed: 19  Failed: 0  Skipped: 0", False),
        ("no errors were found", False),
    ],
)
def test_a_brief_complaint_is_kept_though_the_command_passed(output, kept):
    assert failures.error_lines(output, False) == ([output] if kept else [])
