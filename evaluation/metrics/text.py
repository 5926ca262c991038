"""Compare a written answer with its references. Each metric takes the best reference."""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Sequence

_ARTICLES = {"a", "an", "the"}
# A sign or a decimal point is part of a number: -5 is not 5, and 3.14 is not 314.
_NUMBER_MARK = re.compile(r"(?<!\w)-(?=\d)|(?<=\d)\.(?=\d)")
_LONG_DASH = re.compile("[\u2012-\u2015]")
# Thai, Lao, Burmese, Khmer, kana and Han are written without spaces.
_UNSPACED = re.compile("([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff])")


def exact_match(prediction: str, references: Sequence[str]) -> float:
    """1 if the texts are equal but for the whitespace around them. An empty prediction scores 0."""
    answer = prediction.strip()
    return float(bool(answer) and any(answer == reference.strip() for reference in _listed(references)))


def quasi_exact_match(prediction: str, references: Sequence[str]) -> float:
    """1 if the texts are equal but for case, punctuation, articles and spacing."""
    words = _words(prediction)
    return float(bool(words) and any(words == _words(reference) for reference in _listed(references)))


def f1_score(prediction: str, references: Sequence[str]) -> float:
    """Word overlap as in SQuAD: repeats count, and unspaced scripts are compared by character."""
    predicted = _tokens(prediction)
    return max((_f1(predicted, _tokens(reference)) for reference in _listed(references)), default=0.0)


def _f1(predicted: Counter[str], expected: Counter[str]) -> float:
    shared = (predicted & expected).total()
    return 2 * shared / (predicted.total() + expected.total()) if shared else 0.0


def _tokens(text: str) -> Counter[str]:
    return Counter(token for word in _words(text) for token in _UNSPACED.split(word) if token)


def _words(text: str) -> list[str]:
    """Normalised words. A text of only articles or punctuation keeps them, so that "A" is not "the"."""
    lowered = _LONG_DASH.sub(" ", text.lower())
    kept = {mark.start() for mark in _NUMBER_MARK.finditer(lowered)}
    bare = "".join(char for index, char in enumerate(lowered) if index in kept or not _is_punctuation(char))
    return [word for word in bare.split() if word not in _ARTICLES] or bare.split() or lowered.split()


def _is_punctuation(char: str) -> bool:
    return char in string.punctuation or unicodedata.category(char).startswith("P")


def _listed(references: Sequence[str]) -> Sequence[str]:
    return [references] if isinstance(references, str) else references
