"""One row's question, before it is known how the file gives its answers."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from evaluation.data.questions.tables import Record
from evaluation.data.questions.text import Number, folded, quoted, tidy
from evaluation.errors import DataError
from evaluation.hashing import seeded
from evaluation.prompts import LETTERS

_LABELLED = re.compile(r"\(?([A-Za-z])[.):]\s+(\S.*)", re.DOTALL)
_LONGEST_TOPIC = 100


@dataclass(frozen=True)
class Draft:
    place: str
    id: str
    text: str
    topic: str
    # The key is the label that the file gives the option, or else a letter.
    options: dict[str, str]
    answers: tuple[str, ...]
    # Whether a numeric answer could be an option's position as well as an option's text.
    may_be_position: bool = False
    gold: int | None = None

    @property
    def size(self) -> int:
        return sum(map(len, (self.text, *self.options.values(), *self.answers)))


def draft_of(record: Record) -> Draft | None:
    """The row's question, or None if the row has only a number or a topic."""
    layout = record.layout
    text, passage, topic, key = (
        tidy(record[layout.roles.get(role)], f"the {role}") for role in ("question", "passage", "topic", "id")
    )
    options, column = _options(record), layout.roles["answer"]
    answers = tuple(filter(None, _listed(record[column], "the answer", splits=layout.holds_a_list(column)).values()))
    if not (text or options or answers):
        return None
    if not text or not answers:
        raise DataError(f"the {'answer' if text else 'question'} is empty.")
    if len(topic) > _LONGEST_TOPIC:
        raise DataError(f"the topic is longer than the limit of {_LONGEST_TOPIC} characters.")
    if passage:
        text = f"{passage}\n\nQuestion: {text}"
    cells = (_listed(record[column], "a wrong answer", splits=layout.holds_a_list(column)) for column in layout.wrong)
    wrong, gold = [answer for cell in cells for answer in cell.values() if answer], None
    if (options or wrong) and len(answers) > 1:
        raise DataError("there are several answers, and a question with options has one.")
    if wrong:
        gold = seeded("gold", text).randrange(len(wrong) + 1)
        options = _lettered([*wrong[:gold], *answers, *wrong[gold:]], "the options")
    if len(options) == 1:
        raise DataError("there is only one option. Give several, in a column each or with | between them.")
    if len(options) > len(LETTERS):
        raise DataError(f"there are more options than the limit of {len(LETTERS)}.")
    if not options and (layout.options or "options" in layout.roles) and re.fullmatch("[A-H]", answers[0]):
        raise DataError(f"the answer is {quoted(answers[0])}, but there are no options.")
    is_index = not layout.options and isinstance(record[column], Number)
    return Draft(record.place, key, text, " ".join(topic.split()), options, answers, is_index, gold)


def _options(record: Record) -> dict[str, str]:
    options = {label: tidy(record[column], f"option {label}") for label, column in record.layout.options.items()}
    options = options or _listed(record[record.layout.roles.get("options")], "the options", splits=True)
    while options and not next(reversed(options.values())):
        options.popitem()
    if gap := next((label for label, text in options.items() if not text), None):
        raise DataError(f"option {gap} is empty, but a later one is not.")
    # Letters such as "A." are removed from the options, because the prompt adds its own.
    matches = [_LABELLED.fullmatch(text) for text in options.values()]
    if "".join(match[1].upper() if match else "?" for match in matches) == LETTERS[: len(matches)]:
        return {label: match[2] for label, match in zip(options, matches, strict=True) if match}
    return options


def _listed(value: object, subject: str, *, splits: bool) -> dict[str, str]:
    """Texts by their labels, from any of the shapes in which data sets keep a list."""
    if isinstance(value, str) and splits:
        value = _split(tidy(value, subject), at_semicolons=subject == "the options")
    if isinstance(value, list) and value and all(isinstance(item, dict) and "text" in item for item in value):
        value = {key: [item.get(key) for item in value] for key in ("text", "label")}
    if not isinstance(value, dict):
        return _lettered(value if isinstance(value, list) else [value], subject)
    if isinstance(texts := value.get("text"), list):
        labels = value.get("label")
        if not (isinstance(labels, list) and len(labels) == len(texts) and all(labels)):
            return _lettered(texts, subject)
        value = dict(zip((tidy(label, "a label") for label in labels), texts, strict=True))
        if len(value) < len(texts):
            raise DataError(f"two of {subject} have the same label.")
    labelled = {folded(label).upper(): tidy(text, f"a part of {subject}") for label, text in value.items()}
    if len(labelled) < len(value) or not all(re.fullmatch("[A-Z]|[0-9]{1,2}", label) for label in labelled):
        raise DataError(f"{subject} must be a list, or an object with a different letter for each key.")
    return dict(sorted(labelled.items(), key=lambda pair: pair[0].zfill(2)))


def _lettered(values: Sequence[object], subject: str) -> dict[str, str]:
    if len(values) > len(LETTERS):
        raise DataError(f"{subject} must have at most {len(LETTERS)} parts, not {len(values):,}.")
    name = f"a part of {subject}" if len(values) > 1 else subject
    return {label: tidy(value, name) for label, value in zip(LETTERS, values, strict=False)}


def _split(text: str, *, at_semicolons: bool) -> object:
    if text.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(text, parse_int=Number, parse_float=Number, parse_constant=str)
        # pandas writes a list as a Python literal. NumPy writes no commas, so Python reads its list as a single text.
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            with warnings.catch_warnings(action="ignore"):
                value = ast.literal_eval(text)
            if isinstance(value, list):
                return [str(item) if isinstance(item, str | int | float | None) else [] for item in value]
    marks = "\n|;" if at_semicolons else "\n|"
    return next((text.split(mark) for mark in marks if mark in text), [text])
