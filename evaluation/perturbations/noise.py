"""Careless writing. It touches the question alone, and spares whatever the answer depends on."""

import functools
import random
import re
from collections.abc import Callable

from evaluation.data import pinned
from evaluation.instances import Instance
from evaluation.perturbations.rewriting import NEGATION, NUMBER_WORD, answer_texts, in_case_of, rewrite_question

MISSPELLINGS = pinned("wordlist_misspellings")
TYPO_RATE = 0.3
MISSPELLING_RATE = 0.3
EXTRA_SPACE_RATE = 0.2
FILLER_RATE = 0.15
# These are all hesitations, because a hedge such as "perhaps" would change what is claimed.
FILLERS = ("um", "uh", "er", "you know", "I mean", "well")
_WORD = re.compile(r"\b[^\W\d_]+\b")
_SPACE = re.compile(r"(?<=\S) (?=\S)")
_SPACE_IN_CLAUSE = re.compile(r"(?<=[a-z]) (?=[a-z])")
# This matches symbols whose case matters, such as the G of "a group G", "NaCl", "HBr" or "CO".
_SYMBOL = re.compile(r"\b[B-HJ-Z]\b|(?<=[a-z,] )A\b|\b[A-Za-z][a-z]*[A-Z]\w*")
_KEYBOARD_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_NEIGHBOURS = {
    key: row[max(0, column - 1) : column] + row[column + 1 : column + 2]
    for row in _KEYBOARD_ROWS
    for column, key in enumerate(row)
}


def typos(instance: Instance, rng: random.Random) -> Instance:
    """About three in ten longer words get a slip, which is never in the first letter."""

    def slip(word: str) -> str:
        if len(word) < 4 or rng.random() >= TYPO_RATE:
            return word
        index = rng.randrange(1, len(word) - 1)
        neighbour = rng.choice(_NEIGHBOURS.get(word[index], word[index]))
        middle = rng.choice([neighbour + word[index + 1], word[index + 1] + word[index], word[index + 1]])
        return word[:index] + middle + word[index + 2 :]

    return _respell(instance, slip)


def misspellings(instance: Instance, rng: random.Random) -> Instance:
    def misspell(word: str) -> str:
        known = _misspellings().get(word.lower())
        return in_case_of(word, rng.choice(known)) if known and rng.random() < MISSPELLING_RATE else word

    return _respell(instance, misspell)


def lowercase(instance: Instance, rng: random.Random) -> Instance:
    kept = {word for text in answer_texts(instance) for word in _WORD.findall(text)}
    kept.update(_SYMBOL.findall(instance.text))
    return rewrite_question(instance, _WORD, lambda match: match[0] if match[0] in kept else match[0].lower())


def spacing(instance: Instance, rng: random.Random) -> Instance:
    return rewrite_question(instance, _SPACE, lambda _: "  " if rng.random() < EXTRA_SPACE_RATE else " ")


def filler_words(instance: Instance, rng: random.Random) -> Instance:
    """No filler goes beside a number or a negation, where it would part that word from what it applies to."""
    return rewrite_question(
        instance,
        _SPACE_IN_CLAUSE,
        lambda _: f", {rng.choice(FILLERS)}, " if rng.random() < FILLER_RATE else " ",
        phrases=instance.key_words,
        patterns=(NUMBER_WORD, NEGATION),
        margin=1,
    )


def _respell(instance: Instance, respell: Callable[[str], str]) -> Instance:
    kept = {word.lower() for text in (*answer_texts(instance), *instance.key_words) for word in _WORD.findall(text)}

    def rewrite(match: re.Match[str]) -> str:
        if match[0].lower() in kept:
            return match[0]
        word = respell(match[0])
        # A slip can make a word that matters: "three" from "there".
        misleads = NUMBER_WORD.fullmatch(word) or NEGATION.fullmatch(word)
        return match[0] if misleads else word

    return rewrite_question(instance, _WORD, rewrite, patterns=(NUMBER_WORD, NEGATION, _SYMBOL))


@functools.cache
def _misspellings() -> dict[str, list[str]]:
    """Only single words are kept, and no misspelling that the list also has as a right spelling."""
    [path] = MISSPELLINGS.files
    table = MISSPELLINGS.json(path)
    return {
        word: sorted(form for form in wrong if form.isascii() and form.isalpha() and form not in table)
        for word, wrong in table.items()
        if word.islower()
    }
