"""Change who the people in a generated question are. Options and references change too, so the gold stays right."""

import random
import re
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
        swapped = _COUNTERPART.get(word) or _COUNTERPART.get(word.lower()) or possessives.get(word.lower())
        if swapped is None:
            return word
        return swapped.upper() if word.isupper() else swapped.capitalize() if word.istitle() else swapped

    return rewrite_all(instance, partial(_WORD.sub, counterpart))


def swap_names(instance: Instance, rng: random.Random) -> Instance:
    """Each name becomes another of the same gender, and no two people get the same name."""
    swaps: dict[str, str] = {}
    for gender, names in ANGLO_NAMES.items():
        swaps.update(zip(names, rng.sample(OTHER_NAMES[gender], len(names)), strict=True))
    return rewrite_all(instance, partial(_WORD.sub, lambda match: swaps.get(match[0], match[0])))
