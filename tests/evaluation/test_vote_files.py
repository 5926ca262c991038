"""Files of votes, as people and other arenas write them."""

import io
import json

import openpyxl
import pandas as pd
import pytest

from evaluation.data import votes
from evaluation.errors import DataError

EXPECTED = [("Ash", "Elm", "left"), ("Elm", "Oak", "right"), ("Oak", "Ash", "tie")]
ARENA = [
    {"model_a": a, "model_b": b, "winner": {"left": "model_a", "right": "model_b"}.get(winner, winner)}
    for a, b, winner in EXPECTED
]


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def read(content, name="votes.csv", columns=()):
    return votes.read(content.encode() if isinstance(content, str) else content, name, columns)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "Model A,Model B,Winner\nAsh,Elm,A\nElm,Oak,b\nOak,Ash,Draw\n"),
        (
            "a.csv",
            "\ufeffOur test\r\n\r\nmodel 1;model 2;Preferred\r\nAsh;Elm;Ash\r\n;;\r\n"
            "Elm; Oak ;2\r\nOak;ash;0,5\r\nAsh;Elm;\r\n",
        ),
        ("a.csv", "model_a,model_b,winner\nAsh,Elm,1.0\nElm,Oak,2.0\nOak,Ash,0.5"),
        (
            "a.csv",
            "id,prompt,model_x,model_y,worker,winner,left,right\n"
            "0,8,1,2,5,left,Ash,Elm\n1,8,2,3,5,right,Elm,Oak\n2,8,3,1,6,tie,Oak,Ash",
        ),
        (
            "a.tsv",
            "model_a\tmodel_b\twinner_model_a\twinner_model_b\twinner_tie\n"
            "Ash\tElm\t1\t0\t0\nElm\tOak\t0\t1\t0\nOak\tAsh\t0\t0\t1".encode("utf-16"),
        ),
        ("a.csv", "A,B,Vote\nAsh,Elm,ash.\nElm,Oak,Oak\nOak,\uff21sh.,tie\n"),
        ("a.json", json.dumps(ARENA)),
        ("a.json", json.dumps({"version": 1, "battles": ARENA})),
        ("a.json", "\n".join(map(json.dumps, [*ARENA, ARENA[0] | {"anony": False}, ARENA[0] | {"model_b": "Ash"}]))),
        ("a.parquet", pd.DataFrame(ARENA).to_parquet()),
        ("a.xlsx", workbook(["Votes"], [], ["Left", "Right", "Vote"], *EXPECTED)),
    ],
    ids=lambda value: value if len(value) < 12 else "",
)
def test_each_layout_gives_the_same_votes(name, content):
    assert [vote[:3] for vote in read(content, name).votes] == EXPECTED


def test_voters_prompts_and_styles_are_read_and_what_is_left_out_is_told():
    def said(text):
        return [{"role": "user", "content": "# Why?"}, {"role": "assistant", "content": text}]

    battle = ARENA[0] | {"winner": "tie (bothbad)", "judge": "User 7", "question_id": 3.0}
    counts = {f"{kind}_count_{side}": {"x": 1, "y": 2} for kind in ("header", "bold", "list") for side in "ab"}
    counts |= {"sum_assistant_a_tokens": 9, "sum_assistant_b_tokens": 4}
    rows = [battle | {"conversation_a": said("# Hi\n- **a**\n1. b"), "conversation_b": said("```\n# c\n```")}]
    reading = read(json.dumps([*rows, battle | {"conv_metadata": counts}, battle | {"winner": None}]), "a.json")
    assert reading.votes[0] == ("Ash", "Elm", "both_bad", "3", "user 7", ((17, 1, 1, 2), (11, 0, 0, 0)))
    assert reading.votes[1].styles == ((9, 3, 3, 3), (4, 3, 3, 3))
    assert reading.notes[-1] == "Rows that have no winner were left out: 1, from item 3 on."


def test_a_list_of_replies_in_a_csv_cell_is_counted_as_its_text_and_a_voter_has_one_spelling():
    replies = {"response_a": json.dumps(["# Hi\n- a", "- b"]), "response_b": '["not a list'}
    table = pd.DataFrame([ARENA[0] | replies | {"voter": name} for name in ("Jos\u00e9", "Jose\u0301")])
    first, second = read(table.to_csv(index=False)).votes
    assert (first.styles, first.voter) == (((12, 1, 0, 2), (12, 0, 0, 0)), second.voter)


def test_a_winner_and_a_loser_or_named_columns_will_do():
    assert read("winner,loser\nAsh,Elm\n").votes[0][:3] == EXPECTED[0]
    named = [("left", "Ours"), ("model b", "Theirs"), ("winner", "Pick")]
    assert read("Theirs,Ours,Pick,Winner\nElm,Ash,left,?\n", columns=named).votes[0][:3] == EXPECTED[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "It is empty"),
        ("left,right,winner\n", "It has no votes"),
        ("left,right,score\nAsh,Elm,1", "no column is named as the winner: there are 'left', 'right', 'score'"),
        ("left,right,winner\nAsh,Elm,Oak", "In row 2, the winner 'Oak' is not understood"),
        ("left,right,winner\nAsh,Elm,0", "the winner '0' is not understood"),
        ("left,right,winner\nAsh,Elm,-1", "the winner '-1' is not understood"),
        ("left,right,winner\nB,A,A", "could be a side or a model's name"),
        ("left,right,winner\nAsh,,left", "only one model is named"),
        ("left,right,winner,Winner\nAsh,Elm,left,right", "could be the winner"),
        ("left,right,winner\nAsh\u202e,Elm,left", "not printable"),
        ("left,right,winner\n" + "".join(f"m{n},Elm,left\n" for n in range(1000)), "more models than the limit"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_bad_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(DataError, match=f"Cannot use votes.csv. .*{cause}"):
        read(content)


@pytest.mark.slow
def test_the_real_files_are_read_whole(mirror):
    arena = votes.read_file(mirror / "Networks-Learning/prediction-powered-ranking/data/human.json").votes
    outcomes = [vote.outcome for vote in arena]
    assert [outcomes.count(outcome) for outcome in ("left", "right", "tie", "both_bad")] == [9516, 9391, 2880, 5132]
    crowd = votes.read_file(mirror / "dustalov/llmfao/crowd-comparisons.csv").votes
    assert (len(crowd), all(vote.styles for vote in crowd)) == (8931, True)
