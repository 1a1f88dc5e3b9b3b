"""What a value looks like: a secret, or one of the things that stand where a secret could."""

import re

_PLACEHOLDER = re.compile(
    r"""
      [$%]\( | \$\{ | \$[A-Z_][A-Z0-9_]*$ | \$[a-z_]+$ | \{\{ | \{[\w.\[\]]*\} | \W*%s\b | %[A-Z_]+%$  # a variable
    | <[^>]*>?$ | \[(?:redacted|private) | [*xX.…•]+$ | .*\.\.\.$ | (?i:your)[_-]                # left out
    | (?i:true|false|none|null|nil|undefined|str|string|bytes|int|bool|any|required|optional|yes|no)\W*$
    | [~.]?/[a-z_.-]+/                                                                          # a path
    """,
    re.X,
)
_CODE = re.compile(
    r"""
      [A-Za-z_][\w.:]*[(\[<]                                # read_password(
    | [A-Za-z_]+ (?:(?:\??\.|::|->)[A-Za-z_]\w*)+ \W*$      # config.db.password
    | [A-Z]+ (?:_[A-Z]+)+ \W*$                              # DB_PASSWORD
    | [a-z]+ (?:_[a-z]+)+ _v\d \W*$                         # access_token_v2
    | [({\[&](?:[A-Za-z_.]*\W*$|["'])
    """,
    re.X,
)
_TECHNICAL = re.compile(
    r"""
      (?:sha|md|aes|argon|pbkdf|base|utf|o?auth|rfc|cve|iso|ed|x|[her]s|rsa|tls|fido|hmac|u?int) [_-]? (?:sha)? v?
      \d{1,5} (?:i?d|i|url|client)? (?:[-/.]\w+)* $
    | v?\d+ (?:[.:/-]\d+)+ $
    | \d{1,4} -? (?:bit|byte|char|character|digit|day|hour|minute|[smhdk]|fa|password) s? $
    """,
    re.I | re.X,
)
_SYMBOL = re.compile(r"\w[!@#$%^&*+]+\w|\d[!@#$%^&*+]|\w[@#$%^&*+]|[!@#$%^&*+]\w")
_CHANGE_OF_KIND = re.compile(r"[a-z](?=[A-Z])|[A-Za-z](?=\d)|\d(?=[A-Za-z])")
_STATES = frozenset(
    """a an the not in on at no now still also always never only too it that this wrong right correct incorrect invalid
    valid empty blank null weak strong short long safe secure insecure optional mandatory secret private public visible
    hidden set unset sent kept gone lost fine ok okay good bad same different unknown known there here stale old new
    plaintext random unique reset written shown necessary present absent available sensitive out up read given taken
    chosen is are was be to of for from with by and or but if when as we you they them anyone anything something
    falsch richtig abgelaufen leer incorrecta correcta obligatoria incorrecte incorreta errata""".split()  # noqa: SIM905
)


def is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.match(value))


def is_code(value: str) -> bool:
    return bool(_CODE.match(value))


def is_technical(value: str) -> bool:
    """Letters and digits that talk about secrets is full of: SHA256, argon2id, v2.1, 32-byte."""
    return len(value) <= 20 and bool(_TECHNICAL.match(value))


def is_plain_word(value: str) -> bool:
    """One that would finish "the password is" without giving it away."""
    return value.lower() in _STATES or (value.isalpha() and value.endswith(("ed", "ing", "ly", "ble")))


def has_letters_and_digits(value: str) -> bool:
    return any(map(str.isdigit, value)) and any(map(str.isalpha, value))


def is_unlike_a_word(value: str) -> bool:
    return (has_letters_and_digits(value) or bool(_SYMBOL.search(value))) and not is_technical(value)


def is_jumbled(value: str) -> bool:
    """Made by a machine: letter case and digits alternate far more than in any name."""
    return len(value) >= 16 and len(_CHANGE_OF_KIND.findall(value)) * 5 >= len(value)


def is_random(value: str) -> bool:
    """Enough to go by with no name at all. A hash has one letter case, and a name has few capitals."""
    capitals, small = sum(map(str.isupper, value)), sum(map(str.islower, value))
    return min(capitals, small) * 4 >= len(value) and has_letters_and_digits(value) and is_jumbled(value)


def is_like_a_password(value: str) -> bool:
    """Enough to go by with nothing but the word "password" nearby."""
    if not 8 <= len(value) <= 100 or not value.isascii() or re.search(r"[./=\s]", value):
        return False
    if is_technical(value) or is_code(value) or is_placeholder(value):
        return False
    mixed_case = value not in (value.lower(), value.upper())
    return has_letters_and_digits(value) and (bool(_SYMBOL.search(value)) or (mixed_case and "_" not in value))
