"""Instructions on how much to write."""

import re

from evaluation.scorers.instructions.counting import count_sentences, count_words, satisfies
from evaluation.scorers.instructions.layout import divided


def has_words(reply: str, *, relation: str, num_words: int) -> bool:
    return satisfies(count_words(reply), relation, num_words)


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
