"""How much a value looks like a secret, whatever stands around it."""

import enum
import re

from subconscious.redaction import words


class Look(enum.IntEnum):
    REFERENCE = 0  # stands for a secret or says where it is: ${PASSWORD}, <your key>, /run/secrets/db
    TERM = 1  # what talk about secrets is full of: required, SHA256, 32-byte, ops@example.com
    WORD = 2  # sunflower, 4096, color-blue-500
    NUMBERED = 3  # a weak password, or a name: Winter2027, PostgreSQL16
    ODD = 4  # spelled as only passwords are: Winter2027!, Tr0ubador
    RANDOM = 5  # made by a machine: a key, but also a hash or an id


CODE = re.compile(  # read_password(, config.db.password, DB_PASSWORD
    r"""\(?[A-Za-z_][\w.:]*[(\[<]|[({\[&](?:[A-Za-z_.]*\W*$|["'])"""
    r"|[A-Za-z_]+(?:(?:\??\.|::|->)[A-Za-z_]\w*)+\W*$|[A-Z]+(?:_[A-Z]+\d?)+\W*$"
)
HASH = re.compile(r"[0-9a-f-]+|[0-9A-F-]+|[A-Z2-7]{16,}")
_REFERENCE = re.compile(
    r"[$%]\(|\$\{|\$[A-Z_][A-Z0-9_]*$|\$[a-z_]+$|\$env:|\{\{|\{[\w.\[\]]*\}|\W*%s\b|%[A-Z_]+%$|![a-zA-Z]+$"
    r"|<[^>]*>?$|\[(?:redacted|private)|[*xX.…•]+$|.*\.\.\.$|(?i:your[_-][a-z_-]*$|redacted$)"
    r"|(?i:true|false|none|null|nil|undefined|str|string|bytes|int|bool|boolean|varchar|any|required|optional|yes|no)\W*$"
    r"|(?:~|\.\.?)?/[a-z_.-]+/|[a-z_.-]+(?:/[a-z\d_.-]+)+$|\w+://|unix:|arn:"
)
_TERM = re.compile(
    r"(?i)(?:sha|md|aes|argon|pbkdf|base|utf|o?auth|rfc|cve|iso|ed|x|[her]s|rsa|tls|i|l|fido|hmac|u?int)[_-]?(?:sha)?v?"
    r"\d{1,5}(?:i?d|[in]|url|client)?(?:[-/.]\w+)*$|v?\d+(?:[.:/-]\d+)+(?:t[\d:.]+z?)?$"
    r"|\d{1,4}-?(?:bit|byte|char|character|digit|day|hour|minute|[smhdk]|fa|password)s?$"
    r"|[\w.+-]+@(?:[\w.-]+\.[a-z]{2,}|[v^~]?\d+\.[\w.-]+)$|(?:issue|pr|bug|[\w.]+[-/][\w.-]+)#\d+$|#[\da-f]{6}$"
)
_SLUG = re.compile(r"(?![A-Z][a-z].*[-_]\d+$)(?:(?:[^\W\d_]++|[vV]?\d++)(?:[-_.:/]|$))+|(?:[a-z]+\d?[-_.])+[a-z]+\d?")
_ODD_SPELLING = re.compile(
    r"\w[#$%^&*]|\d!|[!#$%^&*]\w|[A-Z].*@|[A-Z][a-z]*(?:[013457]|\d{3,})[a-z]{2}|[A-Z][a-z]+[01][a-z]"
)
_CHANGE_OF_KIND = re.compile(r"[a-z](?=[A-Z])|[A-Za-z](?=\d)|\d(?=[A-Za-z])")
_LETTERS = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])")
_UNSPEAKABLE = re.compile(r"^[^aeiouy]+$|[^aeiouy]{5}", re.I)


def look(value: str) -> Look:
    if _REFERENCE.match(value := value[:200]):
        return Look.REFERENCE
    if words.is_plain(value) or (len(value) <= 40 and _TERM.match(value)):
        return Look.TERM
    changes = len(_CHANGE_OF_KIND.findall(value))
    if len(value) >= 16 and value.isascii() and " " not in value and _is_random(value, changes):
        return Look.RANDOM
    if _SLUG.fullmatch(value):
        return Look.WORD
    is_jumbled = changes * 2 >= len(value) and not HASH.fullmatch(value)
    is_odd = is_jumbled or (_ODD_SPELLING.search(value) and re.search(r"[A-Z\d]", value) and "/" not in value)
    return Look.ODD if is_odd and len(value) >= 7 else Look.NUMBERED


def _is_random(value: str, changes: int) -> bool:
    """Names are mostly words that can be spoken, however long they are and whatever digits they hold."""
    if changes * 3 >= len(value) or (changes and HASH.fullmatch(value)):
        return True
    spoken = sum(len(word) for word in _LETTERS.findall(value) if not _UNSPEAKABLE.search(word)) / len(value)
    most_spoken = 2 / 3 if changes * 5 >= len(value) >= 24 else 1 / 2
    return spoken < most_spoken and not value.isdigit() and bool(re.search(r"[A-Za-z0-9]{12}", value))
