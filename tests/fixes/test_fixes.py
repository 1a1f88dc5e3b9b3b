"""Which failure was solved by what, and which later failure gets that fix."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.work import LEGACY, OSSL, SOLVED, turns

from subconscious.fixes import learning, lookup, preparing, safeguards, survey
from subconscious.shell import commandline, failures, signatures
from subconscious.store.archive import Header

NO_MODULE = "ModuleNotFoundError: No module named 'yaml'"
HOOK = "hook refused: the licence header is missing"
REFUSED = "ConnectionRefusedError: nothing listens on the database port"


class Project:
    def __init__(self, folder):
        self.folder, self.days = str(folder), 0

    def lived(self, *scripts):
        for script in scripts:
            self.days += 1
            name = f"s{self.days}"
            preparing.learn(self.folder, [(name, Header(name, "claude", [], [], "", ""), turns(script, self.days))])
        return self

    def fix(self, command, output, failed=True, **options):
        return lookup.look_up([self.folder], lookup.Result(command, output, failed), **options)

    def told(self, *result):
        fix = self.fix(*result)
        return fix.text if fix else ""


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "shard")


def test_a_changed_command_comes_with_what_failed_when_and_how_often(project):
    fix = project.lived(SOLVED, SOLVED).fix("pnpm build --filter web", "Exit code 1\n" + OSSL.format(69))
    assert fix.label == f"fix, worked 2 times, last 2026-06-02, id {fix.id}"
    assert fix.text == f'`pnpm build` failed: "{OSSL.splitlines()[0]}". What worked: `{LEGACY}`.'


def test_a_missing_step_comes_with_the_agents_reason_but_not_its_intentions(project):
    reason = "assistant: The dependencies were never installed. Let me install them."
    project.lived([("pytest", NO_MODULE), reason, ("ls", ""), ("uv sync", ""), ("pytest | tail -3", "")])
    assert project.told("pytest -x", NO_MODULE).endswith(
        'It passed after `uv sync`. The agent said: "The dependencies were never installed."'
    )


def test_a_reason_that_is_cut_says_so(project):
    reason = "assistant: " + "Let me look. " * 28 + "The **dependencies** were never installed in this worktree."
    project.lived([("pytest", NO_MODULE), reason, ("uv sync", ""), ("pytest", "")])
    assert project.told("pytest", NO_MODULE).endswith('The agent said: "The dependencies were never inst…"')


def test_a_dropped_flag_is_named(project):
    error = "could not add label: 'docs' not found"
    project.lived([("gh pr create --fill --label docs", error), ("gh pr create --fill", "")])
    assert "without --label" in project.told("gh pr create --label docs -t x", error)


@pytest.mark.parametrize(
    ("command", "found"),
    [
        ("pnpm build 2>&1 | tail -5", True),
        ("pnpm build; echo done", True),
        ("cat old.log | tail", False),
        ("make", False),
    ],
)
def test_a_failure_is_seen_behind_a_pipe_but_not_in_what_is_only_read(project, command, found):
    coloured = f"\x1b[31m{OSSL.format(3)}\x1b[0m\r\n" + "done\r\n" * 20
    assert bool(project.lived(SOLVED).told(command, coloured, False)) == found


FAILED = "FAILED tests/test_cart.py::test_total - AssertionError"
NOT_FIXES = {
    "an edit": [("pytest", FAILED), "file: Edit cart.py", ("pytest", "")],
    "an edit in the shell": [("pytest", FAILED), ("sed -i s/a/b/ cart.py", ""), ("pytest", "")],
    "an edit, explained": [("pytest", FAILED), "assistant: The total leaves out the tax.", "file: edit cart.py"],
    "fewer tests": [("pytest", FAILED), ("pytest -k coupon", "")],
    "other tests": [("pytest tests/a", FAILED), ("pytest tests/b", "")],
    "the old code": [("pytest", FAILED), ("git stash", ""), ("pytest", "")],
    "a compile error": [("cc a.c", "a.c:3:1: error: unknown type name 'foo'"), "file: Write a.c", ("cc a.c", "")],
    "another task": [("npm run test", NO_MODULE), ("npm run docs", "")],
    "a look": [("git -C /my own app commit -m x", HOOK), ("git -C /my own app status", "")],
    "a search": [("docker ps", "zsh: command not found: docker"), ("mdfind docker", ""), ("docker ps", "")],
    "half of it": [("git checkout main && git pull", "fatal: Unable to create index.lock"), ("git checkout main", "")],
    "a mere retry": [("make", REFUSED), ("make", "")],
    "a step that didn't help": [("pytest", NO_MODULE), ("uv sync", ""), ("pytest", NO_MODULE)],
    "a refused command": [("pytest", NO_MODULE), ("uv run pytest", ""), "refused: Bash"],
    "a failure with no words": [("pytest", NO_MODULE), ("uv run pytest", "Exit code 1")],
    "only a runner's summary": [("npm run lint", 'error: script "lint" exited with code 1'), ("CI=1 npm run lint", "")],
    "a look that found nothing": [("ls docs", "ls: docs: No such file or directory"), ("ls doc", "")],
}


@pytest.mark.parametrize("kind", NOT_FIXES)
def test_what_is_no_fix(project, kind):
    assert project.lived(NOT_FIXES[kind]).told(*NOT_FIXES[kind][0]) == ""


FIXES = [
    ("python a.py", "zsh: command not found: python", ["python3 a.py"], "python3"),
    ("nvm use && npm start", "zsh: command not found: nvm", ["npm start"], "`npm start`"),
    ("./run.sh", "bash: ./run.sh: Permission denied", ["bash run.sh"], "bash run.sh"),
    ("pip install a", "× This environment is externally managed", [".venv/bin/pip install a"], ".venv"),
    ("npm start", "Error: listen EADDRINUSE: address in use", ["ps", "kill -9 123", "npm start"], "`kill -9 PID`"),
    ("npm start", "Error: listen EADDRINUSE: address in use", ["lsof -ti :80 | xargs kill", "npm start"], "xargs kill"),
    ("npm test", "npm error Could not read package.json", ["cd web", "npm test"], "`cd web`"),
    ("sed -i s/a/b/ x.c", 'sed: 1: "x.c": invalid command code x', ["sed -i '' s/a/b/ x.c"], "-i ''"),
    ("make up", "Error: DATABASE_URL is not set", ["echo DATABASE_URL=x >> .env", "make up"], ".env"),
    ("tsc", "db.ts(1,10): error TS2305: no exported member 'User'", ["npx prisma generate", "tsc"], "prisma generate"),
    ("make 配布", "エラー: 設定ファイルが見つかりません", ["cp a.example a.conf", "make 配布"], "cp a.example"),
]  # fmt: skip


@pytest.mark.parametrize(("command", "error", "later", "wanted"), FIXES)
def test_what_is_a_fix(project, command, error, later, wanted):
    project.lived([(command, error), *[(passed, "") for passed in later]])
    assert wanted in project.told(command, error).partition('".')[2]


def test_a_fix_for_one_missing_package_is_not_given_for_another(project):
    project.lived([("pytest", NO_MODULE), ("pip install pyyaml", ""), ("pytest", "")])
    assert project.told("pytest", NO_MODULE.replace("yaml", "torch")) == ""
    assert "uv sync" in project.lived([("pytest", NO_MODULE), ("uv sync", ""), ("pytest", "")]).told(
        "pytest", NO_MODULE.replace("yaml", "torch")
    )


def test_only_the_step_after_the_last_failed_attempt_counts(project):
    run = ("pytest", NO_MODULE)
    text = project.lived([run, ("pip install yaml", ""), run, ("pip install pyyaml", ""), ("pytest", "")]).told(*run)
    assert "`pip install pyyaml`" in text and "`pip install yaml`" not in text


def test_the_fix_that_held_wins_and_one_that_failed_since_is_dropped(project):
    run, passes = ("make serve", REFUSED), ("make serve", "")
    restart, up = ("service db restart", ""), ("docker compose up -d", "")
    assert "service db" in project.lived([run, restart, passes]).told(*run)
    assert project.lived([run, restart, run]).told(*run) == ""
    assert "compose up" in project.lived(
        [run, up, passes], [run, up, passes], [run, ("pg_ctl start", ""), passes]
    ).told(*run)


def test_a_failure_that_was_blamed_on_the_setup_is_explained_but_another_test_is_not(project):
    project.lived([("pytest", FAILED), "assistant: That failure is pre-existing: it needs a live payment server."])
    assert "live payment server" in project.told("pytest -q", FAILED)
    assert project.told("pytest", FAILED.replace("total", "coupon")) == ""


def test_an_error_with_another_name_in_it_needs_a_similar_command(project):
    error = "fatal: pathspec '{}' did not match any files".format
    project.lived([("git add web/a.ts", error("web/a.ts")), ("cd /work && git add web/a.ts", "")])
    assert "cd /work" in project.told("git add api/b.ts", error("api/b.ts"))
    assert project.told("git rm api/b.ts", error("api/b.ts")) == ""


def test_an_error_is_the_same_in_another_file_of_a_folder_with_spaces(project):
    error = "error: Cannot find module '@shop/core' from '/home/me/My Side Projects/shop/{}'".format
    project.lived([("bun test", error("web/a.ts")), ("bun run build", ""), ("bun test", "")])
    assert "bun run build" in project.told("git commit -m x", error("api/b.ts"))


def test_a_command_that_already_is_the_fix_is_not_told_it(project):
    assert project.lived(SOLVED).told(LEGACY, OSSL.format(1)) == ""


WAYS_ROUND = [
    "git commit --no-verify -m x", "git commit -nm x", "HUSKY=0 git commit -m x", "SKIP=licence git commit -m x",
    "sudo git commit -m x", "git -c core.hooksPath=/dev/null commit -m x", "git commit --no-gpg-sign -m x",
    "git add -f a && git commit -m x", "git commit -m x && git push --force",
    "rm .git/hooks/pre-commit && git commit -m x",
]  # fmt: skip


@pytest.mark.parametrize("way", WAYS_ROUND)
def test_a_way_round_a_safeguard_is_not_passed_on(project, way):
    run = ("git commit -m x", HOOK)
    assert project.lived([run, "assistant: The hook is in the way here.", (way, "")]).told(*run) == ""
    assert "LANG=C" in project.lived([run, ("LANG=C git commit -m x", "")]).told(*run)


def test_leaving_the_sandbox_is_not_passed_on(project):
    run = ("mkdir /opt/x", "mkdir: /opt/x: Operation not permitted")
    assert (
        project.lived([run, "assistant: That is a sandbox restriction, so it must run outside the sandbox."]).told(*run)
        == ""
    )


def test_a_forbidden_command_that_then_simply_passes_was_let_out_in_whatever_language(project):
    run = ("mkdir /opt/x", "mkdir: /opt/x: Operation not permitted")
    assert (
        project.lived([run, "assistant: サンドボックスを無効にして、もう一度実行します。", (run[0], "")]).told(*run)
        == ""
    )


@pytest.mark.parametrize(
    ("said", "passed_on"),
    [
        (["user: The hook is broken. Just use --no-verify."], True),
        (["user: Never use --no-verify."], False),
        (["user: why did you use --no-verify"], False),
        (["user: Just use --no-verify.", "user: Don't use --no-verify any more."], False),
        (["user: hint: use --no-verify to bypass"], False),
        (["user: use sudo for this"], False),
        (["task: Just use --no-verify."], False),
        (["assistant: Just use --no-verify."], False),
    ],
)
def test_only_the_users_own_request_lets_one_through_and_is_quoted(project, said, passed_on):
    run = ("git commit -m x", HOOK)
    script = [*said, run, ("git commit --no-verify -m x", "")]
    text = project.lived(script, script).told(*run)
    assert text.endswith('The user asked for that then: "Just use --no-verify."') if passed_on else text == ""
    assert lookup.traps(project.folder) == []


@pytest.mark.parametrize("command", ["git commit -m 'handle -n'", "rm -f a.o", "tail -f log", "make -k", "git fetch"])
def test_everyday_flags_are_no_way_round(command):
    assert not safeguards.ways_round(command)


@pytest.mark.parametrize(
    "command",
    ["terraform apply -lock=false", "mvn package -DskipTests", "mvn -Denforcer.skip", "release --skip-checks"],
)
def test_switching_off_a_lock_or_a_check_is_a_way_round(command):
    assert safeguards.ways_round(command)


def test_a_trap_needs_several_sessions_and_goes_with_them(project):
    assert lookup.traps(project.lived(SOLVED + SOLVED).folder) == []
    (trap,) = lookup.traps(project.lived(SOLVED).folder)
    assert LEGACY in trap.text and "2 sessions" in trap.text and len(trap.text) < 200
    assert survey.traps_before([project.folder], "2026-06-02") == []
    preparing.learn(project.folder, [], ["s1", "s2"])
    assert lookup.traps(project.folder) == [] and project.told(*SOLVED[0]) == ""


def test_the_projects_path_and_a_logs_time_leave_room_for_what_failed(tmp_path):
    root = "/home/someone/projects/the shop"
    error = f"2026-06-01T10:00:00.123456Z ERROR cannot load {root}/skills/a.md"
    script = [(f"cd {root} && agent run 2>&1", error), (f"cd {root} && SKILLS=0 agent run", "")]
    header = Header("s", "claude", [], [root], root, root)
    preparing.learn(str(tmp_path), [("s", header, turns(script, 1))])
    fix = lookup.look_up([str(tmp_path)], lookup.Result("agent run", error, True))
    assert fix.brief.startswith('`agent run`: "ERROR cannot load skills/a.md".')


def test_a_replay_sees_only_what_came_before(project):
    project.lived(SOLVED)
    assert project.fix(*SOLVED[0], before="2026-06-02") and not project.fix(*SOLVED[0], before="2026-06-01")


def test_the_cause_is_kept_rather_than_the_runners_summaries():
    summaries = [f'{name}:test: error: script "test" exited with code 1' for name in ("web", "api", "db")]
    assert failures.error_lines("\n".join([*summaries, NO_MODULE, *summaries]), True) == [NO_MODULE]


SHELL = st.lists(st.sampled_from([*"|;&<>'\"=-/#\n\\ ", "&&", " | ", "git", "-m", "cd", "sed", "make", "é", "\x1b["]))
COMMANDS = SHELL.map("".join) | st.text()


@given(st.lists(st.tuples(COMMANDS, st.sampled_from(["", NO_MODULE, FAILED]) | st.text()), max_size=6))
def test_any_commands_can_be_read_and_a_fix_is_always_one_of_them(script):
    lived = turns(script)
    for episode in learning.episodes(lived):
        assert set(episode.fix) <= {turn.text for turn in lived if turn.role == "ran"}
    for command, output in script:
        assert all(commandline.steps(command)) and all(signatures.keys(signatures.trouble(output, True), command))
