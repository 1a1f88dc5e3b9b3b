"""Secrets that are known by their shape, or by their place in a URL, header or command line.

The scanner's provider rules miss these. Every repeat that can fail is bounded, so no input takes quadratic time.
"""

import re
from collections.abc import Iterator

from subconscious.redaction.cleaning import Span
from subconscious.redaction.secret_looks import Look, look
from subconscious.redaction.words import is_plain

_QUOTED = r"""(?:'([^'\n]{3,200})'|"([^"\n]{3,200})")"""
_ARGUMENT = rf"""(?:{_QUOTED}|([^\s"'`-][^\s"'`]{{2,200}}))"""
_CODES = (
    r"s?(?: code)?(?: (?:for|of|to)(?: \w{1,20}){1,4}?)?(?: is| are|:| ?=)\s{0,4}"
    r"(?!\d{4}-\d\d-)((?:(?=[a-z-]{0,9}\d)[a-z\d-]{4,20}+\b(?!\.\d)(?:,?\s(?=[a-z-]{0,9}\d))?){1,40})"
)

# Matched against lower-case text; the one group that matched is the secret. Each starts with a literal, which lets
# `re` skip through text many times faster than one alternation would.
_PLACES = list(map(re.compile, (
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
)))  # fmt: skip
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
_OPTION = re.compile(rf"""-(?<= -)(?=(-?([auU])(?:ser)?[ =]?["']?[^\s:%]{{0,100}}[:%]|([pPawkN]) ?){_ARGUMENT})""")
_RECOVERY_WORDS = r"\b[^\n]{0,20}?((?:[a-z]{3,8} ){11,23}[a-z]{3,8})\b"

_PREFIXED = re.compile(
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
        for found in pattern.finditer(lowered):
            start, end = found.span(found.lastindex or 0)
            if look(text[start:end]) is not Look.REFERENCE:
                yield start, end
    for option in _OPTION.finditer(text):
        start, end = option.span(option.lastindex or 0)
        command = re.split(r"[\n|;]|&&", text[max(0, option.start() - 300) : option.end(1)].replace("\\\n", " "))[-1]
        if (
            re.search(_COMMANDS["-" + (option[2] or option[3])], command)
            and look(text[start:end]) is not Look.REFERENCE
        ):
            yield start, end
    for name in filter(lowered.__contains__, ("phrase", "mnemonic", "seed")):
        for found in re.finditer(name + _RECOVERY_WORDS, lowered):
            if sum(map(is_plain, found[1].split())) <= 2 and " the " not in found[1]:
                yield found.span(1)


def by_shape(text: str) -> Iterator[Span]:
    """Find keys by their prefixes. The patterns are slow, so they are only tried on words that are long enough."""
    for word in _LONG_WORD.finditer(text.encode("ascii", "replace").translate(_SPACE_OR_X)):
        yield from (found.span() for found in _PREFIXED.finditer(text, *word.span()))
