"""Secrets that are known by their setting or prefix, which the scanner's provider rules miss."""

import re
from collections.abc import Iterator

# Each pattern starts with a literal, which lets `re` skip through text many times faster than an alternation.
_PASSWORDS = ("pass", "pwd", "kennwort", "contraseña", "senha", "wachtwoord", "парол", "密码", "パスワード", "비밀번호")
_TOKENS = ("secret", "token", "key", "credential", "auth", "salt", "sig")
_NAME = re.compile(
    r"(?:pass(?:word|wd|wort|phrase|code|e)?|pwd|kennwort|contraseña|senha|wachtwoord|парол[ья]|密码|パスワード|비밀번호[는은]?"
    r"|secrets?|token|key|credentials?|auth|salt|sig(?:nature)?)(?![a-z])(?P<suffix>(?:[_-][a-z0-9]{1,12}){0,3})"
)
_VALUE = r"""(?:\\?(?P<quote>["'`])(?P<quoted>[^\n\x01]{1,500}?)\\?(?P=quote)|["'`]?(?P<bare>[^\s"'`\x01]{1,2000}))"""
_ASSIGNED = re.compile(r"""\\?["'`*\]]{0,3}(?:: ?(?:str|string) ?(?==))?(?P<sign>[ \t]{0,20}(?:=>|:=|[:=：>])(?!=)"""
                       r"""(?:\*\*)?[ \t]{0,20})""" + _VALUE)  # fmt: skip
_TOLD = re.compile(
    r"(?P<verb>(?: (?:for|of|on|to|für|de|do|del|от|для)(?: [\w.@/'-]{1,40}){1,5}?)?"
    r"(?: (?:is|was|to|ist|lautet|es|est|é|—|-)(?: (?:now|still|just|currently|set to|changed to))?:? |: )"
    r"| ?[是为は] ?| )" + _VALUE
)
_KEY_OF = re.compile(
    r"(?:api|access|private|secret|signing|encryption|auth|license|licence|master|account|app|client|session|service"
    r"|subscription|shared|deploy|admin|hmac|aes|jwt|write|consumer|role)[ _-]?$"
)
_NOT_A_VALUE_OF = re.compile(
    r"[_-](?:file|path|dir|name|env|url|uri|ids?|len|length|size|count|limit|type|ttl|field|header|prefix|timeout"
    r"|expir\w*|min|max|policy|arn|ref|hash|hasher|reset|endpoint|method|mode|enabled|required|rate|version)\b"
)
_PLACEHOLDER = re.compile(
    r"[$%]\(|\$\{|\$[A-Z_]+$|\$[a-z_]+$|\{\{|\{\w*\}|<[^>]*>?$|%s$|\[(?:redacted|private)|[*x.…•]+$|.*\.\.\.$|your[_-]"
    r"|(?i:true|false|none|null|nil|undefined|str|string|bytes|int|bool|any|required|optional|yes|no)\W*$|[~.]?/\w+/"
)
_CODE = re.compile(r"[A-Za-z_][\w.:]*[(\[<]|[A-Za-z_]+(?:(?:\.|::|->)[A-Za-z_]\w*)+\W*$|[A-Z]+(?:_[A-Z]+)+\W*$|[({\[&]")
_STATES = frozenset(
    """a an the not in on at no now still also always never only too it that this wrong right correct incorrect invalid
    valid empty blank null weak strong short long safe secure insecure optional mandatory secret private public visible
    hidden set unset sent kept gone lost fine ok okay good bad same different unknown known there here stale old new
    plaintext random unique reset written shown necessary present absent available sensitive out up""".split()  # noqa: SIM905
)
_IN_PLACE = tuple(
    re.compile(pattern)
    for pattern in (
        r"://[^\s:/@\x01]{0,100}:([^\s/\x01]{1,200})@[\w\[]",
        r"://([\w-]{24,200})@",
        r"bearer +([\w.~+/=-]{12,4000})",
        r"""authorization["']?[:=] *["']?(?:basic|token|bot|apikey|digest) +([\w.~+/=:-]{8,4000})""",
        r"cookie: *([\w.-]{1,80}=[^\n\"'\x01]{8,4000})",
        r"identified (?:with \w+ )?by '([^'\n\x01]{1,200})'",
        r"""mysql\w* (?:[^\n\x01]{0,200}? )?-p["']?([^\s"'\x01]{3,200})""",
        r"""sshpass -p ?["']?([^\s"'\x01]{3,200})""",
        r"""redis-cli (?:[^\n\x01]{0,200}? )?-a ["']?([^\s"'\x01]{3,200})""",
        r"""login (?:[^\n\x01]{0,200}? )?-p ["']?([^\s"'\x01]{3,200})""",
        r"""curl (?:[^\n\x01]{0,300}? )?(?:-u|--user) ?["']?[^\s:\x01]{0,100}:([^\s"'\x01]{3,200})""",
    )
)
_PREFIXED = re.compile(
    r"(?<![A-Za-z0-9])(?:(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*"
    r"|(?:sk|rk)[-_](?=[\w-]{0,80}[A-Za-z0-9]{16})[\w-]{20,}|SG\.[\w-]{16,}\.[\w-]{16,}|\d{8,10}:AA[\w-]{30,}"
    r"|(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|npm_|pypi-|hf_|gsk_|xai-|whsec_|dop_v1_|shp(?:at|ss|ca)_|AIza"
    r"|ya29\.|GOCSPX-|lin_api_|ntn_|sbp_|dckr_pat_|tskey-|hv[sb]\.|dapi|AGE-SECRET-KEY-|sq0atp-|pplx-|r8_)"
    r"(?=[\w-]{0,80}(?:\d|[a-z][A-Z]))[\w-]{20,})"
    r"|(?<=hooks\.slack\.com/services/)[\w/]{20,}|(?<=/api/webhooks/)\d+/[\w-]{30,}",
    re.A,
)
_NAMES = tuple(re.compile(word) for word in _PASSWORDS + _TOKENS)


def spans(text: str) -> Iterator[tuple[int, int]]:
    """Where a name, a URL or a command line says that a secret follows."""
    lowered = text.replace("İ", "I").lower()  # The one letter whose lower case is longer.
    for pattern in _IN_PLACE:
        for found in pattern.finditer(lowered):
            value = text[found.start(1) : found.end(1)]
            if not _PLACEHOLDER.match(value) and not (found[0].startswith("bearer") and _is_word(value)):
                yield found.span(1)
    for pattern in _NAMES:
        for word in pattern.finditer(lowered):
            if (name := _NAME.match(lowered, word.start())) and (span := _value_of(name, text, lowered)):
                yield span


def prefixed(text: str) -> set[str]:
    return set(_PREFIXED.findall("\n".join([word for word in text.split() if len(word) >= 20])))


def looks_random(value: str) -> bool:
    return any(c.isdigit() for c in value) and any(c.isalpha() for c in value)


def _is_word(value: str) -> bool:
    return re.fullmatch(r"[A-Za-z][a-z]*(?:[-_ ][a-z]+)*\.?", value) is not None


def _value_of(name: re.Match[str], text: str, lowered: str) -> tuple[int, int] | None:
    start, end = name.span()
    found = _ASSIGNED.match(lowered, end) or _TOLD.match(lowered, end)
    if not found or _NOT_A_VALUE_OF.search(name["suffix"]):
        return None
    word, before = name[0].removesuffix(name["suffix"]), lowered[max(0, start - 16) : start]
    sign = found["sign"] if found.re is _ASSIGNED else ""
    env_style = text[start:end].isupper() and sign.strip() in ("=", ":")
    if word in ("pass", "pwd", "passe"):  # Only as part of a name: not "tests pass: 12" or "PWD=/home".
        if not (before.endswith(("_", "-", ";", "mot de ", "pg", "db", "require", '"')) or sign == "="):
            return None
    if word == "key" and not (_KEY_OF.search(before) or (env_style and before.endswith("_"))):
        return None
    if word.startswith("sig") and not (sign == "=" and before.endswith(("?", "&", "amz-"))):
        return None
    first, last = found.span("quoted" if found["quoted"] else "bare")
    if not found["quoted"]:
        stops = "<" if sign == ">" else "&" if before.endswith(("?", "&")) else ";" if before.endswith(";") else "，。"
        last = first + len(re.split(f"[{stops}]", text[first:last])[0].rstrip(".,;)}"))
    value = text[first:last]
    if len(value) < 4 or _PLACEHOLDER.match(value) or (not found["quoted"] and _CODE.match(value)):
        return None
    last_word = (
        lowered[last : last + 2].strip(" \t") in ("", ".", ",")
        or lowered[last] == "\n"
        or (lowered[last : last + 2] == ".\n")
    )
    if word.startswith(_PASSWORDS):
        secret = _is_password(value, bool(found["quoted"]), sign, "" if sign else found["verb"], env_style, last_word)
    elif " " in value or "://" in value:
        secret = False
    elif sign and (env_style or word.startswith("secret")) and word not in ("key", "auth"):
        secret = len(value) >= 6 and (env_style or bool(found["quoted"]) or looks_random(value))
    else:
        secret = len(value) >= (8 if sign else 16) and (looks_random(value) or _is_jumbled(value)) and value.isascii()
    return (first, last) if secret else None


def _is_jumbled(value: str) -> bool:
    return len(value) >= 16 and len(re.findall(r"[a-z][A-Z]", value)) * 6 >= len(value)


def _is_password(value: str, quoted: bool, sign: str, verb: str, env_style: bool, last_word: bool) -> bool:
    unlike_a_word = looks_random(value) or re.search(r"\w[!@#$%^&*+]|[!@#$%^&*+]\w", value) is not None
    if verb == " ":
        return (quoted and " " not in value) or (unlike_a_word and len(value) >= 6)
    if quoted or env_style or unlike_a_word or value.isdigit():
        return not (quoted and re.search(r"(?i)\bpassword\b.* |.* password\b", value))
    if re.search(r"(?i)pass|pwd|secret", value) and value.isidentifier():
        return False  # password=db_password
    if sign in ("=", ">"):
        return True
    plain_english = value.lower() in _STATES or value.endswith(("ed", "ing", "ly", "ble"))
    return value.isascii() and "=" not in sign and not plain_english and (last_word or value.count("-") >= 2)
