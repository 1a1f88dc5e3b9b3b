"""What capture relies on the hooks and `doctor` for."""

import subprocess

from support.checkout import payload
from support.transcripts import archived, put

FACT = ("why does the kiosk uploader stall overnight?", "The kiosk uploader stalls as the modem drops idle sockets.")


def test_an_excluded_worktree_that_only_a_hook_saw_stays_out(home):
    client, hotfix = home.path / "code/client", home.path / "code/hotfix"
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-C", client]
    client.mkdir(parents=True)
    for arguments in (["init"], ["commit", "--allow-empty", "-m", "x"], ["worktree", "add", hotfix]):
        subprocess.run([*git, *arguments], env=home.env, check=True, capture_output=True)
    (home.data / "config.toml").write_text('exclude = ["~/code/client"]\n')
    home.session(*FACT, cwd=hotfix).start()
    subprocess.run([*git, "worktree", "remove", hotfix], env=home.env, check=True)
    home.run("index")
    assert archived(home.data) == []


def test_hooks_do_nothing_while_the_agent_is_in_an_excluded_folder(home):
    (home.data / "config.toml").write_text('exclude = ["~/code/client"]\n')
    home.env["CLAUDE_PROJECT_DIR"] = str(home.project())
    home.hook("inject", payload(home, cwd=str(home.project("client")), prompt=FACT[0]))
    assert "the project is excluded" in home.log()


def test_index_and_doctor_name_a_transcript_that_is_not_read(home):
    put(home, "strange.jsonl", b'{"role": "user", "content": "hello"}\n')
    for done in (home.run("index"), home.run("doctor", check=False)):
        assert "strange.jsonlisnotread" in "".join((done.stdout + done.stderr).split())
