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
    # By the label that the file gives each, or else by letter.
    options: dict[str, str]
    answers: tuple[str, ...]
    # Whether an answer that is a number may as well be a position as an option's text.
    may_be_position: bool = False
    gold: int | None = None

    @property
    def size(self) -> int:
        return sum(map(len, (self.text, *self.options.values(), *self.answers)))


def draft_of(record: Record) -> Draft | None:
    """None for a row that has only a number or a topic."""
    layout = record.layout
    text, passage, topic, key = (
        tidy(record[layout.roles.get(role)], f"the {role}") for role in ("question", "passage", "topic", "id")
    )
    options, at = _options(record), layout.roles["answer"]
    answers = tuple(filter(None, _listed(record[at], "the answer", splits=layout.holds_a_list(at)).values()))
    if not (text or options or answers):
        return None
    if not text or not answers:
        raise DataError(f"the {'answer' if text else 'question'} is empty.")
    if len(topic) > _LONGEST_TOPIC:
        raise DataError(f"the topic is longer than the limit of {_LONGEST_TOPIC} characters.")
    if passage:
        text = f"{passage}\n\nQuestion: {text}"
    listed = (_listed(record[at], "a wrong answer", splits=layout.holds_a_list(at)) for at in layout.wrong)
    wrong, gold = [one for some in listed for one in some.values() if one], None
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
    is_index = not layout.options and isinstance(record[at], Number)
    return Draft(record.place, key, text, " ".join(topic.split()), options, answers, is_index, gold)


def _options(record: Record) -> dict[str, str]:
    options = {label: tidy(record[at], f"option {label}") for label, at in record.layout.options.items()}
    options = options or _listed(record[record.layout.roles.get("options")], "the options", splits=True)
    while options and not next(reversed(options.values())):
        options.popitem()
    if gap := next((label for label, text in options.items() if not text), None):
        raise DataError(f"option {gap} is empty, but a later one is not.")
    # The prompt letters them itself.
    own = [_LABELLED.fullmatch(text) for text in options.values()]
    if "".join(found[1].upper() if found else "?" for found in own) == LETTERS[: len(own)]:
        return {label: found[2] for label, found in zip(options, own, strict=True) if found}
    return options


def _listed(value: object, what: str, *, splits: bool) -> dict[str, str]:
    """Texts by their labels, from any of the shapes in which data sets keep a list."""
    if isinstance(value, str) and splits:
        value = _split(tidy(value, what), at_semicolons=what == "the options")
    if isinstance(value, list) and value and all(isinstance(one, dict) and "text" in one for one in value):
        value = {key: [one.get(key) for one in value] for key in ("text", "label")}
    if not isinstance(value, dict):
        return _lettered(value if isinstance(value, list) else [value], what)
    if isinstance(texts := value.get("text"), list):
        labels = value.get("label")
        if not (isinstance(labels, list) and len(labels) == len(texts) and all(labels)):
            return _lettered(texts, what)
        value = dict(zip((tidy(label, "a label") for label in labels), texts, strict=True))
        if len(value) < len(texts):
            raise DataError(f"two of {what} have the same label.")
    labelled = {folded(label).upper(): tidy(text, f"a part of {what}") for label, text in value.items()}
    if len(labelled) < len(value) or not all(re.fullmatch("[A-Z]|[0-9]{1,2}", label) for label in labelled):
        raise DataError(f"{what} must be a list, or an object with a different letter for each key.")
    return dict(sorted(labelled.items(), key=lambda pair: pair[0].zfill(2)))


def _lettered(values: Sequence[object], what: str) -> dict[str, str]:
    if len(values) > len(LETTERS):
        raise DataError(f"{what} must have at most {len(LETTERS)} parts, not {len(values):,}.")
    name = f"a part of {what}" if len(values) > 1 else what
    return {label: tidy(value, name) for label, value in zip(LETTERS, values, strict=False)}


def _split(text: str, *, at_semicolons: bool) -> object:
    if text.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(text, parse_int=Number, parse_float=Number, parse_constant=str)
        # As pandas writes a list. NumPy's has no commas, which Python would read as one text.
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            with warnings.catch_warnings(action="ignore"):
                value = ast.literal_eval(text)
            if isinstance(value, list):
                return [str(one) if isinstance(one, str | int | float | None) else [] for one in value]
    marks = "\n|;" if at_semicolons else "\n|"
    return next((text.split(mark) for mark in marks if mark in text), [text])
