"""Text as the words that a quote is compared by, in any script, each with its place and how far it may vary."""

import enum
import functools
import re
import unicodedata
from typing import NamedTuple

from rapidfuzz.distance import OSA


class Kind(enum.Enum):
    PLAIN = enum.auto()  # a quote may leave it out or respell it, but never add it
    SMALL = enum.auto()  # a quote may also add it
    MARKUP = enum.auto()  # a link's target or a list's number, which is no part of the sentence
    NUMBER = enum.auto()  # with its signs and units; always exact
    NEGATION = enum.auto()  # always exact


class Word(NamedTuple):
    key: str
    kind: Kind
    start: int
    end: int


# Scripts without spaces are compared letter by letter, but for their negations.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0970-\u0dff"
_LETTERS = rf"(?:[^\W\d_{_UNSPACED}]|[{_MARKS}])++"
_WORD = re.compile(
    rf"""(?P<markup> \]\([^\s()]{{1,300}}\) | ^[ \t]*+\d{{1,2}}(?=[.)][ ]) )
    | (?P<layout> ^[ \t]*+[>+]++(?=[ ]) | [-=]> | ={{3,}} )
    | (?P<number> (?:(?<![\w-])[-−])?\d++(?:[.,]\d++)*+ | != | [<>=+≠≤≥%$€£¥] )
    | ない | ません | なかっ | なく | ไม่ | อย่า | ห้าม | [{_UNSPACED}]
    | {_LETTERS}(?:['’](?:t|s|ll|re|ve|d|m)\b)?""",
    re.M | re.X | re.I,
)
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_ACCENTS = re.compile("[\u0300-\u036f]")
_AUXILIARIES = "do does did is are was were has have had should would could must need"
_SPELT_OUT = {f"{verb}nt": (verb, "not") for verb in _AUXILIARIES.split()}
_SPELT_OUT |= {"cant": ("can", "not"), "cannot": ("can", "not"), "wont": ("will", "not")}
_CONTRACTED = {"ll": "will", "re": "are", "ve": "have", "d": "would", "m": "am"}
_LISTED = {
    Kind.NEGATION: """no not never none nor neither nothing nobody nowhere without non aint avoid stop unless except
        instead hardly nicht nichts kein keine keinen keinem keiner nie niemals ohne ne n pas jamais sans aucun aucune
        rien nunca jamás sin ni nada ningún ninguna não nem sem mai senza niet geen nooit zonder inte ikke ej aldrig ei
        nem nu bez değil yok asla hiç không đừng tidak bukan jangan не нет ни ні без никогда нельзя δεν μην όχι لا لم لن
        ليس بدون לא אין אל नहीं मत न 不 没 沒 无 無 未 别 別 非 勿 莫 禁 否 ない ません なかっ なく ず 안 않 못 없 말 마
        ไม่ อย่า ห้าม""",
    Kind.NUMBER: """zero one two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty
        fifty sixty seventy eighty ninety hundred thousand million billion half once twice first second third
        零 一 二 两 三 四 五 六 七 八 九 十 百 千 万 亿 半""",
    Kind.SMALL: """a an the that this it its is are be to of in on for and so just please we i you our my do
        der die das den dem ein eine einen le la les un une de du des el los las una il lo o os um uma het een
        и в же 的 了 吧 呢 啊 请 は が を の に ね よ 은 는 이 가 을 를""",
}


def _key(word: str) -> str:
    decomposed = unicodedata.normalize("NFKD", word.strip()).casefold()
    return _ACCENTS.sub("", decomposed).replace("’", "'").replace("−", "-")


_KINDS = {_key(word): kind for kind, listed in _LISTED.items() for word in listed.split()}


@functools.lru_cache(5000)  # One chunk's turns are searched for each of its memories.
def split(text: str) -> tuple[Word, ...]:
    """Case, accents, spacing, punctuation and Markdown make no difference, and "don't" is "do not"."""
    found = []
    for match in _WORD.finditer(text):
        key = _key(match[0])
        if match["markup"]:
            found.append(Word(key, Kind.MARKUP, *match.span()))
        elif match["number"]:
            found.append(Word(_THOUSANDS.sub("", key), Kind.NUMBER, *match.span()))
        elif not match["layout"]:
            found += [Word(part, _KINDS.get(part, Kind.PLAIN), *match.span()) for part in _spelt_out(key)]
    return tuple(found)


def _spelt_out(key: str) -> tuple[str, ...]:
    stem, _, ending = key.partition("'")
    if ending in _CONTRACTED:
        return stem, _CONTRACTED[ending]
    return _SPELT_OUT.get(stem + ending, (stem + ending,))


def is_respelt(one: Word, other: Word) -> bool:
    """Whether they differ only by a typo. Opposites often differ at the start: sync and async, import and export."""
    if one.key[0] != other.key[0] or {one.kind, other.kind} - {Kind.PLAIN, Kind.SMALL}:
        return False
    short, long = sorted((one.key, other.key), key=len)
    distance = OSA.distance(short, long, score_cutoff=2)
    if distance == 2:
        return len(short) >= 8 and short[:3] == long[:3]
    if distance != 1 or len(short) < 3:
        return False
    # In a short word, another letter or ending makes another name: mysql and mssql, http and https.
    if len(short) == len(long):
        return len(short) >= 6 or sorted(short) == sorted(long)
    return len(short) >= 5 or short[-1] == long[-1]
