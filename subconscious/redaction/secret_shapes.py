"""How much a value looks like a secret, and the secrets that are known by their shape or their place alone.

A place is in a URL, a header or a command line. The scanner's provider rules miss these. Every repeat that can fail
is bounded, so no input takes quadratic time.
"""

import enum
import re
from collections.abc import Iterator

from subconscious.redaction import words
from subconscious.redaction.cleaning import Span
from subconscious.redaction.patterns import lazy, starting_with_literal


class Look(enum.IntEnum):
    REFERENCE = 0  # stands for a secret or says where it is: ${PASSWORD}, <your key>, /run/secrets/db
    TERM = 1  # what talk about secrets is full of: required, SHA256, 32-byte, ops@example.com
    WORD = 2  # sunflower, 4096, color-blue-500
    NUMBERED = 3  # a weak password, or a name: Winter2027, PostgreSQL16
    ODD = 4  # spelled as only passwords are: Winter2027!, Tr0ubador
    RANDOM = 5  # made by a machine: a key, but also a hash or an id


CODE = lazy(  # read_password(, config.db.password, DB_PASSWORD
    r"""\(?[A-Za-z_][\w.:]*[(\[<]|[({\[&](?:[A-Za-z_.]*\W*$|["'])"""
    r"|[A-Za-z_]+(?:(?:\??\.|::|->)[A-Za-z_]\w*)+\W*$|[A-Z]+(?:_[A-Z]+\d?)+\W*$"
)
HASH = lazy(r"[0-9a-f-]+|[0-9A-F-]+|[A-Z2-7]{16,}")
_REFERENCE = lazy(
    r"[$%]\(|\$\{|\$[A-Z_][A-Z0-9_]*$|\$[a-z_]+$|\$env:|\{\{|\{[\w.\[\]]*\}|\W*%s\b|%[A-Z_]+%$|![a-zA-Z]+$"
    r"|<[^>]*>?$|\[(?:redacted|private)|[*xX.…•]+$|.*\.\.\.$|(?i:your[_-][a-z_-]*$|redacted$)"
    r"|(?i:true|false|none|null|nil|undefined|str|string|bytes|int|bool|boolean|varchar|any|required|optional|yes|no)\W*$"
    r"|(?:~|\.\.?)?/[a-z_.-]+/|[a-z_.-]+(?:/[a-z\d_.-]+)+$|\w+://|unix:|arn:"
)
_TERM = lazy(
    r"(?i)(?:sha|md|aes|argon|pbkdf|base|utf|o?auth|rfc|cve|iso|ed|x|[her]s|rsa|tls|i|l|fido|hmac|u?int)[_-]?(?:sha)?v?"
    r"\d{1,5}(?:i?d|[in]|url|client)?(?:[-/.]\w+)*$|v?\d+(?:[.:/-]\d+)+(?:t[\d:.]+z?)?$"
    r"|\d{1,4}-?(?:bit|byte|char|character|digit|day|hour|minute|[smhdk]|fa|password)s?$"
    r"|[\w.+-]+@(?:[\w.-]+\.[a-z]{2,}|[v^~]?\d+\.[\w.-]+)$|(?:issue|pr|bug|[\w.]+[-/][\w.-]+)#\d+$|#[\da-f]{6}$"
)
_SLUG = lazy(r"(?![A-Z][a-z].*[-_]\d+$)(?:(?:[^\W\d_]++|[vV]?\d++)(?:[-_.:/]|$))+|(?:[a-z]+\d?[-_.])+[a-z]+\d?")
_ODD_SPELLING = lazy(r"\w[#$%^&*]|\d!|[!#$%^&*]\w|[A-Z].*@|[A-Z][a-z]*(?:[013457]|\d{3,})[a-z]{2}|[A-Z][a-z]+[01][a-z]")
_CHANGE_OF_KIND = lazy(r"[a-z](?=[A-Z])|[A-Za-z](?=\d)|\d(?=[A-Za-z])")
_LETTERS = lazy(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])")
_UNSPEAKABLE = lazy(r"^[^aeiouy]+$|[^aeiouy]{5}", re.I)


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


_QUOTED = r"""(?:'([^'\n]{3,200})'|"([^"\n]{3,200})")"""
_ARGUMENT = rf"""(?:{_QUOTED}|([^\s"'`-][^\s"'`]{{2,200}}))"""
_CODES = (
    r"s?(?: code)?(?: (?:for|of|to)(?: \w{1,20}){1,4}?)?(?: is| are|:| ?=)\s{0,4}"
    r"(?!\d{4}-\d\d-)((?:(?=[a-z-]{0,9}\d)[a-z\d-]{4,20}+\b(?!\.\d)(?:,?\s(?=[a-z-]{0,9}\d))?){1,40})"
)

# Matched against lower-case text; the one group that matched is the secret. Each starts with a literal, so that
# `starting_with_literal` can skip it, or skip through the text.
_PLACES = (
    r"://[^\s:/]{0,100}:(?!\d{1,5}[/?#\"',])([^\s\"]{1,200})@[\w\[]",  # postgres://user:SECRET@host
    r"://([\w-]{20,200})(?::x-oauth-basic)?@",  # https://SECRET@github.com
    r":(?<=\w:)([^\s:/\"]{3,200})@(?:tcp|unix)\(",  # user:SECRET@tcp(host)
    r":5432:[\w*-]{1,64}:[\w-]{1,64}:(\S{3,200})",  # a line of .pgpass
    r"hooks\.slack\.com/\w{1,20}/([\w/]{20,})",
    r"/api/webhooks/(\d{1,30}/[\w-]{30,})",
    r"bearer {1,9}((?![a-z/-]{1,40}\b(?![_.~+/=]\w))[\w.~+/=-]{8,}|[\w.~+=-]{24,})",
    r"""authorization["'\]]{0,2} ?[:=,] {0,9}["']?(?:basic|token|bot|apikey|digest) {1,9}([\w.~+/=:-]{8,})""",
    r"""authorization["']?: ?["']?(?=[a-z]{0,40}\d)([\w.~+/=-]{16,})""",
    r"""cookie["']?: {0,9}["']?([\w.-]{1,80}=[^\n"']{8,})""",
    r"identified (?:with \w{1,40} )?by " + _QUOTED,
    r"""auth(?:=| ?= ?\w{0,20}auth)\(["'][^"'\n]{1,100}["'], ?["']([^"'\n]{3,200})["']""",  # auth=("a", "SECRET")
    r"app_?id=([0-9a-f]{32})\b",
    r"sqlplus (?:-\w )?\w{1,40}/([^\s@]{3,200})",
    r":thin:\w{1,40}/([^\s@]{3,200})@",
    r"pin(?<![a-z]pin)" + _CODES,
    r"otp" + _CODES,
    r" code(?:(?<=backup code|access code|unlock code)|(?<=recovery code)|(?<=alarm code)|(?<=door code))" + _CODES,
    rf"htpasswd -\w{{0,4}}b\w{{0,4}} \S{{1,200}} \S{{1,64}} {_ARGUMENT}",
    rf"echo (?:-n )?{_ARGUMENT} ?\| ?(?:sudo -s|[^\n|]{{0,200}}?(?:chpasswd|--password-stdin|--with-token))",
)  # fmt: skip
# The commands that take a password, or a user and a password, after each short option.
_COMMANDS = {
    "-p": r"(?:mysql\w*|mariadb|7z|rar)\b.* -p$|(?:mongo\w*|sshpass|cqlsh)\b.* -p ?$|\w login(?: -.*)? -p $",
    "-P": r"(?:sqlcmd|bcp|zip|mosquitto_\w+|ipmitool)\b.* -P ?$",
    "-a": r"redis-cli\b.* -a $|https?(?: .*)? -a [^\s:]+:$",
    "-w": r"ldap\w+\b.* -w $",
    "-k": r"openssl (?:enc|aes)\b.* -k $",
    "-N": r"ssh-keygen\b.* -N $",
    "-u": r"curl\b.*:$",
    "-U": r"smbclient\b.*%$",
}
_OPTION = lazy(rf"""-(?<= -)(?=(-?([auU])(?:ser)?[ =]?["']?[^\s:%]{{0,100}}[:%]|([pPawkN]) ?){_ARGUMENT})""")
_RECOVERY_WORDS = r"\b[^\n]{0,20}?((?:[a-z]{3,8} ){11,23}[a-z]{3,8})\b"

_PREFIXED = lazy(
    r"""
    (?<![A-Za-z0-9]) (?:
        (?:AKIA|ASIA) [A-Z0-9]{16} (?![A-Za-z0-9])                      # AWS key id
      | (?<![\w-]) eyJ[\w-]{8,}+ \. eyJ[\w-]{8,}+ \. [\w-]*             # JSON web token
      | (?:sk|rk)[-_] (?=[\w-]{0,80}[A-Za-z0-9]{16}) [\w-]{20,}         # OpenAI, Anthropic, DeepSeek, Stripe
      | SG\. [\w-]{16,}+ \. [\w-]{16,}                                  # SendGrid
      | (?:bot)? \d{8,10}:AA [\w-]{30,}                                 # Telegram
      | (?: gh[pousr]_ | github_pat_ | gl(?:pat|rt|dt)- | xox[a-z]- | xapp- | npm_ | pypi- | hf_ | gsk_ | xai-
          | whsec_ | do[opr]_v1_ | shp(?:at|ss|ca)_ | AIza | ya29\. | GOCSPX- | lin_api_ | ntn_ | sbp_ | dckr_pat_
          | tskey- | hv[sb]\. | dapi | AGE-SECRET-KEY- | sq0atp- | pplx- | r8_ | glsa_ | ATATT | sntry[su]_
        ) (?=[\w-]{0,80}(?:\d|[a-z][A-Z])) [\w-]{20,}                   # unlike npm_config_update_notifier
    )
    """,
    re.A | re.X,
)
_SPACE_OR_X = re.sub(rb"[^x]", b" ", re.sub(rb"[\w.:-]", b"x", bytes(range(256))))
_LONG_WORD = re.compile(b"x" * 20 + b"x*")


def by_place(text: str, lowered: str) -> Iterator[Span]:
    for pattern in _PLACES:
        for found in starting_with_literal(pattern, lowered):
            start, end = found.span(found.lastindex or 0)
            if look(text[start:end]) is not Look.REFERENCE:
                yield start, end
    for option in _OPTION.finditer(text):
        start, end = option.span(option.lastindex or 0)
        command = re.split(r"[\n|;]|&&", text[max(0, option.start() - 300) : option.end(1)].replace("\\\n", " "))[-1]
        takes_a_password = re.search(_COMMANDS["-" + (option[2] or option[3])], command)
        if takes_a_password and look(text[start:end]) is not Look.REFERENCE:
            yield start, end
    for name in ("phrase", "mnemonic", "seed"):
        for found in starting_with_literal(name + _RECOVERY_WORDS, lowered):
            if sum(map(words.is_plain, found[1].split())) <= 2 and " the " not in found[1]:
                yield found.span(1)


def by_shape(text: str) -> Iterator[Span]:
    """Find keys by their prefixes. The patterns are slow, so they are only tried on words that are long enough."""
    for word in _LONG_WORD.finditer(text.encode("ascii", "replace").translate(_SPACE_OR_X)):
        yield from (found.span() for found in _PREFIXED.finditer(text, *word.span()))
