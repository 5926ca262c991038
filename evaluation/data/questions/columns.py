"""Tell from its name what a column, or a JSON key, holds."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from evaluation.data.questions.text import quoted
from evaluation.errors import DataError
from evaluation.prompts import LETTERS

# Names are compared without case, spaces or punctuation. An earlier group wins, and two of one group are ambiguous.
_NAMES = {
    "question": (
        "question questions questiontext frage pregunta",
        "prompt query problem stem",
        "input instruction text q",
    ),
    "answer": (
        "correctanswer rightanswer correctoption correctchoice correctletter answerkey answerletter goldanswer"
        " expectedanswer referenceanswer correctanswers acceptedanswers groundtruth",
        "answer antwort respuesta réponse",
        "answerindex answeridx correctindex answertext",
        "correct gold target expected expectedoutput reference references ideal solution",
        "answers",
        "label key output response",
    ),
    "options": ("options choices answerchoices answeroptions alternatives", "answers endings"),
    "passage": ("context passage",),
    "topic": ("topic", "category", "subject", "group", "domain section tag"),
    "id": ("id", "questionid qid"),
}
_LISTS_OF_ANSWERS = {"answers", "references", "correctanswers", "acceptedanswers"}
_OPTION = re.compile(r"(?:(?:option|opt|choice|answer|alternative)s?)?([a-z]|[0-9]{1,2})")
_WRONG = re.compile(r"(?:distractor|(?:wrong|incorrect)(?:answer|option|choice)?)(s?)[0-9]{0,2}")
HOW_TO_NAME = "Name them question and answer, and any options A, B, C and so on."


@dataclass(frozen=True)
class Layout:
    names: Sequence[str]
    # The integers in the next three fields are positions in `names`.
    roles: dict[str, int]
    # The key is the option's label, which is a capital letter or a number.
    options: dict[str, int]
    # Some files have columns of wrong answers beside the right answer, instead of options.
    wrong: list[int]

    @property
    def used(self) -> dict[int, str]:
        """What each column that is read holds."""
        options = {column: f"option {label}" for label, column in self.options.items()}
        roles = {column: role for role, column in self.roles.items()}
        return roles | options | dict.fromkeys(self.wrong, "wrong answer")

    def holds_a_list(self, column: int) -> bool:
        key = _key(self.names[column])
        return key in _LISTS_OF_ANSWERS or bool((wrong := _WRONG.fullmatch(key)) and wrong[1])


def roles_in(names: Sequence[str]) -> set[str]:
    """Which of the roles "question" and "answer" have a column among these names."""
    keys = list(map(_key, names))
    return {role for role in ("question", "answer") if _candidates(role, keys)}


def layout_of(names: Sequence[str]) -> Layout:
    keys, roles = list(map(_key, names)), {}
    for role in _NAMES:
        if not (candidates := _candidates(role, keys)):
            continue
        first, *others = candidates
        if others:
            raise DataError(f"both {quoted(names[first])} and {quoted(names[others[0]])} could be the {role}.")
        roles[role], keys[first] = first, ""
    options = {} if "options" in roles else _options(names, keys)
    wrong = sorted((column for column, key in enumerate(keys) if _WRONG.fullmatch(key)), key=keys.__getitem__)
    return Layout(names, roles, options, [] if options or "options" in roles else wrong)


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name[:100]).casefold())


def _candidates(role: str, keys: Sequence[str]) -> list[int]:
    # "Q" and "A" are a question and its answer, unless there is a "B".
    groups = (*_NAMES[role], "a") if role == "answer" and "b" not in keys else _NAMES[role]
    for group in map(str.split, groups):
        if positions := [column for column, key in enumerate(keys) if key in group]:
            return positions
    return []


def _options(names: Sequence[str], keys: Sequence[str]) -> dict[str, int]:
    labelled = [(match[1].upper(), column) for column, key in enumerate(keys) if (match := _OPTION.fullmatch(key))]
    labels = [label for label, _ in labelled]
    for series in (list(LETTERS), list(map(str, range(0 if "0" in labels else 1, 100)))):
        present = [label for label in series if label in labels]
        count = next((column for column, label in enumerate(series) if label not in labels), len(series))
        # A lone "N" or "X" is an unrelated column, but a "D" after "B" means that an option is missing.
        if len(present) > max(count, 1) and series.index(present[count]) == count + 1:
            raise DataError(f"there is an option {present[count]}, but no option {series[count]}.")
        if count < 2:
            continue
        for label in series[:count]:
            first, *others = (column for named, column in labelled if named == label)
            if others:
                raise DataError(f"both {quoted(names[first])} and {quoted(names[others[0]])} could be option {label}.")
        return {label: dict(labelled)[label] for label in series[:count]}
    return {}
