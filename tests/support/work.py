"""Sessions in which commands fail and get fixed."""

from subconscious.records import Turn
from subconscious.shell import failures
from subconscious.store import archive
from support.transcripts import claude_command, claude_row, lines, put

OSSL = "Error: error:0308010C:digital envelope routines::unsupported\n    at new Hash (node:internal/crypto/hash:{}:19)"
LEGACY = "NODE_OPTIONS=--openssl-legacy-provider pnpm build"
SOLVED = [("pnpm build", OSSL.format(71)), ("cat package.json", ""), (LEGACY, "")]


def turns(script, day=1):
    """A script's entries are "role: text", or a command with its error lines; with none, it was seen to pass."""
    found = []

    def add(role, text, passed=False):
        time = f"2026-06-{day:02}T10:00:{len(found):02}.000Z"
        found.append(Turn(archive.make_id(f"{day}.{len(found)}"), time, role, text, passed=passed))

    for entry in script:
        if isinstance(entry, str):
            add(*entry.split(": ", 1))
            continue
        command, error = entry
        add("ran", command, not error and failures.shows_success(command, ""))
        if error:
            add("error", error)
    return found


def store(home, name, commands, cwd=None):
    """A Claude Code transcript of these (command, error) pairs."""
    rows = [claude_row(0, "user", "build the shop for the spring release")]
    for number, (command, error) in enumerate(commands):
        rows += claude_command(2 * number + 1, command, error, bool(error))
    rows.append(claude_row(900, "assistant", [{"type": "text", "text": "Built."}]))
    place = {"sessionId": name, "cwd": str(cwd or home.project())}
    put(home, f"{name}.jsonl", lines([row | place | {"uuid": name + row["uuid"]} for row in rows]))
