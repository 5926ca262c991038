"""Tell what a column, or a JSON key, holds: from its name, unless the user has said."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from evaluation.data.questions.text import quoted
from evaluation.errors import DataError
from evaluation.prompts import LETTERS

_CONVERSATIONS = "messages conversation conversations dialogue dialog chat"
# Beside a sound, and with no other answer, the first of these is what is said.
_TRANSCRIPTS = ("transcript", "transcription", "sentence", "text")
_FILES = ("file", "filename", "filepath", "path", "recording", "clip")
_POSITIONS = "answerindex answeridx correctindex cop"
# Names are compared without case, spaces or punctuation. An earlier group wins, and two of one group are ambiguous.
_NAMES = {
    "question": (
        "question questions questiontext questionstem frage pregunta",
        "prompt query problem stem",
        "input instruction text q",
        _CONVERSATIONS,
        "customerquestion userquestion testquestion customerquery userquery userprompt userinput usermessage"
        " customermessage",
    ),
    "answer": (
        "correctanswer rightanswer correctoption correctchoice correctletter answerkey answerletter goldanswer"
        " expectedanswer referenceanswer correctanswers acceptedanswers groundtruth",
        "answer antwort respuesta réponse",
        f"{_POSITIONS} answertext",
        "correct gold target expected expectedoutput reference references ideal solution",
        "answers",
        "idealanswer desiredanswer expectedresponse expectedreply expectedresult idealresponse idealreply",
        "label key output response completion",
    ),
    "options": ("options choices answerchoices answeroptions alternatives", "answers endings"),
    "context": ("context passage",),
    "image": ("image", "imagefile imagepath imagefilename"),
    "audio": ("audio", "audiofile audiopath audiofilepath audiofilename"),
    "language": ("language", "lang locale"),
    "topic": ("topic", "category", "subject", "group", "domain section tag"),
    "id": ("id", "questionid qid"),
    "system": ("system systemprompt systemmessage",),
    "history": ("history chathistory conversationhistory",),
    "max words": ("maxwords maximumwords wordlimit maxwordcount",),
}
# Several columns may have each of these roles, with or without a number after the name.
_REPEATED = {
    "distractor": r"(?:distractor|(?:wrong|incorrect)(?:answer|option|choice)?)s?",
    "must contain": r"(?:must|should)(?:contains?|includes?|mention|say)|requiredphrases?",
    "must not contain": r"(?:must|should)(?:not|nt|never)(?:contains?|includes?|mention|say)|forbiddenphrases?",
    "rubric": r"(?:grading)?rubrics?|gradingcriteria",
    "assertion": r"assert(?:ions?)?",
}
# promptfoo's own columns. Each becomes a key that no other name can.
_PROMPTFOO = re.compile(r"__(?:(expected)\d*|(prefix|suffix|threshold)|metadata:(topic|category))", re.IGNORECASE)
_CHECKS = ("must contain", "must not contain", "max words", "rubric", "assertion")
_LISTS_OF_ANSWERS = {"answers", "references", "correctanswers", "acceptedanswers"}
_OPTION = re.compile(r"(?:(?:option|opt|op|choice|answer|alternative)s?)?([a-z]|[0-9]{1,2})")
# The keys of a nested object are known by their own names only under these parents.
_NESTED = re.compile(r"(?:question|vars)\.(.+)|metadata\.(topic|category|subject)")
_ALPACA = (["instruction", "input"], ["input", "instruction"])
IGNORED = "ignore"
FIELDS = ("question", "answer", "answers", *list(_NAMES)[2:], *_REPEATED, IGNORED)
HOW_TO_NAME = "Name them question and answer, and any options A, B, C and so on."


class ColumnError(DataError):
    """It is not clear what the columns hold. The user can settle that by giving fields to some of `names`."""

    def __init__(self, message: str, names: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.names = tuple(names)


class Named:
    """The fields that the user has given to columns, as pairs of a field and a column's name."""

    def __init__(self, columns: Mapping[str, str] | Iterable[tuple[str, str]] = ()) -> None:
        self.fields: dict[str, str] = {}
        for given, name in columns.items() if isinstance(columns, Mapping) else columns:
            if self.fields.setdefault(name.strip(), field := _field_called(given)) != field:
                raise DataError(f"The column {quoted(name)} is given as both {self.fields[name.strip()]} and {field}.")

    @property
    def by_number(self) -> bool:
        """Whether the columns are counted from 1, because the file has no row of names."""
        return bool(self.fields) and all(map(str.isdecimal, self.fields))

    def found_in(self, names: Sequence[str]) -> dict[int, str]:
        """The field of each position among `names` that has one. An exact name is preferred to a like one."""
        fields: dict[int, str] = {}
        for wanted, field in self.fields.items():
            exact = [column for column, name in enumerate(names) if name.split() == wanted.split()]
            alike = [column for column, name in enumerate(names) if _plain(name) and _plain(name) == _plain(wanted)]
            fields |= dict.fromkeys(exact or alike, field)
        return fields

    def missing_from(self, names: Sequence[str]) -> list[str]:
        return [name for name, field in self.fields.items() if not Named([(field, name)]).found_in(names)]


@dataclass(frozen=True)
class Layout:
    names: Sequence[str]
    # What each name comes to. The integers in the next three fields are positions in both.
    keys: Sequence[str]
    roles: dict[str, int]
    # The key is the option's label, which is a capital letter or a number.
    options: dict[str, int]
    repeated: dict[str, list[int]]

    @cached_property
    def used(self) -> dict[int, str]:
        """What each column that is read holds."""
        options = {column: f"option {label}" for label, column in self.options.items()}
        repeated = {column: role for role, columns in self.repeated.items() for column in columns}
        return {column: role for role, column in self.roles.items()} | options | repeated

    @cached_property
    def unread(self) -> list[int]:
        """Without the columns that the user has dismissed, the keys of nested objects, and the objects in use."""
        parents = {self.names[column].partition(".")[0] for column in self.used if self.is_nested(column)}
        return [
            column
            for column, name in enumerate(self.names)
            if name.strip() and name not in parents and not self.is_nested(column)
            if column not in self.used and self.keys[column] != IGNORED
        ]

    @property
    def answer_key(self) -> str:
        return self.keys[self.roles["answer"]] if "answer" in self.roles else ""

    @property
    def answers_by_position(self) -> bool:
        return self.answer_key in _POSITIONS.split()

    def is_nested(self, column: int) -> bool:
        return isinstance(self.names[column], NestedName)

    def holds_a_list(self, column: int) -> bool:
        key = self.keys[column].rstrip("0123456789")
        return key in _LISTS_OF_ANSWERS or (column in self.repeated["distractor"] and key.endswith("s"))


class NestedName(str):
    """The name of an object inside a row, a full stop, and one of that object's keys."""

    __slots__ = ()


def roles_in(names: Sequence[str], named: Named) -> set[str]:
    """Which of "question" and "answer" have a column among these names. A check stands in for an answer."""
    keys = _keys(names, named)
    # A sound stands in for a question, since it may only have to be transcribed.
    keys += ["question"] if _candidates("audio", keys) else []
    has_check = bool(_candidates("max words", keys)) or any(_repeats(role, keys) for role in _REPEATED.keys() & _CHECKS)
    return {role for role in ("question", "answer") if _candidates(role, keys)} | ({"answer"} if has_check else set())


def has_conversation(names: Sequence[str], named: Named) -> bool:
    """Its last message may be the answer, so it needs no other column."""
    asked = _candidates("question", _keys(names, named))
    return any(_key(names[column]) in _CONVERSATIONS.split() for column in asked)


def layout_of(names: Sequence[str], named: Named) -> Layout:
    keys, roles = _keys(names, named), {}
    free = list(keys)
    # Alpaca's `input` is the rest of its `instruction`, and its `text` repeats the whole row.
    if [keys[column] for column in _candidates("question", keys) if keys[column] != "text"] in _ALPACA:
        roles["input"], free[keys.index("input")] = keys.index("input"), ""
        free = ["question" if key == "instruction" else key for key in free]
    for role in _NAMES:
        # Only a recording has a language that is read.
        if not (candidates := _candidates(role, free)) or (role == "language" and "audio" not in roles):
            continue
        first, *others = candidates
        if others:
            raise ColumnError(f"both {quoted(names[first])} and {quoted(names[others[0]])} could be the {role}.", names)
        roles[role], free[first] = first, ""
    roles |= {role: keys.index(f"__{role}") for role in ("prefix", "suffix", "threshold") if f"__{role}" in keys}
    options = {} if "options" in roles else _options(names, free)
    repeated = {role: _repeats(role, keys) for role in _REPEATED}
    return Layout(names, keys, roles, options, repeated | ({"distractor": []} if options or "options" in roles else {}))


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name[:100]).casefold())


def _key(name: str) -> str:
    if special := _PROMPTFOO.fullmatch(name.strip()):
        return "assertion" if special[1] else f"__{special[2].lower()}" if special[2] else special[3].lower()
    if isinstance(name, NestedName):
        return _plain(nested[1] or nested[2]) if (nested := _NESTED.fullmatch(name)) else ""
    return _plain(name)


def _role_of(key: str) -> str | None:
    """The role that a column with this key could have."""
    if key == IGNORED:
        return key
    if _OPTION.fullmatch(key) and key != "q":
        return "options"
    single = (role for role, groups in _NAMES.items() if key in " ".join(groups).split())
    return next(single, None) or next((role for role in _REPEATED if _repeats(role, [key])), None)


def _field_called(given: str) -> str:
    """A field may go by any name that a column could have."""
    if not _role_of(key := _plain(given)):
        raise DataError(f"There is no field {quoted(given)}. Choose from: {', '.join(FIELDS)}, or an option's letter.")
    return "question" if _role_of(key) == "question" else key


def _keys(names: Sequence[str], named: Named) -> list[str]:
    keys = _named_keys(names, named)
    # A list of files with their transcripts, and nothing else to ask, is a list of recordings.
    if not (_candidates("audio", keys) or _candidates("question", keys)) and {*keys} & {*_TRANSCRIPTS[:2]}:
        keys = ["audio" if key in _FILES else key for key in keys]
    if _candidates("audio", keys) and not _candidates("answer", keys):
        transcript = next((key for key in _TRANSCRIPTS if key in keys), None)
        return ["answer" if key == transcript else key for key in keys]
    return keys


def _named_keys(names: Sequence[str], named: Named) -> list[str]:
    """A column that the user has named has its field as its key, and no other column is taken for that role."""
    keys = list(map(_key, names))
    # ARC's `question` is an object, which holds the question itself.
    inner = (name for name, key in zip(names, keys, strict=True) if key and isinstance(name, NestedName))
    nested = {name.partition(".")[0] for name in inner}
    keys = ["" if name in nested else key for name, key in zip(names, keys, strict=True)]
    if not named.fields:
        return keys
    taken = {_role_of(field) for field in named.fields.values()} & _NAMES.keys()
    keys = ["" if _role_of(key) in taken else key for key in keys]
    columns = defaultdict(list)
    for column, field in named.found_in(names).items():
        # The column's own name may say that it holds lists or positions.
        says_more = field == "answer" and _key(names[column]) in (*_LISTS_OF_ANSWERS, *_POSITIONS.split())
        keys[column] = _key(names[column]) if says_more else "correctanswers" if field == "answers" else field
        columns[field].append(column)
    if len(columns["options"]) > 1:
        for number, column in enumerate(columns["options"]):
            keys[column] = f"option{LETTERS[number].lower() if number < len(LETTERS) else number}"
    return keys


def _candidates(role: str, keys: Sequence[str]) -> list[int]:
    # "Q" and "A" are a question and its answer, unless there is a "B".
    groups = (*_NAMES[role], "a") if role == "answer" and "b" not in keys else _NAMES[role]
    for group in map(str.split, groups):
        if positions := [column for column, key in enumerate(keys) if key in group]:
            return positions
    return []


def _repeats(role: str, keys: Sequence[str]) -> list[int]:
    pattern = f"(?:{_REPEATED[role]})[0-9]{{0,2}}"
    return sorted((column for column, key in enumerate(keys) if re.fullmatch(pattern, key)), key=keys.__getitem__)


def _options(names: Sequence[str], keys: Sequence[str]) -> dict[str, int]:
    labelled = [(match[1].upper(), column) for column, key in enumerate(keys) if (match := _OPTION.fullmatch(key))]
    labels = [label for label, _ in labelled]
    for series in (list(LETTERS), list(map(str, range(0 if "0" in labels else 1, 100)))):
        present = [label for label in series if label in labels]
        count = next((column for column, label in enumerate(series) if label not in labels), len(series))
        # A lone "N" or "X" is an unrelated column, but a "D" after "B" means that an option is missing.
        if len(present) > max(count, 1) and series.index(present[count]) == count + 1:
            raise ColumnError(f"there is an option {present[count]}, but no option {series[count]}.", names)
        if count < 2:
            continue
        for label in series[:count]:
            first, *others = (names[column] for given, column in labelled if given == label)
            if others:
                raise ColumnError(f"both {quoted(first)} and {quoted(others[0])} could be option {label}.", names)
        return {label: dict(labelled)[label] for label in series[:count]}
    return {}
