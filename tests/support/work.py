"""Sessions in which commands fail and get fixed."""

from subconscious.records import Turn, clip
from subconscious.store import archive
from support.transcripts import claude_command, claude_row, lines, put

OSSL = "Error: error:0308010C:digital envelope routines::unsupported\n    at new Hash (node:internal/crypto/hash:{}:19)"
LEGACY = "NODE_OPTIONS=--openssl-legacy-provider pnpm build"
SOLVED = [("pnpm build", OSSL.format(71)), ("cat package.json", ""), (LEGACY, "")]


def turns(script, day=1):
    """A script's entries are "role: text", or a command with its error lines as the archive has them."""
    said = []
    for entry in script:
        said += (
            [entry.split(": ", 1)] if isinstance(entry, str) else [("ran", clip(entry[0], 300)), ("error", entry[1])]
        )
    time = f"2026-06-{day:02}T10:00:{{:02}}.000Z".format
    return [Turn(archive.make_id(f"{day}.{n}"), time(n), role, text) for n, (role, text) in enumerate(said) if text]


def store(home, name, commands, cwd=None):
    """A Claude Code transcript of these (command, error) pairs."""
    rows = [claude_row(0, "user", "build the shop for the spring release")]
    for number, (command, error) in enumerate(commands):
        rows += claude_command(2 * number + 1, command, error, bool(error))
    rows.append(claude_row(900, "assistant", [{"type": "text", "text": "Built."}]))
    place = {"sessionId": name, "cwd": str(cwd or home.project())}
    put(home, f"{name}.jsonl", lines([row | place | {"uuid": name + row["uuid"]} for row in rows]))
