"""Secrets that nothing names outright. Each word that could be one is judged by the sentence that leads up to it.

The less the word looks like a secret, the more the sentence must say. A label such as "commit" or "id" clears it.
"""

import re
from collections.abc import Iterator

from subconscious.redaction import words
from subconscious.redaction.cleaning import Span
from subconscious.redaction.patterns import lazy
from subconscious.redaction.secret_shapes import CODE, HASH, Look, look

_PASSWORD = rf"(?:{'|'.join(words.PASSWORD)})(?![a-z]{{2}})"
_KEY = rf"(?:{'|'.join(word for word in words.KEY if word != 'auth')}|cookie|(?<![a-z])pat)s?(?![a-z])"
_ACCOUNT = (
    rf"\0.*{_PASSWORD}|log ?in|sign ?in|cred(?:ential|s)|auth\b|wi-?fi|secure|(?<!mkdir)\s-[pakc] ?['\"]?\0|\w / \0"
    r"|(?:user\w*|admin|root|account|@\w+\.\w+)\W{1,4}[\w.@-]+\W{1,4}\0|(?:admin|root|\.\w+|\s-[au] \w+)[:/ ]+\0"
)
_PAIR = (
    r"(?:log ?in|sign ?in|account|cred(?:ential)?s|wi-?fi)\b.{0,30}[\w`]{2}(?: / |:)`?$|^(?!.*mysql).*\s-u ?\w.* -p $"
    r"|(?:login|connect(?:ion)?|auth[\w.]*|credentials?)\([^()]*, ?['\"]$"
)
_AFTER_A_USER = (":", "/ ", "`", "-p ", "'", '"')
_LINK = lazy(rf"(?:\s{words.IS}(?: now)?|'s|\bto|[:：是为は])[\s`'\"*「]*$")
_NAMED_AFTER = lazy(r"""[`'"]? (?:as|for|is) (?:the |my |your |its )?(?:\w+ )?(?:password|api key|token)\b""")
_LONE_KEY = r"[A-Za-z0-9]{32,64}|\w[A-Za-z0-9/+]{39}"
_CALLED_SOMETHING = r"\bthe [\w ]+(?<! one)(?<! value)(?<! code) is `?$"
_LABEL = (
    rf"(?i)(?:{words.LABEL}|{words.PUBLIC_KIND}[ _-]?(?:key|token))(?: (?:of|for) [\w ]{{1,30}})?(?: {words.IS})?"
    r"[^\w\n]{1,6}$|\b(?:in|at|by|since|(?:hash|sign|crypt)ed with) `?$|https?:$"
)
_ID_OR_PATH = lazy(
    r"(?:evt|pi|cus|ch|sub|in|price|prod|req|msg|toolu|call)_|0x\w{40}$|Qm\w{44}$|AAAA|sha\d+-|.*\.[a-z]{1,4}$"
    r"|//|(?=.*/)(?:.{0,19}$|(?:.*/)?[a-z._-]{3,}/)"
)
_EARLIER_SENTENCES = lazy(r".*(?:[.!?]\s|[^:`|\n]\n|\x01|。)|", re.S)
_ASKED_FOR = rf"{_PASSWORD}|\b(?:pin|token|secret|credentials?|(?:2fa|otp) code|{words.SECRET_KIND} key)\b"
_REQUEST = r"[?？]|:$|\b(?:need|send|paste|give|provide|enter|share|tell|type|bitte|favor)|请|ください"
_OTHER_QUESTION = r"\b(?:which|where|how|should|shall|want)\b(?! (?:\w+ )?(?:password|token))[^.]*$"
# Words that hold a digit or a symbol are found in a copy with one byte for each class, which is many times faster.
_CLASSES = re.sub(rb"[^0a]", b" ", re.sub(rb"[A-Za-z@*+_~./-]", b"a", re.sub(rb"[\d!#$%&^]", b"0", bytes(range(256)))))


def by_sentence(text: str, lowered: str) -> Iterator[Span]:
    classes = text.encode("ascii", "replace").translate(_CLASSES)
    for tail in re.finditer(rb"0[0a]*+(?<=[0a]{7})", classes):
        start = classes.rfind(b" ", 0, tail.start()) + 1
        start += 2 if text.startswith(("-p", "**"), start) else 0
        value = text[start : tail.end()].rstrip(".").removesuffix("**")
        if not value.strip("0123456789.-/%$#") or _ID_OR_PATH.match(value) or (seen := look(value)) < Look.NUMBERED:
            continue
        end = start + len(value)
        lead = _EARLIER_SENTENCES.sub("", text[max(0, start - 120) : start], 1)
        is_suspect = _is_suspect(value, seen, lead.lower(), lowered[end : end + 40].partition("\n")[0])
        if is_suspect and not (CODE.match(value[:200]) or re.search(_LABEL, lead[-60:])):
            yield start, end


def _is_suspect(value: str, seen: Look, lead: str, rest: str) -> bool:
    if _NAMED_AFTER.match(rest) or (lead.endswith(_AFTER_A_USER) and re.search(_PAIR, lead)):
        return True
    if seen is Look.NUMBERED:
        is_typical = re.fullmatch(r"[A-Z]?[a-z]{3,}\d\d+", value) and (value[-3].isdigit() or lead.endswith("="))
        return bool(is_typical or _LINK.search(lead[-16:])) and _is_about(_PASSWORD, lead)
    if seen is Look.ODD:
        has_every_kind = all(re.search(kind, value) for kind in (r"[A-Z]", r"[a-z]", r"\d"))
        return bool(re.search(_PASSWORD, lead) or (has_every_kind and re.search(_ACCOUNT, f"{lead}\0{rest}")))
    if HASH.fullmatch(value):
        return _is_about(f"{_PASSWORD}|{_KEY}", lead)
    is_mixed = min(sum(map(str.isupper, value)), sum(map(str.islower, value))) * 4 >= len(value)
    is_lone_key = is_mixed and re.fullmatch(_LONE_KEY, value) and not re.search(_CALLED_SOMETHING, lead)
    return bool(is_lone_key or re.search(rf"{_PASSWORD}|{_KEY}|\s-[pk] $", lead))


def _is_about(name: str, lead: str) -> bool:
    """Tell whether a sentence is about a secret. "The password hasher is" is about a hasher."""
    return any(
        word not in ("password", "token", "secret", "key") or not after or after in words.FUNCTION_WORDS - {"and"}
        for word, after in re.findall(rf"({name})(?= ([a-z]+)|)", lead)
    )


def asks_for_one(reply: str) -> bool:
    """Tell whether the agent's last words ask for a secret, unlike "which database should hold the passwords?"."""
    asking = [part for part in reply[-400:].lower().split("\n\n")[-2:] if re.search(_REQUEST, part)]
    return any(re.search(_ASKED_FOR, part) and not re.search(_OTHER_QUESTION, part) for part in asking)


def in_answer(answer: str, question: str) -> Iterator[Span]:
    """Find secrets in a message of a few words, which has no sentence to go by, only the question before it."""
    is_short = len(answer) <= 200 and answer.count(" ") < 8
    said = list(re.finditer(r"""[^\s`'"]*[^\s`'".,]""", answer)) if is_short else []
    asked = is_short and asks_for_one(question)
    for word in said if asked or len(said) == 1 else ():
        seen = Look.REFERENCE if CODE.match(word[0]) or word[0].startswith(("/", "@")) else look(word[0])
        is_whole_answer = len(said) == 1 and len(word[0]) >= 4 and word[0].lower() not in words.REPLIES
        if seen is Look.ODD or (asked and seen >= (Look.WORD if is_whole_answer else Look.NUMBERED)):
            yield word.span()
