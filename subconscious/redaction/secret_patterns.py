"""Secrets that are known by their shape, or by their place in a URL, header or command line.

The scanner's provider rules miss these. Every repeat that can fail is bounded, so no input takes quadratic time.
"""

import re
from collections.abc import Iterator

from subconscious.redaction import secret_looks
from subconscious.redaction.cleaning import Span as Span

_QUOTED = r"""(?:'([^'\n]{3,200})'|"([^"\n]{3,200})")"""
_ARGUMENT = rf"""(?:{_QUOTED}|([^\s"'`-][^\s"'`]{{2,200}}))"""
_PAIR = (
    r"(?::| are| is| with| as):? `?[\w.@-]{2,64}`?(?::| ?/ ?)`?((?=[^\s/]{0,40}\d)[a-z][^\s/`,.]{5,100}+)(?![/\w]|\.\w)"
)
_OPTIONS = r"(?:[^\n|;&]{0,300}? )?"

# Matched against lower-case text; the one group that matched is the secret. Each starts with a literal, which lets
# `re` skip through text many times faster than one alternation would.
_PLACES = tuple(
    re.compile(pattern)
    for pattern in (
        r"://[^\s:/]{0,100}:(?!\d{1,5}[/?#\"',])([^\s\"]{1,200})@[\w\[]",  # postgres://user:SECRET@host
        r"://([\w-]{20,200})(?::x-oauth-basic)?@",  # https://SECRET@github.com
        r":(?<=\w:)([^\s:/\"]{3,200})@(?:tcp|unix)\(",  # user:SECRET@tcp(host)
        r":5432:[\w*-]{1,64}:[\w-]{1,64}:(\S{3,200})",  # a line of .pgpass
        r"hooks\.slack\.com/\w{1,20}/([\w/]{20,})",
        r"/api/webhooks/(\d{1,30}/[\w-]{30,})",
        r"bearer {1,9}((?![a-z-]{1,40}\b(?![_.~+/=]\w))[\w.~+/=-]{8,}|[\w.~+/=-]{24,})",
        r"""authorization["'\]]{0,2} ?[:=,] {0,9}["']?(?:basic|token|bot|apikey|digest) {1,9}([\w.~+/=:-]{8,})""",
        r"""authorization["']?: ?["']?(?=[a-z]{0,40}\d)([\w.~+/=-]{16,})""",
        r"""cookie["']?: {0,9}["']?([\w.-]{1,80}=[^\n"']{8,})""",
        r"identified (?:with \w{1,40} )?by " + _QUOTED,
        r"""auth(?:=| ?= ?\w{0,20}auth)\(["'][^"'\n]{1,100}["'], ?["']([^"'\n]{3,200})["']""",  # auth=("a", "SECRET")
        rf"mysql\w{{0,9}} {_OPTIONS}-p{_ARGUMENT}",
        rf"mariadb {_OPTIONS}-p{_ARGUMENT}",
        rf"mongo(?:sh|dump|restore)? {_OPTIONS}-p {_ARGUMENT}",
        rf"sqlcmd {_OPTIONS}-p ?{_ARGUMENT}",
        rf"zip (?:[^\n|;&]{{0,100}}? )?-p (?!\S{{1,200}}\.\w{{2,3}}\s){_ARGUMENT}",  # Not `unzip -p FILE`.
        r"app_?id=([0-9a-f]{32})\b",
        rf"sshpass -p ?{_ARGUMENT}",
        rf"redis-cli {_OPTIONS}-a {_ARGUMENT}",
        rf"login {_OPTIONS}-p {_ARGUMENT}",
        rf"""curl {_OPTIONS}(?:-u|--user)[ =]?["']?[^\s:]{{0,100}}:([^\s"']{{3,200}})""",
        rf"ldap\w{{3,6}} {_OPTIONS}-w {_ARGUMENT}",
        r"""smbclient (?:[^\n]{0,300}? )?-u ?["']?[\w.\\/-]{1,64}%([^\s"']{3,200})""",
        rf"login{_PAIR}",  # login with admin / SECRET
        rf"log in{_PAIR}",
        rf"cred(?:ential)?s{_PAIR}",
        r"pin(?<![a-z]pin)(?: code)?(?: is |: ?| ?= ?)(\d{4,8})\b(?![.-]\d)",
        rf"htpasswd -\w{{0,4}}b\w{{0,4}} \S{{1,200}} \S{{1,64}} {_ARGUMENT}",
        rf"echo (?:-n )?{_ARGUMENT} ?\| ?(?:sudo -s|[^\n|]{{0,200}}?(?:chpasswd|--password-stdin|--with-token))",
    )
)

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
# Not the part of a path, an id such as evt_..., a checksum such as sha512-... or Qm..., or a longer run of base64.
_LONE = re.compile(
    r"(?<![\w/+:.-])(?!Qm\w{44}\b|AAAA)(?:[A-Za-z0-9]{32,64}|(?=\w)[A-Za-z0-9/+]{40})(?![\w/+=-]|\.\w)", re.A
)
_SPACE_OR_X = b" " * 33 + b"x" * 223
_LONG_WORD = re.compile(b"x" * 20 + b"x*")


def by_place(text: str, lowered: str) -> Iterator[Span]:
    for pattern in _PLACES:
        for found in pattern.finditer(lowered):
            start, end = found.span(found.lastindex or 0)
            if not secret_looks.is_placeholder(text[start:end]):
                yield start, end


def by_shape(text: str) -> Iterator[Span]:
    """These patterns are slow, so they are only tried on the few words that are long enough."""
    for word in _LONG_WORD.finditer(text.encode("ascii", "replace").translate(_SPACE_OR_X)):
        yield from (found.span() for found in _PREFIXED.finditer(text, *word.span()))
        yield from (found.span() for found in _LONE.finditer(text, *word.span()) if secret_looks.is_random(found[0]))
