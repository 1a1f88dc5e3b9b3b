"""Match whole words, so that "latest" holds no "test". In a script without spaces, any part of a text matches."""

from subconscious.text import scripts

_PUNCTUATION = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~।،؛؟"
_APART = str.maketrans(_PUNCTUATION, " " * len(_PUNCTUATION))
_APART_BUT_NAMES = {code: space for code, space in _APART.items() if chr(code) not in "-_"}


def split(text: str, *, whole_names: bool = False) -> list[str]:
    """List the words of the scripts that have spaces. With `whole_names`, `--no-verify` and `no_cache` are one each."""
    if not text.isascii():
        text = "".join([c if c.isascii() or _is_in_a_word(c) else " " for c in text])
    return text.translate(_APART_BUT_NAMES if whole_names else _APART).split()


def holds(text: str, phrase: str) -> bool:
    """Tell whether the text holds the phrase exactly, and not as a part of a longer word."""
    position = -1
    while phrase and (position := text.find(phrase, position + 1)) >= 0:
        end = position + len(phrase)
        if not (_joins(text[position - 1 : position], phrase[0]) or _joins(phrase[-1], text[end : end + 1])):
            return True
    return False


def _joins(left: str, right: str) -> bool:
    return _is_in_a_word(left) and _is_in_a_word(right)


def _is_in_a_word(character: str) -> bool:
    is_accent_or_vowel_sign = "\u0300" <= character < "\u0e00" and character not in _PUNCTUATION
    return (character.isalnum() or is_accent_or_vowel_sign) and not scripts.is_unspaced(character)


class Cue:
    """Words and phrases that mark a kind of statement, in lower case, with commas or line ends between them.

    A final `*` stands for any ending. "Don't" is read as "do not". The list is only parsed when it is first used.
    """

    def __init__(self, listed: str) -> None:
        self._listed = listed
        self._forms: dict[bool, tuple[list[str], list[str]]] = {}

    def entries(self) -> list[str]:
        return [entry.strip() for entry in self._listed.replace("\n", ",").split(",") if entry.strip()]

    def is_in(self, text: str) -> bool:
        spaced, unspaced = self._forms_for(text)
        return any(map(_spaced(text).__contains__, spaced)) or any(map(text.__contains__, unspaced))

    def count(self, text: str) -> int:
        spaced, unspaced = self._forms_for(text)
        return sum(map(_spaced(text).count, spaced)) + sum(map(text.count, unspaced))

    def opens(self, text: str) -> bool:
        spaced, unspaced = self._forms_for(text)
        return _spaced(text[:80]).startswith(tuple(spaced)) or text.lstrip().startswith(tuple(unspaced))

    def _forms_for(self, text: str) -> tuple[list[str], list[str]]:
        """Parse the entries that such a text could hold. Most prompts are ASCII, and the others cost the most."""
        if (is_ascii := text.isascii()) not in self._forms:
            spaced: list[str] = []
            unspaced: list[str] = []
            for entry in filter(str.isascii, self.entries()) if is_ascii else self.entries():
                if not entry.isascii() and scripts.is_unspaced(entry[0]):
                    unspaced.append(entry)
                else:
                    stem = entry.removesuffix("*")
                    form = f" {stem} " if stem.replace(" ", "").isalpha() and stem.isascii() else _spaced(stem)
                    spaced.append(form if stem == entry else form[:-1])
            self._forms[is_ascii] = spaced, unspaced
        return self._forms[is_ascii]


def _spaced(text: str) -> str:
    """Give the text's words with one space around each, so that a plain search finds only whole ones."""
    plain = text.lower().replace("’", "'").replace("n't", " not")
    return f" {' '.join([word.strip('_') for word in split(plain, whole_names=True)])} "
