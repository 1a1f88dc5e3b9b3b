"""Secrets that the text itself names: `DB_PASSWORD=...`, `--token ...`, "the password is ...".

A name promises a secret only if it ends in the telling word: `PASSWORD_ITERATIONS` is a number. Anything may be a
password, but a key must look made by a machine. The more surely a value is a literal, the less odd it needs to look.
"""

import re
from collections.abc import Iterator

from subconscious.redaction import words
from subconscious.redaction.cleaning import Span
from subconscious.redaction.patterns import lazy, starting_with_literal
from subconscious.redaction.secret_shapes import CODE, Look, look

# Some endings leave a name's meaning alone: SECRET_KEY_BASE, DB_PASSWORD_PROD.
_NAME = r"({})(?:[s는은]|\d(?==))?(?:[_-](?:\d|base|data|value|prod|staging|dev|test|old|new))?(?![a-z0-9_])"
_WORDS = (*words.PASSWORD, "pass", *words.KEY)
_NAMES = {word: _NAME.format(word) for word in _WORDS}
_OWNER_OF_A_PASS = lazy(
    r"(?:db|user|admin|root|smtp|mail|ftp|ssh|sql|pg|redis|mq|default|become|store|key|require|auth|login|bind)[_.-]?$"
    r"""|[;"'$?&]$|--$|\buser(?:name)?\b.*\W$"""
)
_VALUE = r"""(?:\\?(?P<quote>["'`“「])(?P<quoted>(?!(?P=quote))[^\n]{1,500}?)\\?(?:(?<!')(?P=quote)(?!'\w)|[”」])
               | ["'`]? (?:\*\*)? (?P<bare>[^\s"'`\x01]{1,200}) )"""
_LINKED = lazy(
    rf"""(?: \\?["'`*\]]{{0,3}} (?::\ ?&?(?:str|string)\ ?(?==))?           # the end of the name, and its type
      (?P<sign> [ \t]{{0,20}} (?:=>|:=|[:=：](?![=:])|(?<!\s)>(?!=)) (?:\*\*)? (?:\ [|>]-?\n)?
        | (?<=["']) , (?=\ ?["']) | \( (?=["'])                         # define("PASSWORD", "..."), setPassword("...")
        | ,? \s{{1,40}} "?value"?\ ? [:=] ) [ \t]{{0,20}}                   # name: DB_PASSWORD, value: ...
    | (?P<verb> 's\ | (?:\ (?:for|of|on|to|in|für|del?|d[oaiu]|voor|от|для) (?:\ [\w.@/'-]{{1,40}}){{1,5}}?)?
          (?: \ {words.IS} (?:\ (?:now|still|just|currently|set\ to|changed\ to))? :?\s | \ ?:\ | \ =\ | \ to\ )
        | \ ?[是为為は][:：]?\ ? | \ {{1,9}} )                              # --password ..., and .netrc
    ) {_VALUE}""",
    re.X,
)
_SPEAKS_OF_ONE = lazy(r"(?:\b|_|(?=[A-Z]))(?i:pass(?:word|wd|wort)?|pwd|secret|cred\w*|tls|token|key)(?![a-z])")
_DOTTED_WORDS = lazy(r"(?!(?:self|this|var|env|config|settings|process|req|user|data)\.|.*password$)[a-z\d.]+")
_VARIABLE = lazy(r"[A-Za-z_]+\d?")
_END_OF_CLAUSE = lazy(r"[ \t]*(?:$|[\n.,;!)}，。#]|(?:and|but|if|on|for|now|so|or|btw|lol|und|y|et|e)\b)")
_MORE_WORDS = lazy(r"(?: [a-z]{2,15}){2,23}(?=[.,]?(?:\n|$|\. |, ))")
_REST_OF_WORD = lazy(r"""[^\s"'`\x01]*""")


def by_name(text: str, lowered: str) -> Iterator[Span]:
    for word, pattern in _NAMES.items():
        done = 0
        for name in starting_with_literal(pattern, lowered):
            found = name.start() >= done and _LINKED.match(lowered, name.end())
            if found and found["bare"] not in words.FUNCTION_WORDS:
                named = _Named(name, found, text, is_password=word not in words.KEY)
                if end := named.end_of_secret():
                    yield named.start, (done := end)


class _Named:
    def __init__(self, name: re.Match[str], found: re.Match[str], text: str, is_password: bool) -> None:
        self.word, self.is_password, self.lowered = name[1], is_password, name.string
        self.before = name.string[max(0, name.start() - 24) : name.start()]
        self.sign, self.verb = (found["sign"] or "").strip(), (found["verb"] or "").strip()
        self.start, end = found.span("quoted" if found["quoted"] else "bare")
        self.value = text[self.start : end] if found["quoted"] else self._trimmed(text[self.start : end])
        self.end = self.start + len(self.value)
        self.env_style = text[name.start() : name.end()].isupper() and self.sign in ("=", ":")
        self.literal = bool(found["quoted"]) or (self.env_style and self.start == name.end() + 1)

    def end_of_secret(self) -> int | None:
        if len(self.value) < 3 or look(self.value) is Look.REFERENCE or self._stands_for_one():
            return None
        more = _MORE_WORDS.match(self.lowered, self.end)
        if more and self._is_phrase(more[0].split()):
            return more.end()
        needed = self._needed_of_a_password() if self.is_password else self._needed_of_a_key()
        if len(self.value) < 4 or needed is None or look(self.value) < needed:
            return None
        rest = _REST_OF_WORD.match(self.lowered, self.end) if len(self.value) >= 190 else None
        return rest.end() if rest else self.end

    def _trimmed(self, value: str) -> str:
        """Cut off the markup, the rest of a query or connection string, or the punctuation that follows a value."""
        stops = ("<" if self.sign == ">" else "") + ("&" if self.before.endswith(("?", "&")) else "")
        prose = "[，、。]" if self.sign == "=" else r"[^\0-\u2fff]"  # Chinese, Japanese or Korean needs no space.
        value = re.split(rf"[{stops}\n]|{prose}|[;,](?=[\w ]+=)", value)[0]
        return value.rstrip(".,;:?)}").removesuffix("**")

    def _stands_for_one(self) -> bool:
        """Tell code, a label, or the name of a secret kept elsewhere: db_password, "Enter password", "db-creds"."""
        if not self.literal and CODE.match(self.value):
            return not (self.sign == ":" and _DOTTED_WORDS.fullmatch(self.value))
        if self.env_style or look(self.value) >= Look.ODD or not _SPEAKS_OF_ONE.search(self.value):
            return False
        is_variable = not self.literal and bool(_VARIABLE.fullmatch(self.value))
        return is_variable or " " in self.value or not self.is_password

    def _is_phrase(self, more: list[str]) -> bool:
        """Tell a passphrase: several words in a row that make no sentence."""
        if not (self.sign or self.verb) or not self.value.isalpha() or sum(map(words.is_plain, more)) > 1:
            return False
        is_list = len(more) >= 3 and words.FUNCTION_WORDS.isdisjoint(more) and self.word == "password"
        return is_list or (self.word == "passphrase" and not words.is_plain(self.value))

    def _needed_of_a_password(self) -> Look:
        is_env_name = self.env_style and self.before.endswith("_")
        if self.word == "pass" and not (is_env_name or _OWNER_OF_A_PASS.search(self.before)):  # Tests pass, too.
            return Look.NUMBERED if self.sign == "=" and not re.search(r"\w$", self.before) else Look.ODD
        if self.sign in (",", "(") or (" " in self.value and not self.sign + self.verb):  # Field names, or a prompt.
            return Look.RANDOM if " " in self.value else Look.NUMBERED
        if self.literal:
            return Look.TERM if self.sign else Look.WORD
        if self.env_style or self.sign in ("=", ">"):
            return Look.NUMBERED if "_" in self.value and _VARIABLE.fullmatch(self.value) else Look.WORD
        stands_out = _END_OF_CLAUSE.match(self.lowered, self.end) or re.search(r"\d\d|-.*-", self.value)
        if self.sign or self.verb not in ("", "to"):
            return Look.WORD if stands_out else Look.NUMBERED
        if re.search(r"(?:-|require|-store)$", self.before) and self.value[0] != "-":  # An option.
            return Look.WORD
        # Not "password reset", or "write the password to disk".
        is_given = re.search(r"\b(?:re)?set|chang|updat" if self.verb else r"user(?:name)?:? \S+ $", self.before)
        if not stands_out:
            return Look.ODD
        return Look.WORD if is_given or self.value.isdigit() else Look.NUMBERED

    def _needed_of_a_key(self) -> Look | None:
        kind = re.search(rf"{words.SECRET_KIND}[ _.-]?$|[?&]$", self.before)
        if re.search(rf"{words.PUBLIC_KIND}[ _-]?$", self.before):
            return None
        if self.word in ("key", "sig", "signature") and not kind:
            return Look.ODD if self.env_style and self.word == "key" else None
        name, is_assigned = (kind[0] if kind else "") + self.word, self.sign not in (",", "(", "")
        is_literal = is_assigned and (self.literal or self.env_style) and len(self.value) >= 6
        if "secret" in name and is_assigned and (is_literal or kind or re.fullmatch(r"[a-z]{10,}", self.value)):
            return Look.WORD
        if " " in self.value or len(self.value) < 8:
            return None
        if is_literal and kind and ("api" in name or "token" in name):
            return Look.WORD
        is_told = self.verb and self.value.islower() and (len(self.value) >= 12 or self.word == "clave")
        return Look.NUMBERED if is_assigned or is_told else Look.ODD
