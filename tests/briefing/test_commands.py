"""The commands that a briefing lists are harmless, really passed, and stand as they ran."""

import pytest
from support.work import turns

from subconscious.briefing import commands
from subconscious.fixes import learning, objections


def habits(*script):
    return commands.habits([commands.that_worked(turns(script), "/app")] * 2)


@pytest.mark.parametrize(
    ("ran", "listed"),
    [
        ("cd /app && npm test 2>&1 | tail -5", ["npm test"]),
        ("cd web && pnpm test:env src/a.test.ts", ["cd web && pnpm test:env src/a.test.ts"]),
        ("make build && make deploy", ["make build"]),
        ("terraform destroy -auto-approve", []),
        ("helm upgrade shop ./charts/shop --dry-run", []),
        ("npm run db:reset", []),
        ("DATABASE_URL=$PROD npm test", []),
        ("export DB=test && npm test", []),
        ("NODE_OPTIONS=--openssl-legacy-provider pnpm build", []),
        ("npm test || true", []),
        ("sh one-off.sh", []),
        ("git status", []),
        ("pytest --base-url https://shop.example.test", []),
        ("playwright test --config playwright.prod.config.ts", []),
        ("uv run --env-file=.env.production pytest", []),
        ("pytest tests/test_delete_product.py", ["pytest tests/test_delete_product.py"]),
    ],
)
def test_what_is_listed(ran, listed):
    assert habits((ran, "")) == listed


def test_a_command_must_have_passed_when_it_last_ran_and_in_several_sessions():
    assert habits(("npm test", ""), ("npm test", "npm: command not found")) == []
    assert habits("user: Run `npm test`.", "ran: npm test") == []
    assert commands.habits([["npm test"], ["make check"], ["make check"]]) == ["make check"]


def test_a_sessions_own_script_is_kept_for_its_compaction_unless_it_sounds_drastic():
    script = [("sh parts.sh --year 2026", ""), ("./reset-db.sh", "")]
    assert commands.that_worked(turns(script), "/app") == ["sh parts.sh --year 2026"]


def test_a_command_that_a_stored_rule_forbids_is_not_listed(tmp_path):
    learning.note_rules(str(tmp_path), {"a.md": "Never use npm here, use pnpm.", "b.md": "Don't run make e2e locally."})
    listed = ["npm test", "cd web && make e2e", "pnpm test", "make check"]
    assert objections.allowed(listed, [str(tmp_path)]) == listed[2:]
