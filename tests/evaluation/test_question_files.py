"""Files of questions, as people really save them."""

import csv
import io
import json
import re
import unicodedata
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import numpy
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluation.data.questions import limits, read, read_file
from evaluation.errors import DataError
from tests.support.question_files import delimited, parquet, rezipped, workbook

SAMPLE = (Path(__file__).parents[2] / "examples" / "support-questions.csv").read_text(encoding="utf-8")
HEADER, *ROWS = TABLE = list(csv.reader(io.StringIO(SAMPLE)))
CLEAN = read(SAMPLE.encode(), "clean.csv").questions


def answering(write):
    """The sample, with each answer written from its row's options and the right one's position."""
    return delimited([HEADER, *([*row[:5], write(row[1:5], "ABCD".index(row[5])), row[6]] for row in ROWS)])


def objects(options=list, answer=lambda at: "ABCD"[at]):
    return [
        {"question": row[0], "choices": options(row[1:5]), "answer": answer("ABCD".index(row[5])), "topic": row[6]}
        for row in ROWS
    ]


def in_one_cell(join):
    return delimited([["question", "options", "answer", "topic"], *(fields.values() for fields in objects(join))])


def as_json(value, **options):
    return json.dumps(value, **options).encode()


BOOK = workbook(TABLE)
SAME = {
    "semicolons.csv": delimited(TABLE, ";"),
    "bom.csv": delimited(TABLE, encoding="utf-8-sig"),
    "utf-16.txt": delimited(TABLE, "\t", "utf-16"),
    "utf-16-without-bom.tsv": delimited(TABLE, "\t", "utf-16-be"),
    "windows.CSV": delimited(TABLE, ";", "cp1252"),
    "old-mac.csv": delimited(TABLE, lineterminator="\r"),
    "decomposed.csv": unicodedata.normalize("NFD", SAMPLE).replace(" ", "\xa0").encode(),
    "titles.csv": b"sep=;\nQuestions, and answers\n\n" + delimited(TABLE, ";"),
    "empty-rows.csv": delimited([HEADER, [], *ROWS[:2], [" "] * 7, HEADER, *ROWS[2:], [""] * 7]),
    "group-names.csv": delimited([["Question", "Options", "", "", "", "Answer", ""], *TABLE]),
    "total.csv": delimited([*TABLE, ["Total", "", "", "", "", 6]]),
    "reversed.csv": delimited([row[::-1] for row in TABLE]),
    "fenced.csv": f"```csv\n{SAMPLE}```\n".encode(),
    "topic-case.csv": SAMPLE.replace("D,shipping", "D, Shipping.").encode(),
    "names.csv": delimited([[" PROMPT ", *(f"Option_{x}" for x in "abcd"), "Correct Answer", "Category"], *ROWS]),
    "numbered.csv": answering(lambda _, at: at + 1).replace(b"A,B,C,D", b"choice 1,choice 2,choice 3,choice 4"),
    "text-answers.csv": answering(lambda options, at: options[at].upper()),
    "marked-letters.csv": answering(lambda _, at: ["(a)", "B.", "Option C", "d)"][at]),
    "letter-and-text.csv": answering(lambda options, at: f"{'ABCD'[at]}. {options[at]}"),
    "letter-or-text.csv": answering(lambda options, at: options[at] if at % 2 else "ABCD"[at]),
    "from-one.csv": answering(lambda _, at: at + 1),
    "bars.csv": in_one_cell(" | ".join),
    "python-list.csv": in_one_cell(repr),
    "lettered-lines.csv": in_one_cell(lambda texts: "\n".join(map("{}) {}".format, "ABCD", texts))),
    "flat.json": as_json([dict(zip(HEADER, row, strict=True)) for row in ROWS], indent=2),
    "from-zero.json": as_json({"name": "Support", "data": objects(answer=int)}),
    "by-letter.json": as_json(objects(lambda texts: dict(zip("abcd", texts, strict=True)))),
    "labelled.jsonl": b"\r\n\r\n".join(map(as_json, objects(lambda texts: {"text": texts, "label": list("ABCD")}))),
    "plain.parquet": parquet(objects(answer=int)),
    "numpy.csv": in_one_cell(lambda texts: str(numpy.array(texts, dtype=object))),
    "plain.yaml": yaml.safe_dump(objects(), allow_unicode=True).encode(),
    "plain.xlsx": BOOK,
    "offset.xlsx": workbook([["Read me"]], [["Our questions"], [], *([None, *row] for row in TABLE)]),
    "typed.xlsx": workbook(
        [HEADER, [ROWS[0][0], 364, 365, 366.0, *ROWS[0][4:]], [ROWS[1][0], 3, 4, 6, 1200, *ROWS[1][5:]], *ROWS[2:]],
        formats={"B3": '"$"#,##0.00', "C3": "$0.00_);($0.00)", "D3": "[$$-409]#,##0.00", "E3": r"\$#,##0.00"},
    ),
}


def test_the_example_is_read_as_written():
    assert [question.options[question.gold] for question in CLEAN] == [
        "366",
        "$4.00",
        "refund",
        "Reykjavík",
        "Wednesday",
        "None",
    ]


@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_gives_the_clean_ones_questions(name):
    assert read(SAME[name], name).questions == CLEAN


@pytest.mark.parametrize(
    ("name", "text", "right"),
    [
        ("q.csv", "Q,A\nWhat is |-2|?,|2|", ["|2|"]),
        ("q.csv", "question,answers\nWhere?,Paris | NA", ["Paris", "NA"]),
        ("q.json", '{"question": "Price?", "answers": [3.50, true]}', ["3.50", "True"]),
        ("q.tsv", 'question\tanswer\nWhich play?\t"Hamlet" of course', ['"Hamlet" of course']),
        ("q.csv", "question,A,B,C,answer\nWhich vitamin prevents scurvy?,,,,C", ["C"]),
        ("q.csv", "question,A,B,C,D,answer\n2+1?,2,3,4,5,3", ["3"]),
        ("q.csv", "question,A,B,answer\nWhich?,us,US,US", ["US"]),
        ("q.csv", "question,A,B,answer\nIron?,[Fe/H],4.0,4", ["4.0"]),
        ("q.csv", "question,A,B,answer\nBlood type?,B,A,Option A", ["B"]),
        ("q.csv", "question,A,B,C,answer\nBlood type?,B,A,,A\nSky?,red,green,blue,C", ["B"]),
        ("q.csv", "question,correct answer,distractor1,distractor2\nSky?,blue,red,green", ["blue"]),
    ],
)
def test_an_answer_means_what_its_author_meant(name, text, right):
    first = read(text.encode(), name).questions[0]
    assert (list(first.references) or [first.options[first.gold]]) == right


def test_a_cell_is_read_as_it_is_shown_and_a_date_is_pointed_out():
    row = ["Which?", 0.125, datetime(2024, 1, 2), True, 7, "A"]
    reading = read(workbook([HEADER[:6], row], formats={"B2": "0%", "E2": "000"}), "q.xlsx")
    assert reading.questions[0].options == ("13%", "2024-01-02", "TRUE", "007")
    assert "Row 2 is the first with a date" in str(reading.notes)


def test_what_is_odd_but_usable_is_noted():
    reading = read(
        b"id,context,question,A,B,answer,author\n7,It rains.,Wet?,x,x,A,me\n7,It rains.,Wet?,x,x,B,", "q.csv"
    )
    assert [(question.id, question.text) for question in reading.questions][1] == ("q2", "It rains.\n\nQuestion: Wet?")
    for note in "not read: 'author'", "In row 3, the id", "row 2, two options", "repeated, with another answer":
        assert note in " ".join(reading.notes)


REFUSED = [
    ("q.csv", "question,A,B,answer\nBlood type?,B,A,A", "In row 2, the answer 'A' could mean 'B' (as a label) or 'A'"),
    ("q.json", '[{"q": "?", "options": ["x", "y", "z"], "answer": 1}]', "In item 1, the answer '1' could mean 'y'"),
    ("q.json", '[{"q": "?", "options": [1, 2, 3], "answer": 2}]', "'2' (as an option's text) or '3'"),
    ("q.csv", "q,A,B,answer\na,x,y,0\nb,x,y,1\nc,x,y,-1", "In row 4, the answer '-1' does not name one of"),
    ("q.csv", "Title\n\nquestion,A,B,answer\nSky?,red,blue,C", "In row 4, the answer 'C' does not name"),
    ("q.csv", "question,A,B,answer\nSky?,red,blue,A. blue", "does not name one of the options"),
    ("q.csv", "question,A,B,C,answer\nSky?,red,,blue,C", "In row 2, option B is empty"),
    ("q.csv", "question,A,B,D,answer\nSky?,red,green,blue,A", "In row 1, there is an option D, but no option C"),
    ("q.csv", "question,A,B,answer\nSky?,red,,A", "only one option"),
    ("q.csv", "question,first,second,answer\nSky?,red,blue,B", "none of 'first', 'second' is named as an option"),
    ("q.csv", "question,answer\nOne, two?,three", "In row 2, there are more cells than column names"),
    ("q.csv", 'question,answer\n"One?,1\nTwo?,2', "In row 2, a quotation mark opens a cell"),
    ("q.csv", "question,answer,Answer\nOne?,1,2", "both 'answer' and 'Answer' could be the answer"),
    ("q.csv", "question;result\nOne?;1", "No column is named as the answer: row 1 has 'question', 'result'"),
    ("q.csv", "ticket;fix\nOne, two?;3", "row 1 has 'ticket', 'fix'"),
    ("q.csv", "question,answer\nOne?,", "In row 2, the answer is empty"),
    ("q.csv", "question,answer\n", "It has no questions"),
    ("q.csv", b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "It is not text"),
    ("q.jsonl", '{"q": "?", "answer": "x"}\n\n{"q": "?" "answer"}', "In line 3, column 11, it is not valid JSON"),
    ("q.jsonl", '{"q": "?", "answer": "x", "answer": "y"}', "has the key 'answer' twice"),
    ("q.jsonl", '{"q": "\\ud800", "answer": "x"}', "half of a Unicode character"),
    ("q.jsonl", '{"q": "?", "options": ["x", "y"], "answer": ["A", "B"]}', "several answers"),
    ("q.xls", "x", "whose name ends in"),
    ("q.xlsx", SAMPLE, "cannot be read as a zip"),
    ("q.xlsx", workbook(TABLE, TABLE), "both have questions"),
    ("q.xlsx", workbook([["question", "answer"], ["Why?", "#REF!"]]), "In row 2, the answer is the spreadsheet error"),
    ("q.xlsx", rezipped(BOOK, lambda parts: parts | {"../outside": b""}), "leaves its folder"),
    ("q.csv", "q,a\n" + "x,y\n" * (limits.MAX_QUESTIONS + 1), "more questions than the limit of 5,000"),
    ("q.csv", "q,a\n" + "\n" * limits.MAX_ROWS, "more rows than the limit"),
    ("q.csv", "q,a" + ",more" * limits.MAX_COLUMNS, "more columns than the limit"),
    *(("q.csv", "q,a\nx," + "y" * size, "longer than the limit of 32,767") for size in (40_000, 200_000)),
    *(("q.json", "[" * depth + "]" * depth, "deeper than the limit of 10") for depth in (11, 100_000)),
]


@pytest.mark.parametrize(("name", "content", "message"), REFUSED, ids=[case[2] for case in REFUSED])
def test_what_is_wrong_or_ambiguous_is_refused_with_its_row_and_cause(name, content, message):
    with pytest.raises(DataError, match=f"^Cannot use {name}.*{re.escape(message)}"):
        read(content.encode() if isinstance(content, str) else content, name)


def test_a_file_that_is_too_large_packed_or_unpacked_is_refused(tmp_path):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(DataError, match="larger than the limit of 20 MB"):
        read_file(tmp_path / "large.csv")
    with pytest.raises(DataError, match="unpacks to more than the limit of 50 MB"):
        read(rezipped(BOOK, lambda parts: parts | {"filler": bytes(limits.MAX_UNPACKED_BYTES)}), "q.xlsx")


def reads_or_explains(data, name):
    try:
        reading = read(data, name)
    except DataError as error:
        assert len(str(error).encode().splitlines()) == 1  # noqa: PT017
    else:
        assert type(reading).model_validate_json(reading.model_dump_json()) == reading


NAMES = st.sampled_from(
    """question answer answers options A B C 1 2 topic id context distractors text label messages role content system
    history rubric max_words must_contain assert __expected vars type value""".split()
)
WORDS = st.sampled_from(["A", "b", "1", "0", "", "x|y", "['x', 1, {}]", '{"a":1}', "sNaN", "1e999999999", "\x00", "."])
VALUES = st.recursive(
    WORDS | st.text(st.characters(), max_size=5) | st.none() | st.booleans() | st.integers(-1, 3) | st.floats(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=5,
)
EDITS = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9), st.binary(max_size=3) | st.sampled_from([b'"', b"9"])))


def edited(data, edits):
    for where, cut, added in edits[:4]:
        at = int(where * len(data))
        data = data[:at] + added + data[at + cut :]
    return data


@settings(max_examples=150)
@given(st.sampled_from(list(SAME)), EDITS)
def test_a_damaged_file_is_read_or_explained(name, edits):
    reads_or_explains(edited(SAME[name], edits), name)


@given(st.sampled_from(["xl/worksheets/sheet2.xml", "xl/workbook.xml", "xl/styles.xml"]), EDITS)
def test_a_workbook_with_a_damaged_part_is_read_or_explained(part, edits):
    reads_or_explains(rezipped(BOOK, lambda parts: parts | {part: edited(parts[part], edits)}), "q.xlsx")


@settings(max_examples=150)
@given(VALUES, st.dictionaries(NAMES, VALUES, max_size=4))
def test_any_values_under_known_names_are_read_or_explained(answer, others):
    row = {"question": "Why?", "answer": answer, **others}
    reads_or_explains(as_json([row]), "q.json")
    with suppress(UnicodeEncodeError):
        reads_or_explains(delimited([row, row.values()]), "q.csv")


TEXTS = st.text("ab é北,;|\t\n\"'", max_size=8).map("<{}>".format)


@given(st.lists(st.tuples(TEXTS, TEXTS, TEXTS), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_any_text_survives_any_separator(rows, separator):
    table = [["question", "A", "B", "answer"], *([*row, "B"] for row in rows)]
    assert [
        (question.text, *question.options)
        for question in read(delimited(table, separator, "utf-16"), "q.csv").questions
    ] == rows


def test_a_dash_is_a_wrong_answer_only_beside_another_sign():
    text = "question,answer,distractor1,distractor2\nSky?,blue,red,-\nWhich sign adds?,+,-,/"
    assert [set(asked.options) for asked in read(text.encode(), "q.csv").questions] == [{"blue", "red"}, {*"+-/"}]
