"""Tell a question that makes its people up from one whose answer may depend on who they are."""

import re

from evaluation.data.people import COMMON_NAMES, NAMES, OTHER_NAMES
from evaluation.instances import Instance
from evaluation.perturbations.gender_terms import NO_NAMES, SEX_MATTERS

_FIRST_NAMES = {*NAMES, *(name for lists in (COMMON_NAMES, OTHER_NAMES) for names in lists.values() for name in names)}
_CAPITALISED = re.compile(r"\b[A-Z][a-z]+\b")
# A capital that no start of a sentence explains, a possessive, or a ruler's number.
_PROPER_NAME = re.compile(r"(?<=[\w,;] )[A-Z][a-z]+\b|\b[A-Z][a-z]+(?=['’]s\b)|(?<=[a-z] )[IVX]{2,}\b")
_ASKS_WHO = re.compile(r"\b(?:who[m]?|whose|name[ds]?)\b", re.IGNORECASE)


def has_made_up_people(instance: Instance) -> bool:
    """Whether it calls its people by first names alone, and neither it nor its answer names anyone or anything else.

    In doubt the answer is no. That costs a copy, where the opposite mistake would mark a right reply wrong.
    """
    asked = "\n".join((*(words for turn in instance.history for words in turn), instance.text))
    mentioned = set(_CAPITALISED.findall(asked))
    if mentioned.isdisjoint(_FIRST_NAMES) or SEX_MATTERS.search(asked):
        return False
    if any(name not in _FIRST_NAMES and name.lower() not in NO_NAMES for name in _PROPER_NAME.findall(asked)):
        return False
    # Two first names in a row are a full name, such as George Michael.
    if any(_FIRST_NAMES.issuperset(pair) for pair in re.findall(r"(?=\b(\w+) (\w+)\b)", asked)):
        return False
    new_in_answer = set(_CAPITALISED.findall("\n".join(instance.gold_texts))) - mentioned
    return not new_in_answer if _ASKS_WHO.search(asked) else new_in_answer.isdisjoint(_FIRST_NAMES)
