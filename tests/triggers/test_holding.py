"""Which command lines a `before` holds, and how triggers may be written."""

from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from subconscious import state
from subconscious.index.passage import Passage
from subconscious.records import Problem
from subconscious.triggers import holding, running, spelling


def is_held(folder, before, command):
    memory = Passage("m1", "memory", text="Ask first.")
    memory.before = [before]
    holding.save(str(folder), {"m1.md": memory})
    with mock.patch.object(state.HOLDS, "path", lambda: f"{folder}/holds.json"):
        return [found.id for found in holding.memories(command)] == ["m1"]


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
        ("git push", "bash <<'EOF'\ncd app\ngit push\nEOF"),
        ("git push", "ssh box <<-EOF\n\tgit push\n\tEOF"),
        ("git push", "echo 'git push' | sh"),
        ("git push", "eval git push"),
        pytest.param("git push", "cat > a.md <<EOF\n" + "some text\n" * 5000 + "EOF\ngit push", id="long document"),
        ("drop table", "psql prod <<SQL\nBEGIN;\nDROP TABLE users;\nSQL"),
        ("drop table", "cat <<SQL | docker exec -i db psql\nDROP TABLE users;\nSQL"),
        ("drop table", "mysql shop <<< 'drop table users'"),
        ("git push --force", "git push -f origin main"),
        ("git push -f", "git push --force"),
        ("rm -rf", "rm --recursive --force build"),
        ("npx prisma migrate reset", "pnpm exec prisma migrate reset"),
        ("python3 manage.py migrate", "uv run python manage.py migrate"),
        ("./gradlew publish", "gradle publish"),
        ("bash scripts/deploy.sh", "./scripts/deploy.sh prod"),
        ("pnpm run deploy", "pnpm deploy"),
        ("npm test", "npm run test"),
        ("docker-compose down", "docker compose down -v"),
        ("docker compose down", "docker-compose -f a.yml down"),
        ("deploy", "fly deploy"),
        ("deploy", "./scripts/deploy.sh"),
        ("npx", "npx cowsay"),
        ("scripts/release.py", "uv run python scripts/release.py 1.2"),
        ("pip install", "python3 -m pip install ruff"),
        ("pnpm deploy", "pnpm --filter web run deploy"),
        ("mvn deploy", "mvn clean deploy"),
        ("gradle publish", "./gradlew clean publish"),
        ("make deploy", "make ENV=prod deploy"),
        ("deploy", "make build deploy"),
        ("cargo publish", "cargo +stable publish"),
        ("docker compose down -v", "docker compose down --volumes"),
        ("python manage.py migrate", "./manage.py migrate"),
        ("python manage.py migrate", "uv run manage.py migrate"),
        ("python scripts/release.py", "./scripts/release.py 1.2"),
        ("python scripts/release.py", "python -W ignore scripts/release.py"),
        ("source .env", "source .env"),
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
        ("deploy", "mkdir deploy"),
        ("scripts/release.py", "git add scripts/release.py"),
        ("git push", "python3 - <<EOF\ngit push\nEOF"),
        ("git push", "echo 'git push' | tee notes.md"),
        ("git commit --amend", "git commit -a -m x"),
        ("docker compose down", "docker compose logs down"),
        ("npx tsc", "npx vitest"),
        ("make deploy", "make clean deploy-docs"),
        ("python manage.py migrate", "./manage.py makemigrations"),
        ("python scripts/release.py", "git add scripts/release.py"),
        ("python scripts/release.py", "cat scripts/release.py"),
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
        ("*.py src/*.pyi", ["*.py", "src/*.pyi"]),
        ("./db/migrations/", ["db/migrations/"]),
        ("db\\migrations\\", ["db/migrations/"]),
        ("/work/app/db/migrations/", ["db/migrations/"]),
        ("~/shop/src/*.sql", ["src/*.sql"]),
        ("/work/application/a.py", ["/work/application/a.py"]),
        ("No module named 'yaml'", ["No module named 'yaml'"]),
        ("Error: listen EADDRINUSE", ["Error: listen EADDRINUSE"]),
        ("docs/plan.*", ["docs/plan.*"]),
        ("git commit, git push", ["git commit", "git push"]),
        ("`git push` or `npm publish`", ["git push", "npm publish"]),
        ("git commit|git push", ["git commit", "git push"]),
        ("*.{ts,tsx},db/migrations/", ["*.ts", "*.tsx", "db/migrations/"]),
        ("No such file or directory", ["No such file or directory"]),
        ("Sorry, try again", ["Sorry, try again"]),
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
        ("psql, mysql", True, "several commands"),
        ("git add . && git commit", False, "several commands"),
        ("error.*timeout", False, "regular expression"),
        ("git add . && git commit", True, "several commands"),
        ("*.gen.ts", True, "only a command"),
        ("db/migrations/**", True, "only a command"),
        ("db/schema.sql", True, "only a command"),
        ("creating a PR", True, "as it is typed"),
        ("Committing", True, "as it is typed"),
        ("git push to main", True, "as it is typed"),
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
