"""Secrets that the text itself names: `DB_PASSWORD=...`, `--token ...`, "the password is ...".

Find each name, read the value that is linked to it, and judge the value by what the name promises: anything may be
a password, but a key or token must look made by a machine. With no such link, judge the words nearby more strictly.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from subconscious.redaction import secret_looks as looks
from subconscious.redaction.secret_patterns import Span

# Each starts with a literal, for speed.
_PASSWORD_NAMES = (
    "pass(?:word|wd|wort|phrase|code|e)?", "pwd?", "psk", "kennwort", "senha", "wachtwoord", "contrase(?:ñ|n)a",
    "hasło", "şifre(?:si|m)?", "lösenord(?:et)?", "парол[ья]", "密[码碼]", "口令", "パスワード", "비밀번호[는은]?",
)  # fmt: skip
_TOKEN_NAMES = (
    "secrets?", "token", "key", "credentials?", "auth", "salt", "sig(?:nature)?", "clave", "chave", "clé",
    "schlüssel", "ключ", "токен", "密钥", "令牌", "キー", "トークン",
)  # fmt: skip
_NAME = r"(?P<word>{})(?![a-z])(?P<suffix>(?:\d(?==))?(?:[_-][a-z0-9]{{1,12}}){{0,3}})"
_NAMES = [(re.compile(_NAME.format(name)), name in _PASSWORD_NAMES) for name in _PASSWORD_NAMES + _TOKEN_NAMES]
_ABOUT_A_SECRET = re.compile(
    r"[_-](?:file|path|dir|name|env|url|uri|ids?|len|length|size|count|limit|type|ttl|field|header|prefix|timeout"
    r"|expir\w*|min|max|policy|arn|ref|hash|hasher|reset|endpoint|method|mode|enabled|required|rate|version|stdin"
    r"|algorithm|backend|provider|label|input|pattern|regex)\b"
)
_KIND_OF_KEY = re.compile(
    r"(?:api|access|private|secret|signing|encryption|auth|license|licence|master|account|app|client|session|service"
    r"|subscription|shared|deploy|admin|hmac|aes|jwt|write|consumer|role)[ _-]?$|[?&]$"
)
_KEY_THAT_IS_NO_SECRET = re.compile(
    r"(?:public|pub|host|cache|primary|foreign|sort|partition|idempotency|object|row|dedupe?|unique|gpg)[ _-]?$"
)

_VALUE = r"""(?: \\?(?P<quote>["'`“「]) (?P<quoted>(?!(?P=quote))[^\n]{1,500}?) \\?(?:(?P=quote)|[”」])
               | ["'`]? (?:\*\*)? (?P<bare>[^\s"'`\x01]{1,200}) )"""
_ASSIGNED = re.compile(
    r"""
    \\?["'`*\]]{0,3} (?::\ ?(?:str|string)\ ?(?==))?                    # the end of the name, and its type
    (?: [ \t]{0,20} (?P<sign>=>|:=|[:=：](?!=)|(?<!\s)>(?!=)) (?:\*\*)?
        (?:\ [|>]-?\n)?                                                 # a YAML block
      | (?<=["']) (?P<comma>,) (?=\ ?["'])                              # define("DB_PASSWORD", "...")
      | (?P<call>\() (?=["'])                                           # setPassword("...")
      | ,? \s{1,40} "?value"?\ ? (?P<pair>[:=])                         # name: DB_PASSWORD, value: ...
    ) [ \t]{0,20}"""
    + _VALUE,
    re.X,
)
_TOLD = re.compile(
    r"""
    (?P<verb> 's\ |
        (?:\ (?:for|of|on|to|in|für|de|do|da|del|di|du|voor|от|для) (?:\ [\w.@/'-]{1,40}){1,5}?)?
        (?: \ (?:is|was|to|ist|lautet|es|est|é|è|är|—|-) (?:\ (?:now|still|just|currently|set\ to|changed\ to))? :?\s
          | \ ?:\ | \ =\ )
      | \ ?[是为為は][:：]?\ ?
      | \ {1,9}                                                         # --password ..., and .netrc
    )"""
    + _VALUE,
    re.X,
)
_VARIABLE = re.compile(r"(?i:(?:^|_)(?:pass(?:word|wd)?|pwd|secret)(?:_|$))|[a-z](?:Pass|Pwd|Secret)")
_REST_OF_WORD = re.compile(r"""[^\s"'`\x01]*""")
_PHRASE = re.compile(r"(?: [a-z]{2,15}){2,23}(?=[.,]?(?:\n|$|\. ))")
_RECOVERY_WORDS = re.compile(r"(?:phrase|mnemonic)\b[^\n]{0,20}?((?:[a-z]{3,8} ){11,23}[a-z]{3,8})\b")
_NEARBY_WORD = re.compile(r"""[^\s"'`,;:()\[\]{}<>|\x01]{8,}""")
_SENTENCE_END = re.compile(r"[.!?]\s|[^:`\n]\n|\x01")
_NOT_SECRET = re.compile(r"commit|sha|hash|digest|checksum|fingerprint|uuid|revision|[\s_-]id\b|ssh-|fixed|added")
_MAY_BE_A_KEY = re.compile(r"(?!(?:evt|pi|cus|ch|sub|in|price|prod|req|msg|toolu|call)_)[\w+/=~-]+", re.A)  # Not an id.
_TOO_COMMON = ("pass", "pwd", "pw", "auth", "salt", "sig", "signature")
_NEARBY = 90


class _Named(NamedTuple):
    word: str
    before: str  # what leads up to the word, in lower case
    link: str  # a sign, a verb, or only spaces
    assigned: bool
    env_style: bool
    value: str
    quoted: bool
    ends_clause: bool


def by_name(text: str, lowered: str) -> Iterator[Span]:
    for pattern, is_password in _NAMES:
        done = 0
        for name in pattern.finditer(lowered) if pattern.pattern.isascii() or not text.isascii() else ():
            if name.start() < done or _ABOUT_A_SECRET.search(name["suffix"]):
                continue
            span = _linked(name, text, lowered, is_password)
            for found in [span] if span else _nearby(name, text, lowered, is_password):
                done = found[1]
                yield found
    if "phrase" in lowered or "mnemonic" in lowered:
        for words in _RECOVERY_WORDS.finditer(lowered):
            if sum(map(looks.is_plain_word, words[1].split())) <= 2 and " the " not in words[1]:
                yield words.span(1)


def _linked(name: re.Match[str], text: str, lowered: str, is_password: bool) -> Span | None:
    if not (found := _ASSIGNED.match(lowered, name.end()) or _TOLD.match(lowered, name.end())):
        return None
    before, assigned = _before(name), found.re is _ASSIGNED
    link = found["sign"] or found["pair"] or found["comma"] or found["call"] if assigned else found["verb"]
    start, end = found.span("quoted") if found["quoted"] else _bare_span(found, text, link, before)
    value = text[start:end]
    env_style = text[name.start() : name.end()].isupper() and link in "=:"
    may_be_code = not found["quoted"] and not (env_style and start == name.end() + 1)  # An env file holds no code.
    if len(value) < 4 or looks.is_placeholder(value) or (may_be_code and looks.is_code(value)):
        return None
    ends_clause = lowered[end : end + 2].strip(" \t.,") in ("", "\n") or lowered[end] == "\n"
    named = _Named(name["word"], before, link, assigned, env_style, value, bool(found["quoted"]), ends_clause)
    more = _PHRASE.match(lowered, end) if _may_be_a_phrase(named) else None
    if more and not any(map(looks.is_plain_word, more[0].split())):
        return start, more.end()
    if not (_is_password(named) if is_password else _is_token(named)):
        return None
    rest = _REST_OF_WORD.match(text, end) if end - start >= 190 and not named.quoted else None
    return start, rest.end() if rest else end


def _before(name: re.Match[str]) -> str:
    return name.string[max(0, name.start() - 24) : name.start()]


def _bare_span(found: re.Match[str], text: str, link: str, before: str) -> Span:
    """Without the markup, the rest of a query or connection string, or the punctuation that follows it."""
    start, end = found.span("bare")
    stops = "<" if link == ">" else "&" if before.endswith(("?", "&")) else ";" if before.endswith(";") else ""
    value = re.split(f"[，。、{stops}]|です|입니다", text[start:end])[0]
    return start, start + len(value.rstrip(".,;)}").removesuffix("**"))


def _may_be_a_phrase(named: _Named) -> bool:
    if named.quoted or named.link.isspace() or not named.value.isalpha():
        return False
    return named.word == "passphrase" or (
        named.word == "password" and named.assigned and not looks.is_plain_word(named.value)
    )


def _is_password(named: _Named) -> bool:
    value, odd = named.value, looks.is_unlike_a_word(named.value)
    if named.word in ("pass", "passe", "pw", "pwd") and not _is_part_of_a_name(named):
        # Not "tests pass: 12", or a variable that holds the working directory.
        return looks.is_like_a_password(value) or (named.link == "=" and odd and not named.before[-1:].isalpha())
    if named.link in (",", "("):  # Mostly a list of field names, or a prompt for the password.
        return odd and " " not in value
    if named.link.isspace():
        is_option = named.before.endswith(("--", "require", "-store", "-key")) and not looks.is_plain_word(value)
        return (named.quoted and " " not in value) or (odd and len(value) >= 6) or (is_option and value[0] != "-")
    if named.quoted or named.env_style or odd or value.isdigit():
        return not (named.quoted and re.search(r"(?i)\bpassword\b.* |.* password\b", value))  # A label or message.
    if value.isidentifier() and _VARIABLE.search(value):  # password=db_password
        return False
    if named.link in ("=", ">"):
        return True
    if named.link.endswith(" to ") and not re.search(r"set|chang|updat", named.before + named.link):
        return False  # "write the password to disk"
    ordinary = not value.isascii() or "=" in named.link or looks.is_plain_word(value) or looks.is_technical(value)
    return not ordinary and (named.ends_clause or value.count("-") >= 2 or looks.is_jumbled(value))


def _is_part_of_a_name(named: _Named) -> bool:
    return named.before.endswith(("_", "-", ";", '"', "mot de ", "pg", "db", "require", "-store", "-key", "ssh"))


def _is_token(named: _Named) -> bool:
    value, word = named.value, named.word
    if " " in value or "://" in value or not value.isascii() or looks.is_technical(value):
        return False
    if word == "key" and not _is_secret_kind_of_key(named):
        return False
    if word.startswith("sig") and not (named.link == "=" and named.before.endswith(("?", "&", "amz-"))):
        return False
    if word == "secret" and looks.is_like_a_password(value):
        return True
    if named.assigned and named.link not in ",(":
        if word.startswith("secret") and (named.env_style or named.quoted):
            return len(value) >= 6 and not looks.is_plain_word(value)
        if word.startswith("secret") and named.before.endswith("_") and not looks.is_plain_word(value):
            return len(value) >= 8 and "secret" not in value.lower()
        if named.env_style and (word == "token" or (word == "key" and _KIND_OF_KEY.search(named.before))):
            return len(value) >= 8 and not value.isdigit()
        if len(value) >= 8 and looks.has_letters_and_digits(value):
            return True
    return len(value) >= 16 and (looks.has_letters_and_digits(value) or looks.is_jumbled(value))


def _is_secret_kind_of_key(named: _Named) -> bool:
    in_env_name = named.env_style and named.before.endswith("_") and not _KEY_THAT_IS_NO_SECRET.search(named.before)
    return in_env_name or bool(_KIND_OF_KEY.search(named.before))


def _nearby(name: re.Match[str], text: str, lowered: str, is_password: bool) -> Iterator[Span]:
    """In the same sentence, or on the line that it leads on to: "use ... as the password", "here is the key:"."""
    start, end, before = name.start(), name.end(), _before(name)
    if name["word"] in _TOO_COMMON or _KEY_THAT_IS_NO_SECRET.search(before):
        return
    if is_password:
        start = max(0, start - _NEARBY)
        start = max([start, *(stop.end() for stop in _SENTENCE_END.finditer(lowered, start, name.start()))])
    stop = _SENTENCE_END.search(lowered, end - 1, end + _NEARBY)
    limit = stop.start() + 1 if stop else end + _NEARBY
    for word in _NEARBY_WORD.finditer(text, start, limit + 500):
        if word.start() >= limit:
            return
        value = word[0].rstrip(".?")
        if _NOT_SECRET.search(lowered, min(end, word.start()), word.start()) or name.start() in range(*word.span()):
            continue
        made = len(value) >= 20 and looks.is_jumbled(value) and _MAY_BE_A_KEY.fullmatch(value)
        if made or (is_password and looks.is_like_a_password(value)):
            yield word.start(), word.start() + len(value)


def asks_for_one(reply: str) -> bool:
    return "password" in reply[-300:].lower()


def in_answer(answer: str, asked: bool) -> list[Span]:
    return [(0, len(answer))] if asked and looks.is_like_a_password(answer) else []
