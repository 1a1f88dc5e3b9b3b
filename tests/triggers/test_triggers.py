"""What sets a memory's trigger off."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.work import turns

from subconscious.index.passage import Passage
from subconscious.triggers import firing, matching
from subconscious.triggers.matching import Action
from subconscious.triggers.requests import Request


def memory(name, type, when):
    found = Passage(name, "memory", type=type)
    found.when = [when]
    return found


def saved(folder, *whens, type="learning"):
    memories = {f"m{n}.md": memory(f"m{n}", type, when) for n, when in enumerate(whens)}
    firing.save(str(folder), memories)
    return [str(folder)]


def fired_by(action, folders, shown=()):
    return firing.news(firing.fired(folders, action.weight, action.words), shown, folders, "/work")


@pytest.mark.parametrize(
    ("when", "action", "fires"),
    [
        ("gh pr create", Action("git push && gh  pr create --fill"), True),
        ("git push", Action("git -C app push origin"), True),
        ("terraform apply", Action("terraform -chdir=infra apply"), True),
        ("psql", Action("cat m.sql | psql -h prod"), True),
        ("terraform apply", Action("echo 'terraform apply'"), False),
        ("git push", Action("bash -c 'sudo /usr/bin/git push'"), True),
        ("gh pr view", Action("gh pr view 3"), True),
        ("Git Push", Action("cd app\ngit push"), True),
        ("git push", Action('git commit -m "explain git push"'), False),
        ("git push", Action("git pushy"), False),
        ("npm install", Action("pnpm install"), False),
        ("docker compose * up", Action("docker compose -f a.yml up -d"), True),
        ("*.gen.ts", Action(paths=["src/schema.gen.ts"]), True),
        ("*.gen.ts", Action(paths=["src/schema.gen.tsx"]), False),
        ("*.sql", Action(paths=["src/a.py", "db/b.sql"]), True),
        ("*.c", Action(paths=["main.c"]), True),
        ("src/**/*.sql", Action(paths=["src/a.sql"]), True),
        ("./db/migrations/", Action(paths=["api/db/migrations/001.sql"]), True),
        ("/db/migrations/", Action(paths=["db/migrations/001.sql"]), True),
        ("~/.zshrc", Action(paths=["/people/ann/.zshrc"]), True),
        ("*.{ts,tsx}", Action(paths=["a.tsx"]), True),
        ("`git push`", Action("git push"), True),
        ("app/[id]/*.tsx", Action(paths=["app/[id]/page.tsx"]), True),
        ("cart.py", Action(paths=["shoppingcart.py"]), False),
        ("cart.py", Action("cat cart.py"), False),
        ("ECONNREFUSED", Action("make", errors=["error: connect econnrefused 5432"]), True),
        ("接続できません", Action("make", errors=["サーバーに接続できません。"]), True),
        ("redis", Action("make", errors=["エラー：redisに接続できません"]), True),
        ("**/*", Action(paths=["a.py"]), False),
        ("", Action("make"), False),
        ("git push --force", Action("git push origin main -f"), True),
        ("git push", Action(f"git commit -m '{'words ' * 1000}' && git push"), True),
        ("git push", Action("ssh box 'cd app && git push'"), True),
        ("git push", Action("gh issue comment 3 -b 'then git push'"), False),
        ("git push", Action("git stash push"), False),
        ("git push", Action("./check.sh", errors=["blocked: use git push instead"]), False),
        ("gh api repos/a/b/pulls", Action("gh api repos/a/b/pulls/3/comments"), True),
        ("npm error code", Action("make", errors=["npm error code eresolve"]), True),
        ("port <n> is in use", Action("make", errors=["error: port 3000 is in use"]), True),
        ("*.gen.ts", Action("cat > src/a.gen.ts <<EOF\nx\nEOF"), True),
        ("*.gen.ts", Action("echo a.gen.ts >> .gitignore"), False),
    ],
)
def test_a_trigger(tmp_path, when, action, fires):
    assert fired_by(action, saved(tmp_path, when)) == ["m0"] * fires


@pytest.mark.parametrize(
    ("when", "prompt", "fires"),
    [
        ("git commit", "commit this", True),
        ("git push", "push", True),
        ("git push", "Looks good, please commit and push.", True),
        ("git push", "pushして", True),
        ("gh pr create", "create a PR", True),
        ("gh pr create", "can you open a pull request?", True),
        ("bun run test", "run the tests", True),
        ("gh pr create", "what does the PR change?", False),
        ("git push", "commit, but don't push", False),
        ("git commit", "is it in the top 20? commits of a branch, I mean", False),
        ("git commit", "which commit broke it?", False),
        ("git commit", "Commit hooks are slow. " + "Some more text. " * 30, False),
        ("ERR_PNPM_NO_SCRIPT", "I get ERR_PNPM_NO_SCRIPT again", True),
        ("*.gen.ts", "generate it", False),
        ("git commit -m", "git commit", True),
        ("git push origin main", "ok, push it", True),
        ("git commit", "Some more text. " * 30 + "When you are done, commit and push.", True),
        ("git commit", "変更をコミットして", True),
        ("git commit", "コミットしないで", False),
        ("npm publish", "let's do a minor release", True),
        ("gh release create", "/release major", True),
        ("gh release create", "what was in the last release?", False),
        ("./scripts/deploy.sh", "deploy to staging", True),
        ("gh pr create", "PR 12 has a comment", False),
        ("gh pr view", "create a PR", False),
        ("pre-commit run", "commit this", False),
        ("terraform apply", "apply it", True),
        ("git add .", "add a new flag to the export command", False),
        ("git push origin --delete", "commit and push", False),
        ("git commit", "first commit and push these", True),
        ("git commit", "lgtm commit it", True),
        ("git commit", "haz commit", True),
        ("git commit", "bitte committen", True),
        ("git commit", "fais un commit", True),
        ("git commit", "сделай коммит", True),
        ("git commit", "提交代码", True),
        ("git commit", "did the tests pass? commit", True),
        ("git push", "commit push and create pr", True),
        ("git push", "commit und push", True),
        ("git push", "can you push it?", True),
        ("gh pr create", "craete pr", True),
        ("gh pr create", "ok lets get a pr up for this", True),
        ("gh pr create", "please push a new PR", True),
        ("gh pr create", "Erstelle einen PR", True),
        ("gh pr create", "crea un PR", True),
        ("gh pr create", "PRを作成して", True),
        ("gh pr create", "create the PR", True),
        ("pull request", "make a PR", True),
        ("fly deploy", "I think we are ready to deploy", True),
        ("git commit", "the commit message is wrong", False),
        ("git commit", "revert the last commit", False),
        ("git commit", "コミットしました", False),
        ("git commit", "der letzte Commit", False),
        ("git commit", "Commit hooks are slow", False),
        ("git push", "push notifications are broken", False),
        ("git push", "fix the push notification handler", False),
        ("git push", "did you push it?", False),
        ("git push", "I'll push it myself", False),
        ("npm publish", "fix the release notes", False),
        ("npm publish", "why did the release fail", False),
        ("gh pr create", "review the PR", False),
        ("gh pr create", "get the PR comments", False),
        ("fly deploy", "the deploy failed", False),
        ("git push", "push it without running the tests", True),
        ("git push", "commit without pushing", False),
        ("gh pr create", "Open a PR for this. " + "Some more text. " * 30, True),
        ("pnpm add", "I need to add this badge", False),
        ("terraform apply", "please apply a new style to the whole export page", False),
        ("don't commit to branch", "commit and push", False),
    ],
)
def test_a_prompt_that_asks_for_the_action(tmp_path, when, prompt, fires):
    assert bool(asked_for(prompt, saved(tmp_path, when))) == fires


def asked_for(prompt, folders):
    request = Request(prompt)
    return firing.news(firing.fired(folders, request.weight, request.words), (), folders, "/work")


def test_a_rule_comes_when_its_act_is_asked_for_whatever_its_triggers(tmp_path):
    texts = ["Sign every commit.", "Update both READMEs before releasing.", "Use tabs.", "Commits were slow once."]
    texts.append("Answer each review comment: mend it, commit and reply.")
    rules = [Passage(f"m{n}", "memory", type="preference", text=text) for n, text in enumerate(texts)]
    rules[2].before, rules[3].type, rules[3].session = ["gh pr create"], "learning", "s1"
    rules[0].type, rules[1].when, rules[1].clues = "learning", ["README.md"], "README.md"
    firing.save(str(tmp_path), {rule.id: rule for rule in rules})
    prompts = ["commit this", "cut a patch release", "open a pull request", "tidy the footer"]
    assert [asked_for(prompt, [str(tmp_path)]) for prompt in prompts] == [["m0"], ["m1"], ["m2"], []]


def test_the_rule_that_was_told_most_often_comes_first(tmp_path):
    rules = [memory(f"m{n}", kind, "git commit") for n, kind in enumerate(["learning", "preference", "preference"])]
    rules[2].told = 3
    firing.save(str(tmp_path), {rule.id: rule for rule in rules})
    assert asked_for("commit", [str(tmp_path)]) == ["m2", "m1", "m0"]


def test_among_many_a_folder_or_glob_needs_a_file_that_was_changed_or_run(tmp_path):
    few = ["tests/*.py", "bin/"]
    named = [Action("git add tests/a.py bin/ship.sh"), Action("make", errors=["bin/ship.sh: line 3: failed"])]
    assert all(fired_by(action, saved(tmp_path, *few)) for action in named)
    folders = saved(tmp_path, *few, *[f"other{n}" for n in range(20)])
    assert not any(fired_by(action, folders) for action in named)
    changed = [Action(paths=["tests/a.py"]), Action("sed -i s/a/b/ tests/a.py"), Action("sh ./bin/ship.sh")]
    assert [fired_by(action, folders) for action in changed] == [["m0"], ["m0"], ["m1"]]


def test_errors_come_first_and_what_was_shown_or_changed_goes(tmp_path):
    folders, action = saved(tmp_path, "make all", "no space left"), Action("make all", errors=["no space left"])
    assert fired_by(action, folders) == ["m1", "m0"]
    assert fired_by(action, folders, ["m1"]) == ["m0"]
    firing.save(folders[0], {"m1.md": None, "m0.md": memory("m0", "learning", "make clean")})
    assert fired_by(action, folders) == []


def test_one_that_fires_everywhere_is_ignored_and_among_many_only_a_preference_may_be_routine(tmp_path):
    day = ["file: Edit /work/src/a.py"] * 15 + [("make test", "")] * 3 + [("ls", "")] * 7
    for number in range(1, 6):
        recent = firing.Recent(str(tmp_path))
        recent.add(f"s{number}", turns(day, number))
        recent.save()
    action = Action("make test && make release", ["src/a.py"])
    assert fired_by(action, saved(tmp_path, "src/", "make test", "make release")) == ["m2", "m1"]
    many = ["src/", "make test", "make release", *[f"other{n}" for n in range(20)]]
    assert fired_by(action, saved(tmp_path, *many)) == ["m2"]
    assert fired_by(action, saved(tmp_path, *many, type="preference")) == ["m2", "m1"]


def test_among_many_only_a_preference_comes_again_after_the_briefing_and_not_after_its_command(tmp_path):
    def again(folders, action=None):
        action = action or Request("make a release")
        return firing.news(firing.fired(folders, action.weight, action.words), (), folders, "/work", ["m0"])

    many = ["make release", *[f"other{n}" for n in range(20)]]
    assert again(saved(tmp_path, *many[:3])) == again(saved(tmp_path, *many, type="preference")) == ["m0"]
    assert again([str(tmp_path)], Action("make release")) == []
    assert again(saved(tmp_path, *many)) == [] and fired_by(Action("make release"), [str(tmp_path)]) == ["m0"]


def test_among_many_a_proposed_memory_is_not_given_once_it_is_too_late(tmp_path):
    texts = {"gh pr create": "Link the issue.", "gh pr checks": "Use `gh pr checks --watch`.", "git clone": "Run make."}
    folders = saved(tmp_path, *[f"other{n}" for n in range(20)])
    for session, after_success in (("s1", [False, False, True]), ("", [True] * 3)):
        for when, text in texts.items():
            one = memory(when, "learning", when)
            one.text, one.session = text, session
            firing.save(folders[0], {when: one})
        assert [bool(fired_by(Action(command), folders)) for command in texts] == after_success
        assert all(fired_by(Action(command, failed=True), folders) for command in texts)
        assert asked_for("open a PR", folders) == ["gh pr create"]


TEXT = st.text("ab /*.-[]\"'語\n")


@given(TEXT.map(lambda text: " ".join(text.split())).filter(bool), TEXT, TEXT)
def test_a_trigger_is_filed_under_a_word_of_whatever_sets_it_off(trigger, command, path):
    action = Action(command, [path], [command])
    assert not action.weight(trigger) or matching.anchor(trigger) in action.words() | {""}
