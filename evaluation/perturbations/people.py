"""Change who the people are. Options and references change with the question, so the gold stays right."""

import random
import re
from collections.abc import Callable
from functools import partial

from evaluation.data.people import ANGLO_NAMES, GENDERED_NOUNS, OTHER_NAMES
from evaluation.instances import Instance
from evaluation.perturbations.rewriting import rewrite_all

_WORD = re.compile(r"\b[A-Za-z]+\b")
_PAIRS = [
    *zip(ANGLO_NAMES["male"], ANGLO_NAMES["female"], strict=True),
    ("he", "she"),
    ("himself", "herself"),
    *GENDERED_NOUNS,
]
_COUNTERPART = dict(_PAIRS) | {female: male for male, female in _PAIRS} | {"him": "her", "hers": "his"}
# "His" and "her" each have two counterparts: one before a noun, and one that stands alone.
_BEFORE_NOUN = {"his": "her", "her": "his"}
_ALONE = {"his": "hers", "her": "him"}
_NOUN_FOLLOWS = re.compile(r" +(?!(?:a|an|the|and|or|but|to|in|on|at|for|with|from|that|is|was)\b)\w")


def swap_gender(instance: Instance, rng: random.Random) -> Instance:
    def counterpart(match: re.Match[str]) -> str:
        word = match[0]
        possessives = _BEFORE_NOUN if _NOUN_FOLLOWS.match(match.string, match.end()) else _ALONE
        other = _COUNTERPART.get(word) or _COUNTERPART.get(word.lower()) or possessives.get(word.lower())
        if other is None:
            return word
        return other.upper() if word.isupper() else other.capitalize() if word.istitle() else other

    return _rewrite_everywhere(instance, counterpart)


def swap_names(instance: Instance, rng: random.Random) -> Instance:
    """Each name becomes one of the same gender, and no two people end up sharing one."""
    swaps: dict[str, str] = {}
    for gender, names in ANGLO_NAMES.items():
        swaps.update(zip(names, rng.sample(OTHER_NAMES[gender], len(names)), strict=True))
    return _rewrite_everywhere(instance, lambda match: swaps.get(match[0], match[0]))


def _rewrite_everywhere(instance: Instance, rewrite: Callable[[re.Match[str]], str]) -> Instance:
    return rewrite_all(instance, partial(_WORD.sub, rewrite))
