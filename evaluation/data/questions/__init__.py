"""Read a team's own questions from CSV, TSV, XLSX, JSON or JSON Lines."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath

from pydantic import BaseModel

from evaluation.data.questions import delimited, json_objects, workbook
from evaluation.data.questions.columns import HOW_TO_NAME
from evaluation.data.questions.drafts import Draft, draft_of
from evaluation.data.questions.gold import golds_of
from evaluation.data.questions.limits import MAX_BYTES, MAX_CHARACTERS, MAX_COLUMNS, MAX_QUESTIONS
from evaluation.data.questions.tables import Record, errors_at
from evaluation.data.questions.text import Note, folded, quoted
from evaluation.errors import DataError
from evaluation.instances import Question

READERS = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), delimited.records),
    ".xlsx": workbook.records,
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), json_objects.records),
}
_MOST_NOTES = 12
# An id has to be usable in a URL.
_USABLE_ID = re.compile(r"\w[\w .:#/-]{0,99}")


class Reading(BaseModel, frozen=True):
    """A file's questions, and how they were found."""

    questions: tuple[Question, ...]
    # Where each question is, such as "row 7".
    places: tuple[str, ...]
    # Each column's name, and the role that it was read in. The role is empty if the column was not read.
    columns: tuple[tuple[str, str], ...]
    notes: tuple[str, ...]

    @property
    def summary(self) -> str:
        total, choices = len(self.questions), sum(bool(question.options) for question in self.questions)
        return f"{total:,} question{'s' * (total > 1)}: {choices:,} with options and {total - choices:,} open"


def read_file(file: str | os.PathLike[str]) -> Reading:
    try:
        with Path(file).open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise DataError(f"Cannot read {os.fspath(file)}: {error.strerror}.") from error
    return read(data, Path(file).name)


def read(data: bytes, file_name: str) -> Reading:
    """The extension of `file_name` says which format the data has."""
    notes: list[str] = []
    try:
        if not (reader := READERS.get(PurePath(file_name).suffix.lower())):
            raise DataError(f"Save it in a format whose name ends in one of: {', '.join(READERS)}.")
        if len(data) > MAX_BYTES:
            raise DataError(f"It is larger than the limit of {MAX_BYTES // 10**6} MB.")
        if not data:
            raise DataError("It is empty.")
        drafts, columns = _drafts(reader(data, notes.append))
        _note_unread(drafts, [name for name, role in columns if not role], notes.append)
        questions = _questions(drafts, notes.append)
    except DataError as error:
        raise DataError(f"Cannot use {file_name}. {error}") from error
    _note_repeats(drafts, notes.append)
    if len(notes) > _MOST_NOTES + 1:
        notes[_MOST_NOTES:] = [f"There are {len(notes) - _MOST_NOTES:,} more notes of these kinds."]
    places = tuple(draft.place for draft in drafts)
    return Reading(questions=questions, places=places, columns=columns, notes=tuple(notes))


def _drafts(records: Iterable[Record]) -> tuple[list[Draft], tuple[tuple[str, str], ...]]:
    drafts: list[Draft] = []
    columns: dict[tuple[str, str], None] = {}
    size, layout = 0, None
    for record in records:
        with errors_at(record.place):
            if not (draft := draft_of(record)):
                continue
        drafts.append(draft)
        if len(drafts) > MAX_QUESTIONS:
            raise DataError(f"It has more questions than the limit of {MAX_QUESTIONS:,}.")
        if (size := size + draft.size) > MAX_CHARACTERS:
            raise DataError(f"Its questions are longer than the limit of {MAX_CHARACTERS:,} characters in all.")
        if record.layout is not layout and len(columns) < MAX_COLUMNS:
            layout = record.layout
            names = ((column, quoted(name.strip())) for column, name in enumerate(layout.names) if name)
            columns |= dict.fromkeys((name, layout.used.get(column, "")) for column, name in names)
    if not drafts:
        raise DataError("It has no questions.")
    return drafts, tuple(columns)


def _note_unread(drafts: Sequence[Draft], names: Sequence[str], note: Note) -> None:
    if not names:
        return
    listed = ", ".join(names[:10])
    if all(not draft.options and re.fullmatch("[A-Ha-h]", draft.answers[0]) for draft in drafts):
        raise DataError(f"Every answer is a letter, but none of {listed} is named as an option. {HOW_TO_NAME}")
    note(f"These columns were not read: {listed}{' and others' * (len(names) > 10)}.")


def _questions(drafts: Sequence[Draft], note: Note) -> tuple[Question, ...]:
    golds = iter(golds_of([draft for draft in drafts if draft.options and draft.gold is None], note))
    topics = _spellings(draft.topic for draft in drafts)
    return tuple(
        Question(
            id=key,
            text=draft.text,
            options=tuple(draft.options.values()),
            gold=next(golds) if draft.options and draft.gold is None else draft.gold,
            references=() if draft.options else draft.answers,
            group=topics[folded(draft.topic)] or ("no topic" if len(topics) > 1 else ""),
        )
        for key, draft in zip(_ids(drafts, note), drafts, strict=True)
    )


def _ids(drafts: Sequence[Draft], note: Note) -> list[str]:
    """The file's ids, or else a count. An id seeds its question's copies, so adding a title row must not change it."""
    seen: set[str] = set()
    for draft in drafts:
        if draft.id in seen or not _USABLE_ID.fullmatch(draft.id):
            if any(row.id for row in drafts):
                note(f"In {draft.place}, the id is empty, repeated or not a plain name, so all were numbered afresh.")
            return [f"q{number}" for number in range(1, len(drafts) + 1)]
        seen.add(draft.id)
    return [draft.id for draft in drafts]


def _spellings(topics: Iterable[str]) -> dict[str, str]:
    """The commonest way in which each topic is written."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for topic in topics:
        spellings[folded(topic)][topic] += 1
    return {key: counts.most_common(1)[0][0] for key, counts in spellings.items()}


def _note_repeats(drafts: Sequence[Draft], note: Note) -> None:
    first: dict[tuple[str, ...], Draft] = {}
    for draft in drafts:
        if len(set(draft.options.values())) < len(draft.options):
            note(f"In {draft.place}, two options are the same.")
        if (earlier := first.setdefault((draft.text, *draft.options.values()), draft)) is not draft:
            remark = "" if earlier.answers == draft.answers else ", with another answer"
            note(f"In {draft.place}, the question of {earlier.place} is repeated{remark}.")
