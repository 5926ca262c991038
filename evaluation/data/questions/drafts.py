"""One row's question, before it is known how the file gives its answers."""

import re
from dataclasses import dataclass

from evaluation.answers.equivalence.comparison import compare
from evaluation.answers.equivalence.findings import Finding
from evaluation.data.questions.checks import checks_of
from evaluation.data.questions.conversations import Conversation, Turns, conversation_in, history_in
from evaluation.data.questions.lists import lettered, listed, spelt_out, texts_in
from evaluation.data.questions.tables import Record
from evaluation.data.questions.text import Note, Number, Shown, tidy, unless_dash
from evaluation.errors import DataError
from evaluation.hashing import seeded
from evaluation.instances import Checks
from evaluation.prompts import LETTERS

_LABELLED = re.compile(r"\(?([A-Za-z])[.):]\s+(\S.*)", re.DOTALL)
_AFTER_WORKING = re.compile(r"\n#### (-?[\d,.]+)\Z")
# A region may follow, as in pt-BR.
_LANGUAGE = re.compile(r"[a-z]{2}(?:[-_]\w+)*")
_LONGEST_TOPIC = 100


@dataclass(frozen=True)
class Draft:
    record: Record
    id: str
    text: str
    topic: str
    # The key is the label that the file gives the option, or else a letter.
    options: dict[str, str]
    answers: tuple[str, ...]
    gold: int | None
    system: str
    history: Turns
    checks: Checks
    # The names of its files, as the row gives them, and later their hashes.
    image: str = ""
    audio: str = ""
    language: str = ""

    @property
    def place(self) -> str:
        return self.record.place

    @property
    def size(self) -> int:
        earlier = (words for turn in self.history for words in turn)
        texts = (self.text, self.system, *earlier, *self.options.values(), *self.answers, *self.checks.sentences)
        return sum(map(len, texts))

    @property
    def may_be_position(self) -> bool:
        """Whether a numeric answer could be a place in a list of options, as well as an option's text."""
        is_number = self.record.is_flat or isinstance(self.record.holding("answer"), Number)
        return is_number and not self.record.layout.options

    @property
    def listed_answers(self) -> tuple[str, ...]:
        """The texts of an open answer that spells a list of texts, under a name that does not say that it is one."""
        cell = self.record.holding("answer")
        is_quoted = isinstance(cell, str) and re.match(r"\s*\[\s*['\"]", cell) and len(self.answers) == 1
        texts = spelt_out(self.answers[0]) if is_quoted and not self.options else None
        if not (isinstance(texts, list) and all(isinstance(text, str) for text in texts)):
            return ()
        return tuple(texts_in(texts, "the answer", splits=False))


def draft_of(record: Record, note: Note) -> Draft | None:
    """The row's question, or None if the row has only a number, a topic or settings that were filled down."""
    topic, key = (tidy(record.holding(role), f"the {role}") for role in ("topic", "id"))
    image, audio = _file_name(record, "image"), _file_name(record, "audio")
    conversation, options, (checks, asserted) = _conversation(record), _options(record), checks_of(record)
    *history, (text, last_reply) = conversation.turns
    answers = _answers(record, note, is_open=not (options or record.layout.repeated["distractor"]))
    if answers and asserted:
        raise DataError("both a column and an assertion give the answer. Keep one.")
    if last_reply and (answers or asserted or checks):
        note("A last message of the assistant's was left out where the row has its own answer or checks.")
    answers = answers or asserted or ([last_reply] if last_reply and not checks else [])
    # In a spreadsheet, checks may have been filled down past the last question.
    if not (text or options or answers or image or audio or (checks and not record.is_flat)):
        if checks:
            note("Rows that have checks and no question were left out.")
        return None
    if not (text or audio) or not (answers or checks):
        raise DataError(f"the {'answer' if text or audio else 'question'} is empty.")
    if len(topic) > _LONGEST_TOPIC:
        raise DataError(f"the topic is longer than the limit of {_LONGEST_TOPIC} characters.")
    wrong, gold = _distractors(record, answers), None
    if not text and (options or wrong or checks or image or history):
        raise DataError("the question is empty. Only a row with just a sound and its transcript needs none.")
    text = text and _whole_question(record, text)
    if (options or wrong) and checks:
        raise DataError("there are both options and checks, but a choice has no written reply to check.")
    if (options or wrong) and len(answers) > 1:
        raise DataError("there are several answers, and a question with options has one.")
    if wrong:
        gold = seeded("gold", text, *filter(None, [image, audio])).randrange(len(wrong) + 1)
        options = lettered([*wrong[:gold], *answers, *wrong[gold:]], "the options")
    if len(options) == 1:
        raise DataError("there is only one option. Give several, in a column each or with | between them.")
    if len(options) > len(LETTERS):
        raise DataError(f"there are more options than the limit of {len(LETTERS)}.")
    topic = " ".join(topic.split())
    asked = conversation.system, tuple(history), checks, image, audio, "" if text else _language(record)
    return Draft(record, key, text, topic, options, tuple(answers), gold, *asked)


def _file_name(record: Record, role: str) -> str:
    if isinstance(cell := unless_dash(record.holding(role)), dict | list):
        raise DataError(f"the {role} must be the name of one file. To ask without it, ignore its column.")
    return tidy(cell, f"the {role}")


def _language(record: Record) -> str:
    stated = tidy(unless_dash(record.holding("language")), "the language").lower()
    if stated and not _LANGUAGE.fullmatch(stated):
        raise DataError("the language must be a code of two letters, such as fr. To go without it, ignore its column.")
    return stated[:2]


def _conversation(record: Record) -> Conversation:
    """It has at least one turn, though that may be empty."""
    cell, earlier = record.holding("question"), history_in(record.holding("history"))
    asked = conversation_in(cell) or Conversation(turns=((tidy(cell, "the question"), ""),))
    system = tidy(unless_dash(record.holding("system")), "the system message")
    systems = {system, earlier.system, asked.system} - {""}
    if len(systems) > 1:
        raise DataError("the system column and the conversation give different system messages. Keep one.")
    return Conversation("".join(systems), (*earlier.turns, *(asked.turns or [("", "")])))


def _whole_question(record: Record, text: str) -> str:
    passage, rest, prefix, suffix = (
        tidy(record.holding(role), f"the {role}") for role in ("context", "input", "prefix", "suffix")
    )
    text = "\n\n".join(filter(None, [text, rest]))
    return " ".join(filter(None, [prefix, f"{passage}\n\nQuestion: {text}" if passage else text, suffix]))


def _answers(record: Record, note: Note, *, is_open: bool) -> list[str]:
    if (column := record.layout.roles.get("answer")) is None:
        return []
    cell = record[column]
    # A fine-tuning file gives its answer as a message.
    if isinstance(cell, list) and len(cell) == 1 and isinstance(cell[0], dict) and "content" in cell[0]:
        cell = cell[0]["content"]
    answers = texts_in(cell, "the answer", splits=record.layout.holds_a_list(column))
    if len(answers) == 1 and (result := _AFTER_WORKING.search(answers[0])):
        note("Where an answer ends with #### and a number, that number is the answer.")
        return [result[1]]
    if is_open and isinstance(cell, Shown) and compare(cell.other_form, answers) is not Finding.GIVEN:
        return [*answers, cell.other_form]
    return answers


def _distractors(record: Record, answers: list[str]) -> list[str]:
    layout = record.layout
    # A dash marks an empty cell, unless the question is about such signs.
    is_about_signs = not any(map(str.isalnum, "".join(answers)))
    return [
        text
        for column in layout.repeated["distractor"]
        for text in texts_in(record[column], "a wrong answer", splits=layout.holds_a_list(column))
        if is_about_signs or unless_dash(text)
    ]


def _options(record: Record) -> dict[str, str]:
    options = {label: tidy(record[column], f"option {label}") for label, column in record.layout.options.items()}
    options = options or listed(record.holding("options"), "the options", splits=True)
    while options and not next(reversed(options.values())):
        options.popitem()
    if gap := next((label for label, text in options.items() if not text), None):
        raise DataError(f"option {gap} is empty, but a later one is not.")
    # Letters such as "A." are removed from the options, because the prompt adds its own.
    matches = [_LABELLED.fullmatch(text) for text in options.values()]
    if "".join(match[1].upper() if match else "?" for match in matches) == LETTERS[: len(matches)]:
        return {label: match[2] for label, match in zip(options, matches, strict=True) if match}
    return options
