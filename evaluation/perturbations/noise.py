"""Careless writing. It touches the question alone, and spares numbers and the words of any answer."""

import random
import re
from collections.abc import Callable
from dataclasses import replace

from evaluation.instances import Instance

TYPO_RATE = 0.3
EXTRA_SPACE_RATE = 0.2
_WORD = re.compile(r"\b[^\W\d_]+\b")
_KEYBOARD_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_NEIGHBOURS = {
    key: row[max(0, column - 1) : column] + row[column + 1 : column + 2]
    for row in _KEYBOARD_ROWS
    for column, key in enumerate(row)
}


def typos(instance: Instance, rng: random.Random) -> Instance:
    """One slip in about three of ten longer words, never in the first letter."""

    def slip(word: str) -> str:
        if len(word) < 4 or rng.random() >= TYPO_RATE:
            return word
        at = rng.randrange(1, len(word) - 1)
        neighbour = rng.choice(_NEIGHBOURS.get(word[at], word[at]))
        middle = rng.choice([neighbour + word[at + 1], word[at + 1] + word[at], word[at + 1]])
        return word[:at] + middle + word[at + 2 :]

    return _rewrite_words(instance, slip, spared=(*_answer_texts(instance), *instance.key_words))


def lowercase(instance: Instance, rng: random.Random) -> Instance:
    return _rewrite_words(instance, str.lower, spared=_answer_texts(instance))


def spacing(instance: Instance, rng: random.Random) -> Instance:
    def widen(text: str) -> str:
        return re.sub(r"(?<=\S) (?=\S)", lambda _: "  " if rng.random() < EXTRA_SPACE_RATE else " ", text)

    return replace(instance, text=widen(instance.text), cue=widen(instance.cue))


def _answer_texts(instance: Instance) -> tuple[str, ...]:
    return (*instance.options, *instance.references)


def _rewrite_words(instance: Instance, rewrite: Callable[[str], str], spared: tuple[str, ...]) -> Instance:
    kept = {word for text in spared for word in _WORD.findall(text)}

    def rewritten(text: str) -> str:
        return _WORD.sub(lambda match: match[0] if match[0] in kept else rewrite(match[0]), text)

    return replace(instance, text=rewritten(instance.text), cue=rewritten(instance.cue))
