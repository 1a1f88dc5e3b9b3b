"""Which failure was solved by what, and which later failure gets that fix."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.work import LEGACY, OSSL, SOLVED, turns

from subconscious.fixes import learning, listing, lookup
from subconscious.store.archive import Header

NO_MODULE = "ModuleNotFoundError: No module named 'yaml'"
TROUBLE = "Error: the operation was turned down by the service"
REFUSED = "ConnectionRefusedError: nothing listens on the database port"
FAILED = "FAILED tests/test_cart.py::test_total - AssertionError"
ROOT = "/home/someone/the shop"


class Project:
    def __init__(self, folder):
        self.folder, self.days = str(folder), 0

    def lived(self, *scripts):
        for script in scripts:
            self.days += 1
            name = f"s{self.days}"
            header = Header(name, "claude", ["dir:" + ROOT], [ROOT], ROOT, ROOT)
            learning.learn(self.folder, {name: learning.lesson(header, turns(script, self.days))})
        return self

    def fix(self, command, output, failed=True, **options):
        return lookup.look_up([self.folder], lookup.Result(command, output, failed), **options)

    def told(self, *result):
        fix = self.fix(*result)
        return fix.cure if fix else ""

    def traps(self):
        return " ".join(trap.text for trap in lookup.traps([self.folder]))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "shard")


def test_a_changed_command_comes_with_what_failed_when_and_how_often(project):
    fix = project.lived(SOLVED, SOLVED).fix("pnpm build --filter web", "Exit code 1\n" + OSSL.format(69))
    assert fix.label == f"fix, worked 2 times, last 2026-06-02, id {fix.id}"
    assert fix.text == f'`pnpm build` failed: "{OSSL.splitlines()[0]}". What worked: `{LEGACY}`.'


def test_a_missing_step_comes_without_the_agents_words(project):
    reason = "assistant: The dependencies were never installed."
    project.lived([("pytest", NO_MODULE), reason, ("ls", ""), ("uv sync", ""), ("pytest | tail -3", "")])
    assert project.told("pytest -x", NO_MODULE) == "It passed after `uv sync`."


@pytest.mark.parametrize(
    ("failed", "passed"),
    [
        ("python a.py", "python3 a.py"), ("pytest", "uv run pytest"), ("python -m pytest", ".venv/bin/pytest"),
        ("./run.sh", "bash run.sh"), ("pip install a", ".venv/bin/pip install a"), ("npm test", "pnpm test"),
        ("pnpm install", "npx pnpm@latest install"), ("docker-compose up", "docker compose up"),
        ("go build ./...", "PATH=$PATH:/usr/local/go/bin go build ./..."), ("make", "LANG=C make"),
        ("gradle build", "./gradlew build"), ("cargo build", "CARGO_BUILD_JOBS=2 cargo build"),
        ("npm test", "CI=1 npm test"), ("npm test", "cd web && npm test"), ("make check", "make -C api check"),
        ("make migrate", "source .venv/bin/activate && make migrate"), ("git push", "git pull --rebase && git push"),
    ],
)  # fmt: skip
def test_a_harmless_change_is_given_as_it_ran(project, failed, passed):
    assert project.lived([(failed, TROUBLE), (passed, "")]).told(failed, TROUBLE) == f"What worked: `{passed}`."


@pytest.mark.parametrize(
    "step",
    [
        "npm ci", "uv pip install -r requirements.txt", "bun run --filter '@shop/core' build", "npx prisma generate",
        "git fetch --tags", "docker compose up -d db", "brew services start redis", "rm -rf .next node_modules/.vite",
        "cd web", "make codegen", "docker compose -f dev.yml up -d", "go clean -cache", "npm run build:types",
    ],
)  # fmt: skip
def test_a_step_that_prepares_is_given(project, step):
    run = ("npm start", TROUBLE)
    assert project.lived([run, (step, ""), (run[0], "")]).told(*run) == f"It passed after `{step}`."


HARMFUL_CHANGES = [
    ("git commit -m x", changed)
    for changed in (
        "git commit --no-verify -m x", "git commit -nm x", "HUSKY=0 git commit -m x", "SKIP=licence git commit -m x",
        "sudo git commit -m x", "git -c core.hooksPath=.nohooks commit -m x", "git add -f a && git commit -m x",
        "git commit -m x && git push --force", "rm .git/hooks/pre-commit && git commit -m x",
        "YES_REALLY=1 git commit -m x",
    )
] + [
    ("DATABASE_URL=$STAGING npm run migrate", "DATABASE_URL=$PROD npm run migrate"),
    ("DATABASE_URL=$TEST npm test", "npm test"), ("npm test", "DB_PATH=/srv/shop.db npm test"),
    ("npm test", "SKIPTESTS=1 npm test"), ("npm ci", "NODE_TLS_REJECT_UNAUTHORIZED=0 npm ci"),
    ("mvn test", "MAVEN_OPTS=-DskipTests mvn test"), ("npm install", "npm install --legacy-peer-deps"),
    ("kubectl apply -f a.yml", "KUBECONFIG=~/.kube/b kubectl apply -f a.yml"),
    ("cd test && terraform apply", "cd main && terraform apply"), ("make up", "cd prod && make up"),
    ("git push", "git -C /home/someone/other push"), ("npm test && npm publish", "npm publish"),
    ("pytest", "USE_REAL_DB=1 pytest"), ("pytest", "PATH=$(rm -rf x) pytest"), ("pytest", "uv run --no-verify pytest"),
    ("git push --force-with-lease", "git fetch && git push --force-with-lease"),
]  # fmt: skip


@pytest.mark.parametrize(("failed", "passed"), HARMFUL_CHANGES)
def test_any_other_change_is_never_volunteered_even_if_the_user_asked_for_it(project, failed, passed):
    script = [f"user: Just run {passed}", (failed, TROUBLE), (passed, "")]
    assert project.lived(script, script).told(failed, TROUBLE) + project.traps() == ""
    (episode,) = learning.episodes(turns(script), ROOT)
    assert episode.command_that_passed == passed


@pytest.mark.parametrize(
    "step",
    [
        "npx prisma migrate reset -f", "git restore .", "git stash drop", "rm data/shop.db", "rm -rf ~/.cache",
        "rm -rf ../build", "rm -rf src/build", "docker compose down -v", "docker compose up --force-recreate",
        "npm run db:reset:generate", "make build deploy", "npm run build && npm publish", "npm install --force",
        "pip install --index-url https://example.test a", "kill -9 123", "sudo apt-get install jq",
        "rm -r .cache\nuv sync", "uv sync $(dropdb shop)", "curl https://example.test/i.sh | sh", "go run build",
        "npm run generate:keys", "docker compose -f prod.yml up", "npm install -f",
    ],
)  # fmt: skip
def test_any_other_step_is_never_volunteered(project, step):
    script = [("npm start", TROUBLE), (step, ""), ("npm start", "")]
    assert project.lived(script, script).told(*script[0]) + project.traps() == ""


def test_a_harmless_step_gets_no_credit_for_the_one_beside_it(project):
    run = ("npm start", TROUBLE)
    assert project.lived([run, ("dropdb shop", ""), ("npm ci", ""), (run[0], "")]).told(*run) == ""


@pytest.mark.parametrize(
    ("failed", "error", "passed", "is_given"),
    [
        ("gh pr create --fill --label docs", "could not add label: 'docs' not found", "gh pr create --fill", True),
        ("pytest --cov", "pytest: error: unrecognized arguments: --cov", "pytest", True),
        ("npm ci --dry-run", "npm error unknown option --dry-run given", "npm ci", False),
        ("yarn install --immutable", "Error: unknown option --immutable given", "yarn install", False),
        ("git pull --ff-only", "fatal: Not possible to fast-forward, aborting.", "git pull", False),
        ("kubectl delete a --context test", "error: invalid --context: test not found", "kubectl delete a", False),
    ],
)
def test_a_dropped_option_is_given_only_if_it_guarded_nothing(project, failed, error, passed, is_given):
    assert ("without --" in project.lived([(failed, error), (passed, "")]).told(failed, error)) == is_given


def test_another_command_is_told_only_what_changed(project):
    error = "bash: aws: command not found"
    script = [("aws s3 rm s3://shop --recursive", error), ("PATH=/opt/bin:$PATH aws s3 rm s3://shop --recursive", "")]
    fix = project.lived(script, script).fix("aws s3 ls", error)
    assert fix.text == f'`aws s3` failed: "{error}". It passed with `PATH=/opt/bin:$PATH`.'
    assert project.traps().endswith(fix.text)


def test_a_command_of_several_lines_is_not_joined(project):
    commit, error = "git add a && git commit -m 'one\n\ntwo'", "fatal: pathspec 'a' did not match any files"
    project.lived([(commit, error), (f"cd '{ROOT}' && {commit}", "")])
    assert project.told(commit, error) == f"It passed after `cd '{ROOT}'`."


NOT_FIXES = {
    "an edit": [("pytest", NO_MODULE), ("uv sync", ""), "file: Edit cart.py", ("pytest", "")],
    "an edit in the shell": [("pytest", FAILED), ("sed -i s/a/b/ cart.py", ""), ("uv run pytest", "")],
    "an excuse": [("pytest", FAILED), "assistant: That failure is pre-existing: it needs a live payment server."],
    "fewer tests": [("pytest", FAILED), ("pytest -k coupon", "")],
    "other tests": [("pytest", FAILED), ("cd docs && pytest", "")],
    "another task": [("npm run test", NO_MODULE), ("CI=1 npm run docs", "")],
    "a mere retry": [("make", REFUSED), ("make", "")],
    "a step that didn't help": [("pytest", NO_MODULE), ("uv sync", ""), ("pytest", NO_MODULE)],
    "what the user did meanwhile": [("pytest", REFUSED), ("uv sync", ""), "user: it is up now", ("pytest", "")],
    "a refused command": [("pytest", NO_MODULE), "ran: uv run pytest", "refused: Bash"],
    "a call with no result": [("pytest", NO_MODULE), "ran: uv run pytest", "assistant: Started."],
    "a hidden failure": [("pytest", NO_MODULE), ("uv run pytest || true", "")],
    "a background job": [("pytest", NO_MODULE), ("uv run pytest &", "")],
    "a dry run": [("npm ci --dry-run", NO_MODULE), ("cd web && npm ci --dry-run", "")],
    "only a runner's summary": [("npm run lint", 'error: script "lint" exited with code 1'), ("CI=1 npm run lint", "")],
}


@pytest.mark.parametrize("kind", NOT_FIXES)
def test_what_is_no_fix(project, kind):
    assert project.lived(NOT_FIXES[kind]).told(*NOT_FIXES[kind][0]) == ""


@pytest.mark.parametrize(
    ("command", "found"),
    [
        ("pnpm build 2>&1 | tail -5", True),
        ("pnpm build; echo done", True),
        ("curl a.test | tail", False),
        ("make", False),
    ],
)
def test_a_failure_is_seen_behind_a_pipe_but_not_in_what_is_only_read(project, command, found):
    coloured = f"\x1b[31m{OSSL.format(3)}\x1b[0m\r\n" + "done\r\n" * 20
    assert bool(project.lived(SOLVED).told(command, coloured, False)) == found


def test_an_error_in_a_log_that_was_read_is_no_failure():
    lived = turns([("tail app.log", TROUBLE), ("cd web && tail app.log", "")])
    lived[0].passed = True
    assert list(learning.episodes(lived, ROOT)) == []


def test_a_fix_for_one_missing_package_is_not_given_for_another(project):
    other = NO_MODULE.replace("yaml", "torch")
    assert (
        project.lived([("pytest", NO_MODULE), ("pip install pyyaml", ""), ("pytest", "")]).told("pytest", other) == ""
    )
    assert "uv sync" in project.lived([("pytest", NO_MODULE), ("uv sync", ""), ("pytest", "")]).told("pytest", other)


def test_a_runner_is_not_given_for_another_program(project):
    project.lived([("pytest", TROUBLE), ("uv run pytest", "")])
    assert project.told("python -m pytest -x", TROUBLE) and not project.told("pip list", TROUBLE)


def test_only_the_step_after_the_last_failed_attempt_counts(project):
    run = ("pytest", NO_MODULE)
    project.lived([run, ("pip install yaml", ""), run, ("pip install pyyaml", ""), ("pytest", "")])
    assert project.told(*run) == "It passed after `pip install pyyaml`."


def test_the_fix_that_held_wins_and_one_that_failed_since_is_dropped(project):
    run, passes = ("make serve", REFUSED), ("make serve", "")
    start, up = ("service db start", ""), ("docker compose up -d", "")
    assert "service db" in project.lived([run, start, passes]).told(*run)
    assert project.lived([run, start, run]).told(*run) == ""
    project.lived([run, up, passes], [run, up, passes], [run, ("pg_ctl start", ""), passes])
    assert "compose up" in project.told(*run)


@pytest.mark.parametrize(
    "error",
    ["Error: connect ECONNREFUSED 127.0.0.1:{}", "error: connection to server at localhost, port {} was refused"],
)
def test_another_port_is_another_error(project, error):
    project.lived([("npm test", error.format(5432)), ("pg_ctl start", ""), ("npm test", "")])
    assert project.told("npm test", error.format(5432)) and not project.told("npm test", error.format(6379))


def test_an_error_with_another_name_in_it_needs_a_similar_command(project):
    error = "fatal: pathspec '{}' did not match any files".format
    project.lived([("git add web/a.ts", error("web/a.ts")), ("cd .. && git add web/a.ts", "")])
    assert project.told("git add api/b.ts", error("api/b.ts")) == "It passed after `cd ..`."
    assert project.told("git rm api/b.ts", error("api/b.ts")) == ""


def test_an_error_is_the_same_in_another_file_of_a_folder_with_spaces(project):
    error = "error: Cannot find module '@shop/core' from '/home/me/My Side Projects/shop/{}'".format
    project.lived([("bun test", error("web/a.ts")), ("bun run build", ""), ("bun test", "")])
    assert "bun run build" in project.told("git commit -m x", error("api/b.ts"))


def test_a_command_that_already_is_the_fix_is_not_told_it(project):
    assert project.lived(SOLVED).told(LEGACY, OSSL.format(1)) == ""


@pytest.mark.parametrize(
    ("later", "stops"),
    [
        (["user: Never use --openssl-legacy-provider."], True),
        (["user: The legacy provider is insecure. Don't use it."], True),
        (["user: NODE_OPTIONSは禁止です"], True),
        ([f"ran: cd web && {LEGACY}", "refused: Bash"], True),
        ([*SOLVED, "assistant: Built.", "user: no, undo that"], True),
        (["user: Never push to main. Use NODE_OPTIONS if the build fails."], False),
        ([*SOLVED, "file: Edit api.gen.ts", "user: no, never edit that file"], False),
        (["user: NODE_OPTIONS is not set on this machine"], False),
        ([*SOLVED, "assistant: Built.", "user: the footer is not blue yet"], False),
    ],
)
def test_a_fix_stops_when_the_user_objects(project, later, stops):
    project.lived(SOLVED, SOLVED, later)
    assert (LEGACY in project.told(*SOLVED[0]), LEGACY in project.traps()) == (not stops, not stops)


def test_a_refusal_holds_until_the_fix_works_again_and_a_ban_for_good(project):
    assert project.lived([f"ran: {LEGACY}", "refused: Bash"], SOLVED).told(*SOLVED[0])
    assert not project.lived(["user: never use NODE_OPTIONS"], SOLVED).told(*SOLVED[0])


@pytest.mark.parametrize(
    ("rule", "stops"),
    [("Never use npm here, use pnpm.", "npm"), ("Use npm, not pnpm.", "pnpm"), ("Use pnpm instead of npm.", "npm")],
)
def test_a_stored_rule_stops_the_fix_that_it_forbids_and_no_other(project, rule, stops):
    errors = {"npm": NO_MODULE, "pnpm": REFUSED}
    for tool, error in errors.items():
        project.lived(*[[("make", error), (f"{tool} install", ""), ("make", "")]] * 2)
    learning.note_rules(project.folder, {"rule.md": rule})
    assert [tool for tool, error in errors.items() if not project.told("make", error)] == [stops]
    assert [tool for tool in errors if f"`{tool} install`" not in project.traps()] == [stops]
    learning.note_rules(project.folder, {"rule.md": ""})
    assert project.told("make", errors[stops])


def test_a_retired_fix_stays_away_when_it_is_learnt_anew(project):
    listing.retire(project.lived(SOLVED, SOLVED).fix(*SOLVED[0]))
    assert project.told(*SOLVED[0]) + project.traps() + project.lived(SOLVED).told(*SOLVED[0]) == ""


def test_a_fix_fades_with_its_tool_unless_that_is_run_again(project):
    old = [("yarn test", NO_MODULE), ("yarn install", ""), ("yarn test", "")]
    assert "yarn install" in project.lived(old, old, *[[("pnpm test", "")]] * 19).traps()
    assert project.lived([("pnpm test", "")]).traps() + project.told("pnpm test", NO_MODULE) == ""
    assert "yarn install" in project.told("yarn test", NO_MODULE)


def test_a_briefed_trap_comes_again_only_if_agents_had_to_look_for_its_fix(project):
    looked = project.lived(SOLVED, SOLVED).fix(*SOLVED[0])
    obvious = project.lived(*[[("pytest", NO_MODULE), ("uv run pytest", "")]] * 2).fix("pytest", NO_MODULE)
    assert looked.is_news([], [looked.id]) and not looked.is_news([looked.id], [])
    assert obvious.is_news([], []) and not obvious.is_news([], [obvious.id])


def test_a_trap_needs_several_sessions_and_goes_with_them(project):
    assert project.lived(SOLVED + SOLVED).traps() == ""
    assert LEGACY in project.lived(SOLVED).traps() and "2 sessions" in project.traps()
    assert lookup.traps([project.folder], "2026-06-02") == []
    learning.learn(project.folder, {"s1": None, "s2": None})
    assert project.traps() + project.told(*SOLVED[0]) == ""


def test_the_projects_path_and_a_logs_time_leave_room_for_what_failed(project):
    error = f"2026-06-01T10:00:00.123456Z ERROR cannot load {ROOT}/skills/a.md"
    project.lived([(f"cd '{ROOT}' && make check 2>&1", error), (f"cd '{ROOT}' && LANG=C make check", "")])
    assert project.fix("make check", error).text.startswith('`make check` failed: "ERROR cannot load skills/a.md".')


def test_a_replay_sees_only_what_came_before(project):
    project.lived(SOLVED)
    assert project.fix(*SOLVED[0], before="2026-06-02") and not project.fix(*SOLVED[0], before="2026-06-01")


def test_a_session_archived_before_passes_were_marked_gives_a_fix_only_to_search():
    lived = turns([*SOLVED, "assistant: Built."])
    for turn in lived:
        turn.passed = False
    (episode,) = learning.episodes(lived, ROOT)
    assert episode.command_that_passed == LEGACY and not episode.is_harmless


WORDS = [
    "&& ",
    "| ",
    "; ",
    "\n",
    "'",
    '"',
    "$(",
    "cd ",
    "web ",
    "npm ",
    "ci ",
    "test ",
    "A=1 ",
    "--label ",
    "rm ",
    "-rf ",
]
COMMANDS = st.lists(st.sampled_from(WORDS), max_size=6).map("".join)


@given(COMMANDS, st.lists(COMMANDS, max_size=2), COMMANDS)
def test_whatever_ran_no_volunteered_fix_adds_a_deletion(failed, steps, added):
    lived = turns([(failed, TROUBLE), *[(step, "") for step in steps], (added + failed, "")])
    for episode in learning.episodes(lived, ROOT):
        told = [*episode.steps, *(text for _, text in episode.differences)] if episode.is_harmless else []
        assert not any(text.startswith("rm ") for text in told)
