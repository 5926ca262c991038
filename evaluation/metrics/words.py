"""How texts are normalised and split before they are compared."""

import re
import string
import unicodedata

from evaluation.answers.markup import UNSPACED

_ARTICLE = re.compile(r"\b(?:a|an|the)\b")
# A sign or a decimal point is part of a number: -5 is not 5, and 3.14 is not 314.
_NUMBER_MARK = re.compile(r"(?<!\w)-(?=\d)|(?<=\d)\.(?=\d)")
_UNSPACED_CHARACTER = re.compile(f"([{UNSPACED}])")


def normalise(text: str, *, keep_articles: bool = False) -> str:
    """Lower the case, and remove punctuation and articles unless nothing would be left, so that "A" is not "the"."""
    lowered = text.lower()
    kept = {mark.start() for mark in _NUMBER_MARK.finditer(lowered)}
    bare = "".join(char for index, char in enumerate(lowered) if index in kept or not _is_punctuation(char))
    words = [] if keep_articles else _ARTICLE.sub(" ", bare).split()
    return " ".join(words or bare.split() or lowered.split())


def split(text: str) -> list[str]:
    """Words, or characters in scripts that are written without spaces."""
    return _UNSPACED_CHARACTER.sub(r" \1 ", text).split()


def is_word_character(char: str) -> bool:
    """Letters and digits, and the combining marks that Python's own test leaves out."""
    return unicodedata.category(char)[0] in "LM" or char.isdecimal()


def is_boundary(text: str, position: int) -> bool:
    """Whether the position does not fall inside a word or a number."""
    pair = text[position - 1 : position + 1]
    if len(pair) < 2 or _UNSPACED_CHARACTER.search(pair):
        return True
    return pair[1] != "." and not all(map(is_word_character, pair))


def _is_punctuation(char: str) -> bool:
    # As in HELM, dashes outside ASCII stay, because deleting them would join two words.
    return char in string.punctuation or unicodedata.category(char) in {"Pc", "Pe", "Pf", "Pi", "Po", "Ps"}
