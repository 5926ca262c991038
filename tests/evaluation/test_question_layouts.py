"""Other tools' layouts, conversations, checks, and columns that the user names."""

import json
import re
from datetime import date
from decimal import Decimal

import pytest

from evaluation.data.questions import read
from evaluation.errors import DataError
from tests.support.question_files import parquet


def said(*turns):
    return [{"role": role, "content": text} for role, _, text in (turn.partition(": ") for turn in turns)]


def reading(name, content, columns=()):
    content = content if isinstance(content, str | bytes) else json.dumps(content)
    return read(content.encode() if isinstance(content, str) else content, name, columns)


CHAT = said("system: Be brief.", "user: Hi", "assistant: Hello", "user: Who?")
CONVERSATION = {"text": "Who?", "references": ("me",), "system": "Be brief.", "history": (("Hi", "Hello"),)}
CHOICE = {"text": "Which is it?", "options": ("ash", "elm"), "gold": 1}
TWO_ANSWERS = {"text": "Who?", "references": ("Jane Austen", "Austen")}
CHECKS = {"text": "Who?", "must_contain": ("a", "b"), "must_not_contain": ("c",), "rubric": "Kind."}
EXAMPLES = [{"role": "system", "name": f"example_{turn['role']}", "content": turn["content"]} for turn in CHAT[1:3]]
SHAREGPT = [
    {"from": who, "value": turn["content"]} for who, turn in zip(["system", "human", "gpt", "human"], CHAT, strict=True)
]
CLASSES = json.dumps({"info": {"features": {"answer": {"names": ["A", "B"], "_type": "ClassLabel"}}}})
PROMPTFOO = """
prompts: ['{{question}}']
defaultTest:
  assert: [{type: llm-rubric, value: Kind.}]
tests:
  - vars: {question: 'Who?'}
    assert:
      - {type: icontains-all, value: [a, b]}
      - {type: not-contains, value: c}
"""
LAYOUTS = {
    "desk.csv": ("Customer question,Response,Expected response\nWho?,you,me", {"text": "Who?", "references": ("me",)}),
    "evals.jsonl": ({"input": CHAT, "ideal": ["me"]}, CONVERSATION),
    "evals-examples.jsonl": ({"input": [CHAT[0], *EXAMPLES, CHAT[3]], "ideal": "me"}, CONVERSATION),
    "evals-system.jsonl": ({"input": said("system: Who?"), "ideal": ["Jane Austen", "Austen"]}, TWO_ANSWERS),
    "fine-tuning.jsonl": ({"messages": CHAT + said("assistant: me")}, CONVERSATION),
    "bare.jsonl": (CHAT + said("assistant: me"), CONVERSATION),
    "sharegpt.json": ([{"conversations": [*SHAREGPT, {"from": "gpt", "value": "me"}]}], CONVERSATION),
    "pandas-chat.csv": (f'messages,answer\n"{str(CHAT).replace("}, ", "}" + chr(10))}",me', CONVERSATION),
    "history.json": (
        {"system": "Be brief.", "history": [["Hi", "Hello"]], "query": "Who?", "response": "me"},
        CONVERSATION,
    ),
    "inspect.jsonl": (
        {
            "input": [{"role": "user", "content": [{"type": "text", "text": "Which is it?"}]}],
            "choices": ["ash", "elm"],
            "target": ["B"],
            "metadata": {"category": "trees", "context": "Not for the model."},
        },
        CHOICE | {"group": "trees"},
    ),
    "alpaca.json": (
        [{"instruction": "Pluralise.", "input": "mouse", "output": "mice", "text": "Pluralise. mouse mice"}],
        {"text": "Pluralise.\n\nmouse", "references": ("mice",)},
    ),
    "arc.jsonl": (
        {
            "question": {
                "stem": "Which is it?",
                "choices": [{"text": "ash", "label": "1"}, {"text": "elm", "label": "2"}],
            },
            "answerKey": "2",
        },
        CHOICE,
    ),
    "arc-to-csv.csv": (
        "question;choices;answerKey\nWhich is it?;{'text': array(['ash', 'elm'], dtype=object), "
        "'label': array(['A', 'B'], dtype='<U1')};B",
        CHOICE,
    ),
    "mmlu.csv": ("Which is it?,ash,elm,B\nAnd this?,Q,key,A", CHOICE),
    "mmlu-titled.csv": ("sep=;\nTrees\n\nWhich is it?;ash;elm;b", CHOICE),
    "dashes.csv": ("q,answers,system,must contain,max words\nWho?,Jane Austen|Austen,-,N/A,–", TWO_ANSWERS),
    "medmcqa.jsonl": ([{"question": "Which is it?", "opa": "ash", "opb": "elm", "cop": at} for at in (1, 0)], CHOICE),
    "classes.parquet": (
        parquet([{"question": "Which is it?", "choices": ["ash", "elm"], "answer": 1}], huggingface=CLASSES),
        CHOICE,
    ),
    "typed.parquet": (
        parquet([{"question": date(2021, 3, 4), "answer": Decimal("4.50"), "topic": float("nan"), "photo": b"\xff"}]),
        {"text": "2021-03-04", "references": ("4.50",)},
    ),
    "index.csv": (
        'question,choices,answer_index\n1+1?,"[1 2 3]",1\n0+1?,1|2|3,0',
        {"text": "1+1?", "options": ("1", "2", "3"), "gold": 1},
    ),
    "gsm8k.jsonl": ({"question": "2+2?", "answer": "2+2=4\n#### 4"}, {"text": "2+2?", "references": ("4",)}),
    "numpy.csv": ("question,answers\nWho?,['Jane Austen' \"Austen\"]", TWO_ANSWERS),
    "semicolons.csv": ("question,answers\nWho?,Jane Austen; Austen", TWO_ANSWERS),
    "nq.csv": ("question,answer\nWho?,\"['Jane Austen', 'Austen']\"", TWO_ANSWERS),
    "a-list-is-the-answer.csv": ('question,answer\nSort.,"[1, 2]"', {"text": "Sort.", "references": ("[1, 2]",)}),
    "checks.csv": ("Question,Must_Contain,must NOT contain,Rubric\nWho?,a; b,c,Kind.", CHECKS),
    "numbered-checks.csv": ("question,must contain 1,must contain 2,mustn't say,rubric\nWho?,a,b,c,Kind.", CHECKS),
    "a-comma.csv": (
        'q,must contain,max words\nWho?,"Hi, you |",50.0',
        {"text": "Who?", "must_contain": ("Hi, you",), "max_words": 50},
    ),
    "promptfoo.csv": (
        'question,__expected1,__expected2,__expected3\nWho?,"contains-all: a, b",not-icontains:c,llm-rubric: Kind.',
        CHECKS,
    ),
    "promptfoo-equals.csv": (
        "q,__expected,__suffix\nWhen?,equals: 9:30,Be brief.",
        {"text": "When? Be brief.", "references": ("9:30",)},
    ),
    "promptfoo-plain.csv": ("q,__expected\nWhich?,python", {"text": "Which?", "references": ("python",)}),
    "promptfoo.yaml": (PROMPTFOO, CHECKS),
    "as-written.yml": ("- question: 9:30\n  answers: [No, 3.50]", {"text": "9:30", "references": ("No", "3.50")}),
    "cyrillic.csv": (
        "question,answer\nСтолица России?,Москва".encode("cp1251"),  # noqa: RUF001
        {"text": "Столица России?", "references": ("Москва",)},
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_is_read_as_its_author_meant(name):
    content, fields = LAYOUTS[name]
    assert reading(name, content).questions[0].model_dump(exclude={"id"}, exclude_defaults=True) == fields


@pytest.mark.parametrize(
    ("name", "content", "columns", "fields"),
    [
        ("q.csv", "Title\nTicket;question;Fix\nWho?;no;Jane Austen|Austen", "prompt=ticket answers=Fix", TWO_ANSWERS),
        ("q.csv", "q,x,y,right\nWhich is it?,elm,ash,B", "options=y options=x answer=right", CHOICE),
        ("q.csv", "q,x,y,answer\nWhich is it?,elm,ash,B", "A=y B=x", CHOICE),
        ("q.csv", "7,Who?,Jane Austen|Austen", "question=2 answers=3", TWO_ANSWERS),
        ("q.csv", "q,answers,system\nWho?,Jane Austen|Austen,Linux", "ignore=system", TWO_ANSWERS),
        (
            "q.json",
            {"q": "Who?", "answer": {"aliases": ["Jane Austen", "Austen"]}},
            "answers=answer.aliases",
            TWO_ANSWERS,
        ),
        ("q.csv", "q,response,correct\nWho?,me,TRUE", "answer=response", {"text": "Who?", "references": ("me",)}),
    ],
)
def test_a_named_column_takes_the_place_of_any_guess(name, content, columns, fields):
    [question] = reading(name, content, [pair.split("=") for pair in columns.split()]).questions
    assert question.model_dump(exclude={"id"}, exclude_defaults=True) == fields


REFUSED = [
    ("q.csv", 'question,choices,answer\n1+1?,"[1, 2, 3]",1\n2+1?,"[1, 2, 3]",2', "the answer '1' could mean"),
    ("q.csv", "question,response,correct\nFrance?,Paris,TRUE", "the answer may be in 'response'"),
    ("q.csv", "question,answer,is_correct\nFrance?,Rome,no", "In row 2, the column 'is_correct' says"),
    ("q.json", {"question": "Which?", "sol1": "x", "sol2": "y", "label": 0}, "Every answer is a small number"),
    ("q.json", {"question": "Which?", "candidates": ["x", "y"], "label": 1}, "none of 'candidates'"),
    ("q.csv", "question,answer\nSplit?,\"['a', 'b']\"\nWho?,me", "could be one answer or a list"),
    ("q.csv", "t1,Which is it?,ash,elm,B", "No column is named"),
    ("q.csv", 'question,must not contain\nWho?,"refund, sorry"', "could be one phrase or several"),
    ("q.csv", "question,max words\nWho?,short", "max words is 'short'"),
    ("q.csv", "question,must contain,must not contain\nWho?,me,Me", "must both contain and not contain"),
    ("q.csv", "question,A,B,answer,rubric\nWho?,x,y,A,Kind.", "both options and checks"),
    ("q.csv", "question,answer,rubric\nWho?,,", "In row 2, the answer is empty"),
    ("q.csv", "question,__expected\nWho?,javascript: output.length < 9", "assertion of the type 'javascript'"),
    ("q.csv", "question,Expected\nWho?,equals: me\nWhy?,so", "looks like an assertion"),
    ("q.csv", "question,max words\nWho?,1.200", "max words is '1.200'"),
    ("q.json", {"input": said("system: Be brief.", "user: "), "ideal": "me"}, "a message of the user's is empty"),
    ("q.json", {"question": None, "rubric": "Kind."}, "the question is empty"),
    ("q.csv", "question,__expected\nWho?,is-json", "assertion of the type 'is-json'"),
    ("q.csv", "question,__expected\nWho?,not-equals: me", "assertion of the type 'not-equals'"),
    ("q.csv", "question,__expected\nWho?,contains: {{name}}", "stands for another text"),
    ("q.json", {"messages": CHAT}, "the answer is empty"),
    ("q.json", {"messages": CHAT, "system": "Be long.", "answer": "me"}, "different system messages"),
    ("q.json", {"messages": CHAT[2:], "answer": "me"}, "the assistant speaks first"),
    ("q.json", {"messages": said("user: Hi", "tool: 7"), "answer": "me"}, "has a tool call"),
    ("q.json", {"input": [{"role": "user", "content": [{"type": "image"}]}], "target": "x"}, "of the type 'image'"),
    ("q.yaml", "a: &a [x]\nb: *a", "In line 2, there is an alias"),
    ("q.yaml", "[" * 5000, "deeper than the limit"),
    ("q.yaml", "a: b\n c: d", "In line 2, it is not valid YAML"),
    ("q.parquet", b"PAR1", "not a Parquet file"),
    ("q.parquet", parquet([{"question": b"\xff", "answer": "x"}]), "In row 1, the question is binary data"),
]


@pytest.mark.parametrize(("name", "content", "message"), REFUSED, ids=[case[2] for case in REFUSED])
def test_what_could_be_misread_is_refused_with_its_cause(name, content, message):
    with pytest.raises(DataError, match=f"^Cannot use {name}.*{re.escape(message)}"):
        reading(name, content)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"question": "Tickt"}, "There is no column 'Tickt': row 1 has 'question'"),
        ({"topic": "Area"}, "There is no column 'Area'"),
        ({"anser": "answer"}, "There is no field 'anser'"),
        ({"question": "answer", "answer": "answer"}, "given as both question and answer"),
    ],
)
def test_a_mistake_in_naming_a_column_is_never_passed_over(columns, message):
    with pytest.raises(DataError, match=message):
        reading("q.csv", "question,answer\nWho?,me", columns)
