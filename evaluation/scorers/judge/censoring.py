"""Take the question and the gold out of a judge's explanation, since a record must hold neither."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby

from evaluation.answers.markup import UNSPACED

_WORD = re.compile(rf"[{UNSPACED}]|\d+(?:[,.]\d+)*|[^\W\d_{UNSPACED}]+")
# Any word of a reference this short gives it away. Of longer texts, only a run of words does.
_SHORT_REFERENCE = 5
# In a sentence, the answer is among the words that the question lacks.
_SENTENCE = 15
_REFERENCE_RUN, _QUESTION_RUN = 4, 6
_FUNCTION_WORDS = frozenset("a an and are as at by for from in is it of on or s that the to was were with".split())


def censored(text: str, question: str, references: Sequence[str]) -> str:
    spans = list(_WORD.finditer(text))
    words, asked = _words(text), _words(question)
    hidden = dict.fromkeys(_copied(words, asked, _QUESTION_RUN), "[question]")
    for reference in map(_words, references):
        telling = [word for word in reference if word not in _FUNCTION_WORDS] or reference
        if len(reference) > _SHORT_REFERENCE:
            hidden |= dict.fromkeys(_copied(words, reference, _REFERENCE_RUN), "[reference]")
            telling = [word for word in telling if word not in asked] if len(reference) <= _SENTENCE else []
        hidden |= dict.fromkeys(_copied(words, telling, 1), "[reference]")
    pieces, shown_from = [], 0
    for mask, run in groupby(range(len(spans)), hidden.get):
        if mask:
            run_places = list(run)
            pieces += [text[shown_from : spans[run_places[0]].start()], mask]
            shown_from = spans[run_places[-1]].end()
    return "".join(pieces) + text[shown_from:]


def _copied(words: Sequence[str], source: Sequence[str], length: int) -> Iterator[int]:
    """The places of the words that belong to a run of `length` which the source has too."""
    length = max(1, min(length, len(source)))
    runs = {tuple(source[start : start + length]) for start in range(len(source) - length + 1)}
    for start in range(len(words) - length + 1):
        if tuple(words[start : start + length]) in runs:
            yield from range(start, start + length)


def _words(text: str) -> list[str]:
    """Without case, accents, or the commas and closing zeros of numbers."""
    plain = (re.sub(r",|\.0+$", "", word.casefold()) for word in _WORD.findall(text))
    decomposed = (unicodedata.normalize("NFKD", word) for word in plain)
    return ["".join(letter for letter in word if not unicodedata.combining(letter)) for word in decomposed]
