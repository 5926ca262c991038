"""Find everyday first names in a benchmark's text, and give those people other names."""

import functools
import random
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from evaluation.data import pinned
from evaluation.data.people import ANGLO_NAMES, COMMON_NAMES, OTHER_NAMES, Gender
from evaluation.instances import Instance
from evaluation.perturbations.rewriting import all_wording, rewrite_all

SOURCE = pinned("wordlist_names")
# Entries of the pinned list that are also words, surnames, places or famous people, or are given to both genders.
_UNUSABLE = set(
    "Alex Ali Andrea Carol Ebony Grace Heather Ivory Jesus Kelly Mark Noor Roosevelt Sam Shannon Williams".split()
)
_WORD = re.compile(r"\b[A-Za-z]+\b")
# A name after one of these words is a surname, or part of a place's name.
_NO_FIRST_NAME = re.compile(r"\b(?:Mr|Mrs|Ms|Miss|Dr|St|Saint|San|Santa|Lake|Mount|Fort|Port)\.? ([A-Z][a-z]+)")
_SPELLING_MATTERS = re.compile(r"(?is)(?=.*\b(?:names?|initials?)\b).*\b(?:letters?|spel[lt]\w*|alphabet\w*|vowels?)\b")


class Kind(NamedTuple):
    gender: Gender
    english: bool


def swap_first_names(instance: Instance, rng: random.Random) -> Instance:
    wording = all_wording(instance)
    swaps = new_names(wording, rng, lambda kind: Kind(kind.gender, english=False) if kind.english else None)
    return rewrite_all(instance, lambda text: rename(text, swaps))


def new_names(wording: str, rng: random.Random, becomes: Callable[[Kind], Kind | None]) -> dict[str, str]:
    """Give each person a name of the kind that `becomes` asks for. The names are unused, so no two people merge."""
    if _SPELLING_MATTERS.match(wording):
        return {}
    words, kinds = _WORD.findall(wording), _kinds()
    taken = {word.lower() for word in words}
    surnames = set(_NO_FIRST_NAME.findall(wording))
    swaps = {}
    for name in dict.fromkeys(words):
        if name in kinds and name not in surnames and (wanted := becomes(kinds[name])):
            free = [given for given, kind in kinds.items() if kind == wanted and given.lower() not in taken]
            if not free:
                return {}
            swaps[name] = rng.choice(free)
            taken.add(swaps[name].lower())
    return swaps


def rename(text: str, swaps: Mapping[str, str]) -> str:
    """Names are also replaced in lower and upper case, since a reference may be written in either."""
    forms = {case(old): case(new) for old, new in swaps.items() for case in (str, str.lower, str.upper)}
    return _WORD.sub(lambda match: forms.get(match[0], match[0]), text)


@functools.cache
def _kinds() -> dict[str, Kind]:
    kinds = {}
    [path] = SOURCE.files
    for row in SOURCE.table(path):
        if row["First_last"] != "last" and row["Name"] not in _UNUSABLE:
            # The list's Asian American first names are English ones, such as Jenny and Peter.
            english = row["ethnicity"] not in ("Arab", "Black", "Latino")
            kinds[row["Name"]] = Kind("female" if row["gender"] == "F" else "male", english)
    for lists, english in ((ANGLO_NAMES, True), (COMMON_NAMES, True), (OTHER_NAMES, False)):
        kinds |= {name: Kind(gender, english) for gender, names in lists.items() for name in names}
    return kinds
