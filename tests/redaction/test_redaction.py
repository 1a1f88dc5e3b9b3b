import base64
import hashlib
import subprocess
import sys
import uuid
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.made_up_secrets import secrets

from subconscious.redaction import cleaning, redactor, secret_nearby

SHA = hashlib.sha256(b"example").hexdigest()
HARMLESS = [
    f"Fixed in commit {SHA[:40]}, and the image is app@sha256:{SHA}.",
    f"The token refresh bug was fixed in {SHA[:40]}.",
    f"request {uuid.uuid5(uuid.NAMESPACE_DNS, 'example.com')} timed out",
    f"The idempotency key is {uuid.uuid5(uuid.NAMESPACE_DNS, 'example.org')}.",
    f'"integrity": "sha512-{base64.b64encode(hashlib.sha512(b"example").digest()).decode()}"',
    f"cache_key = {SHA[:32]}",
    "password = request.form['password']",
    "def login(user: str, password: str) -> Token:",
    "connect(user=user, password=db_password)",
    'password = getpass("Password: ")',
    'fields = ["password", "email"]',
    "const token = await getAccessToken(scopes);",
    "api_key = os.environ['DEEPSEEK_API_KEY']",
    "DB_PASSWORD=${DB_PASSWORD}",
    "password: {{ vault_db_password }}",
    "API_KEY=<your key here>",
    "PASSWORD_MIN_LENGTH=12 and TOKEN_TTL=3600 and MAX_TOKENS=4096",
    "password_file: /run/secrets/db",
    "postgres://app:${PASSWORD}@db/app and http://localhost:8080/users/@me",
    "git@github.com:acme/app.git and ssh://git@example.com:22/app",
    "Authorization: Bearer $TOKEN, as Bearer authentication requires",
    "The password is hashed with Argon2id, and the token is signed with HS256.",
    "The password is wrong, or the password has expired.",
    "Never write the password to disk.",
    "The password is stored in the vault. The secret is rotated every 90 days.",
    "Password reset emails go through SendGrid.",
    "Password hashing uses PBKDF2-SHA256 with 600000 rounds.",
    "The token expires after 3600 seconds; the key is user_id.",
    "All 412 tests pass: nothing else changed. PWD=/home/dev/app",
    "sorted(rows, key=lambda row: row.created_at2)",
    "mysql -u root -p shop, then docker run -p 8080:80 app",
    "npm_config_update_notifier=false and task-scheduler-configuration-manager",
    "The key is Stripe's event id, evt_1NqK2eLkdIwHu7ix0OboRpXl, and token: access_token_v2 names the field.",
    "Call convertBase64ToUtf8StringForS3Upload2 in src/auth/Login2FA/SessionStoreV2/index.ts.",
    "The credentials are in config/prod2024.yaml, and we pin 1234.5 for now.",
    "Unused dependency: auth0  package.json:51:6",
    "Das Passwort ist abgelaufen. 密码是必填项。密码是加密存储的。パスワードは8文字以上です",
    "proxy_pass http://backend_v2; PASSWORD_ITERATIONS=600000 JIRA_PROJECT_KEY=PLATFORM2",
    'existingSecret: "postgres-credentials" and token_encoding = "cl100k_base"',
    "The password hasher is Argon2PasswordHasher, and the key insight is Float32Array2DView.",
    "The sheet id is 1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs74OgvE2upms",
    f"The stuck tenant is {uuid.uuid5(uuid.NAMESPACE_DNS, 'example.net')}.",
    f"The token fix is {SHA[:40]} on main",
    "after login run mkdir -p build/output, then mysql --host db1 -P 3307",
    "password = self._get_password(url, username)",
]
REPEATED = [
    "password=", "password is ", "password for a ", "password ", "key ", "token:'", "secret", "://a:", "://", ":a",
    "-eyJaaaaaaaaa", "sk-", "SG.aaaaaaaaaaaaaaaaa-", "bearer ", "cookie: a", "curl ", "mysql ", "echo aaa |", "a1", " ",
    "phrase abc ", "<private>", "<private ", "<system-reminder>", "\x1b[", "\x1b]", "-----BEGIN PRIVATE KEY-----a: ",
    "Private-Lines: 1 ", "<private a>", "&.", "1a.", "a/", " -p ", " -u a", "pin 1234 ", "login(a, ", "Ab1! ",
    "x=secret ", "redis://a", "seed abc ",
]  # fmt: skip


@pytest.fixture(scope="module")
def config(compiled_rules):
    return SimpleNamespace(cache_dir=str(compiled_rules))


def pieces(secret):
    """Part of a secret is a leak too."""
    return {secret[start : start + 7] for start in range(0, max(1, len(secret) - 6), 3)} | {secret[-7:]}


@pytest.mark.parametrize("kind", secrets())
def test_a_secret_is_removed_and_the_words_around_it_stay(kind, config):
    for seed in range(20):
        text, secret = secrets(seed)[kind]
        result = redactor.redact(f"Größe first.\n{text}\n\n(And last.)", config)
        assert not [piece for piece in pieces(secret) if piece in result], result
        assert result.startswith("Größe first.") and result.endswith("(And last.)")


@pytest.mark.parametrize("text", HARMLESS)
def test_what_is_no_secret_survives(text, config):
    assert redactor.redact(text, config) == text


@pytest.mark.parametrize(
    ("question", "answer", "removed"),
    [
        ("Which database do you run?", "PostgreSQL16", []),
        ("Passwords are hashed now. Which database should hold them?", "PostgreSQL16", []),
        ("I fixed the password form.", "PostgreSQL16", []),
        ("What is the password?", "skip", []),
        ("What is the password?", "it is in the vault, ask Priya", []),
        ("What is the password?", "Winter2027", ["Winter2027"]),
        ("I need the sudo password to go on.", "`sunflower`", ["sunflower"]),
        ("Wie lautet das Passwort?", "es ist Wolke88.", ["Wolke88"]),
        ("Please paste the API key:", SHA[:32], [SHA[:32]]),
        ("Which commit?", SHA[:32], []),
        ("Done.", "Tr0ub4dor&3x", ["Tr0ub4dor&3x"]),
    ],
)
def test_a_short_answer_is_judged_by_the_question(question, answer, removed):
    spans = secret_nearby.in_answer(answer, question)
    assert [answer[start:end] for start, end in spans] == removed


def test_a_secret_inside_base64_is_removed(config):
    hidden = base64.b64encode(f"token: {secrets()['github'][1]}\n".encode()).decode()
    result = redactor.redact(f"Grüße, the blob {hidden} came back", config)
    assert hidden[20:40] not in result and result.startswith("Grüße, the blob") and result.endswith("came back")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a <private>b</private> c <PRIVATE >d</ Private> e", "a [private] c [private] e"),
        ("a <private>b <private>c</private> d</private> e", "a [private] e"),
        ("pasted\xa0from the\u202fweb \ud83d", "pasted from the web ?"),
        ("a <private>never closed\nb", "a [private]"),
        ("a <pri\x1b[0mvate>b</private> c", "a [private] c"),
        ("a <fff_subconscious>ours</fff_subconscious>b<system-reminder>theirs</system-reminder>", "a b"),
        ("\x1b[31mred\x1b[0m \x1b]0;title\x07line\r\nnext\0", "red line\nnext"),
    ],
)
def test_cleaning(text, expected):
    assert cleaning.plain(text) == expected


@given(st.lists(st.lists(st.sampled_from([*REPEATED, "\n", "İ", "'", '"', "密码是"]) | st.text()).map("".join)))
def test_texts_redacted_together_stay_apart(config, texts):
    cleaned = [cleaning.plain(text) for text in texts]
    result = redactor.redact_cleaned([*cleaned, "the end"], config)
    assert len(result) == len(texts) + 1 and result[-1] == "the end"


def test_no_repetitive_input_takes_quadratic_time(compiled_rules):
    """At this size a quadratic pattern needs minutes, so the CPU limit is far from a test of speed."""
    script = f"""
import resource, types
from subconscious.shell import failures
from subconscious.redaction import redactor, rule_needs, scanner
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for unit in {REPEATED!r}:
    text = unit * (200_000 // len(unit))
    redactor.redact(text, types.SimpleNamespace(cache_dir={str(compiled_rules)!r}))
    rule_needs.could_match(text, scanner.needs({str(compiled_rules / "secret-rules")!r}))
    failures.error_lines("a: " + text[:39_000], True)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_no_secret_reaches_the_disk_by_any_route(home):
    routes = ("prompt", "reply", "command", "error", "note")
    made = {route: list(secrets(seed).values()) for seed, route in enumerate(routes)}
    session, notes = home.session(), home.path / "notes"
    turns = []
    for prompt, reply, command, error, _ in zip(*made.values(), strict=True):
        tool = {"name": "Bash", "input": command[0], "output": f"Error: refused {error[0]}"}
        turns += [prompt[0], {"role": "assistant", "text": reply[0], "tool": tool}]
    session.add(*turns)
    notes.mkdir()
    (notes / "keys.md").write_text("\n\n".join(f"# Entry\nzebrafish\n{text}" for text, _ in made["note"]))
    home.set(fff_canon_roots=[str(notes)], debug=1)
    session.prompt(made["prompt"][0][0])
    session.stop()
    stored = "".join(path.read_text() for path in home.data.glob("archive/*/*"))
    assert stored.count("Error: refused") > 100
    found = home.search("zebrafish", "--limit", "500")
    assert len(found) > 50
    ours = [path for path in [*home.data.rglob("*"), *home.path.glob("*.log")] if path.is_file()]
    everything = b"".join(path.read_bytes() for path in ours if "secret-rules" not in str(path)) + str(found).encode()
    assert [text for pairs in made.values() for text, secret in pairs if secret.encode() in everything] == []


def test_a_secret_named_in_one_turn_is_removed_when_a_later_turn_repeats_it(home):
    text, secret = secrets()["prose"]
    session = home.session(text, "Noted.")
    home.run("index")
    session.add("Try it now.", f"I typed `{secret}` into the kiosk, and ran ./unlock -p{secret} at gate7north.")
    home.run("index")
    assert not home.files_holding(secret)
    assert "at gate7north" in home.search("kiosk")[0]


def test_a_password_given_as_the_whole_answer_is_removed(home):
    secret = secrets()["prose"][1]
    session = home.session("Connect to the kiosk.", "What is the password?")
    home.run("index")
    session.add(secret, "Connected.")
    home.run("index")
    assert home.files_holding("Connected.") and not home.files_holding(secret)
