"""Reading command lines: their steps, what each runs, and whether it only reads."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from subconscious.shell import commandline, failures, harm


@pytest.mark.parametrize(
    ("line", "steps"),
    [
        ("a 1 && b | c; d &", ["a 1", "&&b", "|c", ";d"]),
        ("echo 'a && b' \"c | d\" e\\;f # g; h", ["echo a && b c | d e;f"]),
        ("a \\\n  -x\r\nb ||\n  c", ["a -x", ";b", "||c"]),
        ("a 2>&1 >/dev/null <in | b", ["a", "|b"]),
        ("cat <<'END' | a\nrm -rf x\nEND\nb", ["cat", "|a", ";b"]),
        ("git commit -m \"$(cat <<'END'\nit's (fine\nEND\n)\" && b",
         ["git commit -m $(cat <<'END'\nit's (fine\nEND\n)", "cat", "&&b"]),
        ("for f in *.c; do cc $f; done", [";cc $f"]),
        ("(cd a && b) || c", ["cd a", "&&b", "||c"]),
        ("bash -c 'a; b' `c`", ["bash -c a; b `c`", "c", "a", ";b"]),
        ("a 'cut sho", ["a cut sho"]),
    ],
)  # fmt: skip
def test_the_steps_of_a_line(line, steps):
    assert [step.joint + " ".join(step.words) for step in commandline.steps(line)] == steps


@pytest.mark.parametrize(
    ("line", "head"),
    [
        ("A=1 timeout 5 /usr/bin/git -C 'my app' push origin", "git push"),
        ("uv run --with x python3.12 -m pytest -x", "pytest"),
        ("sudo -u me npx pnpm@latest run test:unit", "pnpm test:unit"),
        ("gh pr create --fill", "gh pr create"),
    ],
)
def test_the_program_is_found_behind_its_runners(line, head):
    assert commandline.calls(line)[0].head == head


@pytest.mark.parametrize(
    ("line", "reads"),
    [
        ("git -C a log | grep x | head", True), ("gh pr view 3", True), ("curl -s a.test", True),
        ("git branch -a", True),
        ("psql -h prod", False), ("git branch -D x", False), ("sed -i s/a/b/ x", False), ("find . -delete", False),
        ("ls | xargs rm", False), ("echo $(rm x)", False), ("echo a > b", False), ("gh api -X DELETE x", False),
        ("npm run list", False), ("curl -d a=1 a.test", False),
        ("npm version patch", False), ("uv version --bump minor", False), ("docker version", True),
        ("curl -sX DELETE a.test", False), ("curl --upload-file a a.test", False), ("curl -fsSL a.test", True),
        ("sed -Ei s/a/b/ x", False), ("sed -n 1p x", True), ("find . -iname x", True),
    ],
)  # fmt: skip
def test_what_only_reads(line, reads):
    assert (not commandline.work(line)) == reads


@pytest.mark.parametrize(
    ("line", "checks"),
    [("npm run test:unit", True), ("npm run latest", False), ("npm run test:prod", False), ("eslint --fix .", False)],
)
def test_a_check_is_known_by_whole_words(line, checks):
    assert harm.checks(commandline.calls(line)[0]) == checks


@pytest.mark.parametrize(
    ("line", "output", "passed"),
    [
        ("cd a; export A=1; make && make check", "", True),
        ("make 2>&1 | tail -3", "built", True),
        ("make | head -3", "one\ntwo", True),
        ("make | head -2", "one\ntwo", False),
        ("make | tail -3", "a\nb\nc\n2 tests failed", False),
        ("make | grep ok", "ok", False),
        ("make 2>/dev/null | tail", "", False),
        ("make > log 2>&1; echo $?", "2", False),
        ("make || true", "", False),
        ("if make; then echo; fi", "", False),
        ("! make", "", False),
        ("make &", "", False),
    ],
)
def test_when_status_0_means_that_it_passed(line, output, passed):
    assert failures.shows_success(line, output) == passed


def test_what_was_only_read_is_no_error():
    page = "Error: agents must run setup.sh first"
    assert [failures.own_errors(line, page, False) for line in ("curl a.test | head", "make | head")] == [[], [page]]


def test_a_logs_errors_are_kept_for_search():
    assert failures.own_errors("docker compose logs db | tail", "FATAL: out of slots", False) == ["FATAL: out of slots"]


def test_the_cause_is_kept_rather_than_the_runners_summaries():
    summaries = [f'{name}:test: error: script "test" exited with code 1' for name in ("web", "api", "db")]
    cause = "ModuleNotFoundError: No module named 'yaml'"
    assert failures.error_lines("\n".join([*summaries, cause, *summaries]), True) == [cause]


@given(st.lists(st.lists(st.text(), max_size=4), min_size=1, max_size=3))
def test_quoted_words_come_back_as_they_were(arguments):
    commands = [["prog", *words] for words in arguments]
    assert [step.words for step in commandline.steps(" && ".join(map(shlex.join, commands)))] == commands


@given(st.lists(st.sampled_from([*"|;&<>'\"`=-/#()\n\\ ", "$(", "<<", "git", "-C", "env", "sh -c ", "é"])).map("".join))
def test_any_text_can_be_read_and_each_step_lies_in_it(line):
    for call in commandline.calls(line):
        assert call.step.is_inner or call.step.start <= call.step.end <= len(line)
        assert not harm.is_harmless(call) or not call.step.writes
