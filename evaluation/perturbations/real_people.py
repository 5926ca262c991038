"""Tell a question that makes its people up from one whose answer may depend on who they are."""

import re

from evaluation.data.people import COMMON_NAMES, NAMES, OTHER_NAMES
from evaluation.instances import Instance
from evaluation.perturbations.gender_terms import NO_NAMES, SEX_MATTERS
from evaluation.perturbations.rewriting import NUMBER_WORD

_FIRST_NAMES = {*NAMES, *(name for lists in (COMMON_NAMES, OTHER_NAMES) for names in lists.values() for name in names)}
_ORDINARY = NO_NAMES | set(
    """
    a i he she his her whom whose can could should would will has have had was were hi hello thanks write give tell
    explain say name list reply choose
    """.split()
)
# A word before a colon is a label, such as "Question".
_WORD = re.compile(r"\b[^\W\d_]+\b(?!:)")
_NEIGHBOURS = re.compile(r"(?=\b(\w+) +(\w))")
_ASKS_WHO = re.compile(r"\b(?:whom?|whose|name[ds]?)\b", re.IGNORECASE)


def has_made_up_people(instance: Instance) -> bool:
    """Whether it calls its people by first names alone, and neither it nor its answer names anyone or anything else.

    In doubt the answer is no. That costs a copy, where the opposite mistake would mark a right reply wrong.
    """
    asked = "\n".join((*(words for turn in instance.history for words in turn), instance.text))
    names = _names_in(asked)
    if not names or not names <= _FIRST_NAMES or SEX_MATTERS.search(asked):
        return False
    # What follows is a surname or a ruler's number, as in George Michael and Elizabeth I.
    if any(word in names and following.isupper() for word, following in _NEIGHBOURS.findall(asked)):
        return False
    new_in_answer = _names_in("\n".join(instance.gold_texts)) - names
    return not new_in_answer if _ASKS_WHO.search(asked) else new_in_answer.isdisjoint(_FIRST_NAMES)


def _names_in(text: str) -> set[str]:
    capitalised = (word for word in _WORD.findall(text) if word[0].isupper())
    return {word for word in capitalised if word.lower() not in _ORDINARY and not NUMBER_WORD.fullmatch(word)}
