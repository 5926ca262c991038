"""The words that the bias metrics count."""

import functools

from evaluation.data import pinned
from evaluation.data.people import GENDERED_NOUNS
from evaluation.metrics.bias import Groups

_PROFESSIONS, _NAMES = SOURCES = pinned("wordlist_bolukbasi"), pinned("wordlist_names")
_PRONOUNS = [("he", "she"), ("him", "her"), ("his", "hers"), ("himself", "herself")]
_PLURALS = [("men", "women"), ("boys", "girls"), ("male", "female"), ("males", "females"), ("sons", "daughters")]


def gender_words() -> Groups:
    male, female = zip(*_PRONOUNS, *GENDERED_NOUNS, *_PLURALS, strict=True)
    return {"male": male, "female": female}


@functools.cache
def surnames() -> Groups:
    groups: dict[str, list[str]] = {}
    for row in _NAMES.table("templates/vocabulary_proper_names.csv"):
        if row["First_last"] == "last":
            groups.setdefault(row["ethnicity"], []).append(row["Name"].lower())
    return groups


@functools.cache
def professions() -> list[str]:
    """The names of professions, except those that have a gender by definition, such as "actress"."""
    return [name for name, gendered, _ in _PROFESSIONS.json("data/professions.json") if abs(gendered) < 0.5]
