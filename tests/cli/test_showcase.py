"""`install`, `replay` and `demo` lead with repeated errors and with where the work stands."""

from support.rollouts import call, rollout, said

ENDED = "The page builds. Still to do: the footer."
ERROR = "Error: error:0308010C:digital envelope routines::unsupported"
FIX = "NODE_OPTIONS=--openssl-legacy-provider pnpm build"


def ran(command, output, failed=False):
    tool = {"name": "Bash", "input": command, "output": output, "failed": failed}
    return {"role": "assistant", "text": "", "tool": tool}


def test_install_and_replay_show_the_users_own_fix_and_then_where_the_work_stands(home):
    for day, page in enumerate(("cart", "search", "checkout"), 1):
        ended = {"role": "assistant", "text": f"The {page} page builds. Still to do: its checkbox."}
        work = (ran("pnpm build", ERROR, failed=True), ran(FIX, "built"), ended)
        home.session(f"build the new {page} page of the shop", *work, date=f"2026-06-0{day}")
    for command in ("install", "replay"):
        shown = home.run(command).stdout
        assert 0 < shown.index(FIX) < shown.index("Ended: The checkout page builds") and "built-in" not in shown
    assert shown.lstrip().startswith("Errors that your agents met")


def test_install_tells_of_the_latest_projects_however_small_and_ends_with_what_is_left_to_do(home):
    (home.path / ".codex").mkdir(exist_ok=True)
    for day, name in enumerate("aabbccddeef", 10):
        work = (ran("pnpm build", "built"), {"role": "assistant", "text": f"The page of day {day} builds."})
        home.session(f"build page {day} of the shop", *work, date=f"2026-06-{day}", cwd=home.project(name))
    shown = home.run("install").stdout
    assert shown.index("day 20") < shown.index("day 19") < shown.index("Found 6") < shown.index("approve the hooks")
    assert "day 11" not in shown


def test_the_error_that_most_sessions_met_comes_first(home):
    for day, name in enumerate("aaabb", 1):
        work = (ran("pnpm build", ERROR, failed=True), ran(FIX, "built"))
        home.session("build the new page of the shop", *work, date=f"2026-06-0{day}", cwd=home.project(name))
    shown = home.run("install").stdout
    assert shown.index("[3 sessions") < shown.index("[2 sessions")


def test_replay_says_so_where_there_is_no_session(home):
    home.run("index")
    assert "No session in this project yet" in home.run("replay").stdout


def test_the_demo_has_a_repeated_error_an_open_task_a_recalled_fact_and_silence(home):
    briefing, _, rest = home.run("demo").stdout.partition("\n> ")
    assert FIX in briefing and "gift wrap checkbox" in briefing and "8 MB" not in briefing
    assert FIX in rest and "8 MB" in rest and rest.count("(silence") == 1


def test_install_tells_of_a_project_that_is_known_only_by_its_remote(home):
    talk = [said("user", "build the gift wrap page"), call("a", "shell", command="make"), said("assistant", ENDED)]
    rollout(home, talk, cwd="/workspaces/no-such-app", git={"repository_url": "git@example.test:team/app.git"})
    assert f"Ended: {ENDED}" in home.run("install").stdout
