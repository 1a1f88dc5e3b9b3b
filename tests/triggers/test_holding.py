"""Which command lines a `before` holds, and how triggers may be written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from subconscious.index.passage import Passage
from subconscious.records import Problem
from subconscious.triggers import holding, running, spelling


def is_held(folder, before, command):
    memory = Passage("m1", "memory", text="Ask first.")
    memory.before = [before]
    holding.save(str(folder), {"m1.md": memory})
    return [found.id for found in holding.memories([str(folder)], command)] == ["m1"]


@pytest.mark.parametrize(
    ("before", "command"),
    [
        ("git push", "git push"),
        ("Git Push", "cd app\ngit  push origin main"),
        ("git push", "git -C . -c a=b push"),
        ("git push", "A=1 timeout 5 /usr/bin/git push 2>&1 | tail"),
        ("git push", "sudo -u deploy sh -c 'cd app && git push'"),
        ("git push", 'bash -euo pipefail -c "git push"'),
        ("git push", 'eval "git push"'),
        ("git push", "ssh box 'git push'"),
        ("git push", "echo $(git push)"),
        ("git push", "for r in a b; do git push $r; done"),
        ("git push", f"git commit -m '{'words ' * 1000}' && git push"),
        ("git push --force", "git push origin main --force"),
        ("git push main", "git push -u origin main"),
        ("rm -rf", "rm -fr build"),
        ("rm -rf", "ls | xargs rm -r -f"),
        ("rm", "find . -name '*.o' -exec rm {} +"),
        ("--no-verify", "git commit --no-verify -m x"),
        ("sudo", "sudo apt install jq"),
        ("commit", "git commit -m x"),
        ("psql", "cat m.sql | psql prod"),
        ("psql", "docker compose exec db psql"),
        ("drop table", 'psql prod -c "DROP TABLE users"'),
        ("kubectl delete", "kubectl --context prod delete pod web"),
        ("prisma migrate reset", "pnpm exec prisma migrate reset"),
        ("alembic upgrade", "uv run python -m alembic upgrade head"),
        ("terraform apply", "terraform -chdir=infra apply"),
        ("./scripts/deploy.sh", "cd scripts && bash deploy.sh prod"),
        ("npm run deploy", "npm run deploy -- --prod"),
        ("make deploy*", "make deploy-prod"),
        ("docker compose * down", "docker compose -f a.yml down"),
        ("Bash(gh pr create:*)", "gh pr create --fill"),
        ("git push <remote>", "git push up"),
        ("cat .env", "cat ./.env"),
        ("CI=1 npm test", "CI=1 npm test"),
    ],
)
def test_a_command_that_is_run_is_held(tmp_path, before, command):
    assert is_held(tmp_path, before, command)


@pytest.mark.parametrize(
    ("before", "command"),
    [
        ("git push", "echo git push"),
        ("git push", "echo git push >> notes.md"),
        ("git push", "echo sh -c 'git push'"),
        ("git push", "ls # git push"),
        ("git push", "grep -rn 'git push' docs"),
        ("git push", 'git commit -m "git push"'),
        ("git push", "git commit -m \"$(cat <<'EOF'\ngit push\nEOF\n)\""),
        ("git push", "cat > a.sh <<EOF\ngit push\nEOF"),
        ("git push", "gh issue comment 3 -b 'git push'"),
        ("git push", "./notify.sh 'git push'"),
        ("git push", "python3 -c \"print('git push')\""),
        ("git push", "sh -c 'echo git push'"),
        ("git push", "git stash push"),
        ("git push", "git pushy"),
        ("git push", "git push --help"),
        ("git push --force", "git push --force-with-lease"),
        ("git push --force", "git push && npm install --force"),
        ("git push main", "git push origin maintenance"),
        ("gh pr create", "gh pr list"),
        ("gh pr create", "gh pr comment 3 -b create"),
        ("gh pr merge", "gh pr edit 3 --add-label merge"),
        ("npm publish", "pnpm publish"),
        ("npm run deploy", "npm run build deploy"),
        ("psql", "command -v psql"),
        ("psql", "which psql && psql --version"),
        ("psql", "brew install psql"),
        ("psql", "touch psql"),
        ("rm -rf", "rm -f a"),
    ],
)
def test_a_command_that_is_only_named_or_is_another_is_not(tmp_path, before, command):
    assert not is_held(tmp_path, before, command)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("  git   push ", ["git push"]),
        ("`$ git push`", ["git push"]),
        ("Bash(git commit:*)", ["git commit"]),
        ('git commit -m "..."', ["git commit -m"]),
        ("git push <remote> main", ["git push * main"]),
        ("go test ./...", ["go test ./..."]),
        ("*.{ts,tsx}", ["*.ts", "*.tsx"]),
        ("./db/migrations/", ["db/migrations/"]),
        ("db\\migrations\\", ["db/migrations/"]),
        ("/work/app/db/migrations/", ["db/migrations/"]),
        ("~/shop/src/*.sql", ["src/*.sql"]),
        ("/work/application/a.py", ["/work/application/a.py"]),
        ("No module named 'yaml'", ["No module named 'yaml'"]),
        ("Error: listen EADDRINUSE", ["Error: listen EADDRINUSE"]),
        ("docs/plan.*", ["docs/plan.*"]),
    ],
)
def test_a_trigger_as_people_write_it(monkeypatch, written, meant):
    monkeypatch.setenv("HOME", "/people/ann")
    assert spelling.normalise(written, ["/work/app", "/people/ann/shop"]) == meant


@pytest.mark.parametrize(
    ("written", "holds", "reason"),
    [
        ("**/*", False, "nearly everything"),
        ("/work/app/", False, "nearly everything"),
        ("", False, "nearly everything"),
        ("git (commit|push)", False, "regular expression"),
        (r".*\.sql$", False, "regular expression"),
        ("x" * 301, False, "over 300"),
        ("git commit, git push", True, "several commands"),
        ("git add . && git commit", True, "several commands"),
        ("*.gen.ts", True, "only a command"),
    ],
)
def test_a_trigger_that_could_never_work_is_refused_with_the_reason(written, holds, reason):
    with pytest.raises(Problem, match=reason):
        spelling.normalise(written, ["/work/app"], holds=holds)


WORDS = st.lists(st.sampled_from(["git", "a/b", "./b", "-f", "-rf", "*", "b*", "sh", "-c", "'a b'", "|", "x:", "/"]))


@given(WORDS.map(" ".join), WORDS.map(" ".join))
def test_a_line_that_runs_a_command_holds_its_anchor(before, command):
    for held in spelling.usable([before], [], holds=True):
        assert running.anchor(held) in command or not any(running.runs(call, held) for call in running.calls(command))
