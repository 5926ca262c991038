"""Instructions on how much to write. The rules for counting come close to NLTK's, and need none of its data."""

import operator
import re
from itertools import pairwise

from evaluation.scorers.instructions.layout import divided

_RELATIONS = {"less than": operator.lt, "at least": operator.ge}
# This list is model-written.
_ABBREVIATIONS = frozenset(
    "mr mrs ms dr prof st jr sr gen sen rep lt col vs inc ltd co corp ave ft a.m p.m u.s u.k u.n u.s.a d.c ph.d "
    "jan feb aug sep sept oct nov dec".split()
)
_OPENERS = "\"'“‘([{*"
_CLOSERS = "\"'”’)]}"
# Hyphens, slashes and full stops stay inside a word. A contraction is two words.
_WORD_BREAK = re.compile(r"""[\s,:;@#$%&?!*()\[\]{}<>"“”‘’`–—]|--|\.\.|(?i:(?=n't\b|'(?:s|m|d|ll|re|ve)\b))""")


def satisfies(count: int, relation: str, limit: int) -> bool:
    return _RELATIONS[relation](count, limit)


def count_capital_words(text: str) -> int:
    return sum(word.isupper() for word in _WORD_BREAK.split(text))


def count_sentences(text: str) -> int:
    """Only punctuation ends a sentence; a line break does not."""
    words = text.split()
    return bool(words) + sum(_ends_sentence(word, following) for word, following in pairwise(words))


def _ends_sentence(word: str, following: str) -> bool:
    word = word.rstrip(_CLOSERS + "*")
    if not word.endswith(".") or word.endswith(".."):
        return word.endswith(("?", "!"))
    stem = word[:-1].lstrip(_OPENERS).lower()
    if stem in _ABBREVIATIONS:
        return False
    if len(stem) == 1 and stem.isalpha():
        return not following[0].isalpha()
    return not (stem.isdigit() and following[0].islower())


def has_words(reply: str, *, relation: str, num_words: int) -> bool:
    return satisfies(len(re.findall(r"\w+", reply)), relation, num_words)


def has_sentences(reply: str, *, relation: str, num_sentences: int) -> bool:
    return satisfies(count_sentences(reply), relation, num_sentences)


def has_paragraphs(reply: str, *, num_paragraphs: int) -> bool:
    parts = divided(reply, "***")
    return all(parts) and len(parts) == num_paragraphs


def opens_paragraph_with(reply: str, *, num_paragraphs: int, nth_paragraph: int, first_word: str) -> bool:
    # As in the official checker, a blank paragraph takes up a position but is not counted.
    paragraphs = [part.split() for part in reply.split("\n\n")]
    if sum(map(bool, paragraphs)) != num_paragraphs or not any(paragraphs[nth_paragraph - 1 : nth_paragraph]):
        return False
    opening = paragraphs[nth_paragraph - 1][0].lstrip("'").lstrip('"')
    return re.split(r"""[.,?!'"]""", opening)[0].lower() == first_word.lower()
