"""A thread with legacy history has its commands only in scripts and messages."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.rollouts import call, event, result, rollout, said, script

from subconscious.hosts.codex import scripts
from subconscious.store import archive

MAKE, TEST = 'tools.exec_command({cmd: "make"})', "tools.exec_command({ 'cmd': `pytest`, yield_time_ms: 10, })"
BAD, GOOD = {"exit_code": 2, "output": "KeyError: 'id'"}, {"exit_code": 0, "output": "done"}
PAIRED = ["make", "KeyError: 'id'", "pytest passed"]


def ran(history, items, **began):
    rollout(history, items, **began)
    history.capture()
    return [turn.text + " passed" * turn.passed for path in archive.paths() for turn in archive.read(path)[1]]


@pytest.mark.parametrize(
    ("source", "printed", "expected"),
    [
        (f"// @exec: {{}}\ntext(await {MAKE})\ntext(JSON.stringify(await {TEST}, null, 2));", [BAD, GOOD], PAIRED),
        (f"const a = await {MAKE}, b = 1; text(a)", [BAD], PAIRED[:2]),
        (f"const a = await {MAKE}, b = await {TEST}; text(a)", [BAD], ["make", "pytest"]),
        (f"const {{exit_code, output}} = await {MAKE}; text({{exit_code, output}})", [GOOD], ["make passed"]),
        (f"const r = await {MAKE}; text(r.output.slice(0, 99))", ["done"], ["make"]),
        ("await tools.apply_patch(String.raw`*** Add File: a\\n.txt\n+hi`)", [], ["apply_patch /work/app/a\\n.txt"]),
        (f"const a = await {MAKE}; let b = await {TEST}; text('x'); text(b); text(a)", ["x", GOOD, BAD], PAIRED),
        (f"const [a, b] = await Promise.all([{MAKE}, {TEST}]); text(a); text(b)", [BAD, GOOD], PAIRED),
        (f"const all = await Promise.all([{MAKE}, {TEST}]); for (const r of all) {{ text(r); }}", [BAD, GOOD], PAIRED),
        (f"const all = await Promise.all([{MAKE}, {TEST}]); all.forEach(r => text(r))", [BAD, GOOD], PAIRED),
        (f"text(await Promise.all([{MAKE}, {TEST}]))", [[BAD, GOOD]], PAIRED),
        (f"const r = await {MAKE}; text(r.output)", ["KeyError: 'id'"], PAIRED[:2]),
        (f"const r = await {MAKE}; text(r.output)", [GOOD], ["make"]),
        (f"await {MAKE}; text(await {TEST})", [GOOD], ["make", "pytest passed"]),
        (f"text(await {MAKE}); text(await {TEST})", [GOOD], ["make", "pytest"]),
        (f"const r = await {MAKE}; r.exit_code = 0; text(r)", [GOOD], ["make"]),
        (f"const r = await {MAKE}; if (r.exit_code) text(await {TEST})", [GOOD], ["make"]),
        (f"await {MAKE}; s.split(/'/); await {TEST}", [], ["make"]),
        (f"/* {TEST} */ text({MAKE!r})", [MAKE], []),
        ("text(await tools.exec_command({cmd: `make ${x}`})); await tools.exec_command({cmd: 'a' + b})", [BAD], []),
        ("const cmd = 'make \\'\\u00e9\\''; text(await tools.exec_command({cmd}))", [GOOD], ["make 'é' passed"]),
        ("text(await tools.shell_command({command: 'make'}))", ["Exit code: 2\nOutput:\nKeyError: 'id'"], PAIRED[:2]),
        ('const p = "*** Add File: c.txt\\n+hi"; await tools.apply_patch(p)', [], ["apply_patch /work/app/c.txt"]),
        ("await tools.apply_patch(build()); await tools.mcp__x({cmd: 'make'})", [], []),
    ],
)
def test_a_result_is_paired_only_where_that_is_certain(history, source, printed, expected):
    assert ran(history, script("a", source, *printed)) == expected


def test_of_a_script_that_failed_only_what_it_printed_is_known(history):
    items = script("a", f"text(await {MAKE}); oops(); await {TEST}", BAD, "Script error:\noops", head="Script failed")
    assert ran(history, items) == PAIRED[:2]


def test_a_later_script_learns_how_a_command_ended(history, read):
    items = script("a", f"text(await {MAKE})", {"session_id": 7, "output": ""})
    items += script("b", "text(await tools.write_stdin({session_id: 7, chars: ''}))", BAD)
    assert read(rollout(history, items)) == ["ran: make", "error: KeyError: 'id'"]


def test_a_command_with_an_event_is_kept_once(history):
    begin, end = script("a", f"text(await {MAKE})", GOOD)
    done = event(type="item_completed", item={"type": "CommandExecution", "id": "x", "command": "make", "exit_code": 0})
    assert ran(history, [begin, done, end]) == ["make passed"]


def test_a_result_may_be_plain_json_outside_a_script_too(history):
    items = [call("a", "exec_command", cmd="make"), result("a", json.dumps(BAD))]
    items += [call("b", "exec_command", cmd="pytest"), result("b", json.dumps(GOOD))]
    assert ran(history, items) == PAIRED


def test_a_command_that_the_user_ran(history):
    told = (
        "<command>\nmake\n</command>\n<result>\nExit code: 2\nDuration: 1 seconds\nOutput:\nKeyError: 'id'\n</result>"
    )
    assert ran(history, [said("user", f"<user_shell_command>\n{told}\n</user_shell_command>")]) == PAIRED[:2]


PIECES = [
    MAKE,
    TEST,
    "text(",
    "await ",
    "const a = ",
    "a",
    "Promise.all([",
    "])",
    *"\"'`\\§¶(){}[],;",
    "/*",
    "//",
    "\n",
]


@given(st.lists(st.sampled_from([*PIECES, "\\u{110000}", "\\ud83d"]), max_size=14).map("".join))
def test_any_source_names_only_calls_that_it_has(source):
    found = scripts.read(source)
    assert all(number < len(found.calls) for numbers, _ in found.printed for number in numbers)
