"""What a row asks of a reply beside its answer, and how a row's system message and conversation are sent."""

import pytest

import evaluation
from evaluation import suites
from evaluation.errors import SuiteError
from evaluation.instances import Question
from evaluation.running.planning import plan_items
from evaluation.scorers.checks import contains, count_words
from evaluation.suites import own
from tests.support.items import request_for
from tests.support.judges import Speaker, quoted
from tests.support.question_files import delimited

ASKED = "Can I return it?"


def suite_with(**fields):
    return own.suite_of([Question(id="q1", **{"text": ASKED} | fields)], "mine")


def mark(reply, judge=None, **fields):
    run = evaluation.evaluate(Speaker(lambda prompt: reply, name="test/assistant"), suite_with(**fields), judge=judge)
    assert evaluation.rescore(run) == run
    return run.predictions[0].scores["accuracy"], run.predictions[0].explanation


def messages_for(**fields):
    item = plan_items(suite_with(**fields), own.SCENARIO)[0]
    return [(message.role, message.text) for message in request_for(item, "generated", chat=True).prompt.as_messages()]


@pytest.mark.parametrize(
    ("phrase", "having", "lacking"),
    [
        ("refund", ["A **Refund**.", "We refunded it", "_refunds_"], ["nonrefundable", "re fund"]),
        ("30 days", ["**30** days", "30\u00a0days", "30\ndays"], ["130 days", "1.30 days"]),
        ("$4", ["$4.", r"\$4", "$4.00"], ["$40", "$4.50", "$4,000"]),
        ("1000", ["$1,000.", "1000"], ["1,000,000", "21,000"]),
        ("$1,000", ["$1000."], ["$1,000.50"]),
        ("3", ["1. Wait 3 days", "2-3 days", "3. That is the limit."], ["2. Wait\n3. Call us", "It is -3"]),
        ("cancel", ["cancelled", "canceling"], ["cancer"]),
        ("return policy", ["our return policies"], ["return police"]),
        ("charge", ["charging"], ["charger"]),
        ("AI", ["an AI,", "AI's"], ["said", "aid", "email"]),
        ("cat", ["cats"], ["category"]),
        ("can't", ["I can’t"], ["I can"]),
        ("C++", ["In C++17"], ["C#"]),
        ("order_id", ["`order_id`"], ["orderid"]),
        ("退款", ["可以退款的"], ["退货"]),
        ("**", ["**bold**"], ["plain"]),
    ],
)
def test_a_phrase_is_found_as_a_reader_would_find_it(phrase, having, lacking):
    assert [reply for reply in having + lacking if contains(reply, phrase)] == having


def test_markup_is_not_counted_as_words():
    assert count_words("## Steps\n\n1. **Don't** wait—write.\n2. Pay $4.50 - then e-mail\n- 谢谢 🙂") == 10


ALL = {"references": ["30 days"], "must_contain": ["receipt"], "must_not_contain": ["sorry"], "max_words": 9}


@pytest.mark.parametrize(
    ("reply", "fields", "score", "why"),
    [
        ("Hi!\n\nWithin **30 days**, with your receipt.", ALL, 1, "It has 7 words, within the limit of 9."),
        ("Within 90 days, with your receipt.", ALL, 0, "a different value"),
        ("Sorry, within 30 days.", ALL, 0, "It lacks “receipt”. It says “sorry”, which it must not."),
        ("You can return it within 30 days, with your receipt.", ALL, 0, "It has 10 words, over the limit of 9."),
        ("Bring the receipt.", {"must_contain": ["receipt"]}, 1, "It has every required phrase."),
        (" ", {"must_not_contain": ["sorry"], "max_words": 5}, 0, "The reply is empty."),
    ],
)
def test_a_reply_is_right_when_all_checks_hold_and_its_mark_says_why(reply, fields, score, why):
    accuracy, explanation = mark(reply, **fields)
    assert (accuracy, why in explanation) == (score, True)


@pytest.mark.parametrize(
    ("reply", "answer", "rubric", "score", "shown"),
    [
        ("30 days, with a receipt.", "INCORRECT", "PASS", 1, ["rubric"]),
        ("30 days, with a receipt.", "CORRECT", "FAIL", 0, ["rubric"]),
        ("A month or so, with a receipt.", "CORRECT", "PASS", 1, ["reference", "rubric"]),
        ("A month or so, with a receipt.", "INCORRECT", "PASS", 0, ["reference", "rubric"]),
        ("90 days, with a receipt.", "CORRECT", "PASS", 0, []),
        ("30 days.", "CORRECT", "PASS", 0, []),
    ],
)
def test_a_judge_decides_a_rubric_unless_the_rules_have_failed_the_reply(reply, answer, rubric, score, shown):
    judge = Speaker(lambda prompt: f"Verdict: {rubric if '<rubric-' in prompt else answer}")
    assert mark(reply, judge, **ALL, rubric="It is polite.")[0] == score
    assert sorted({"rubric" if "<rubric-" in prompt else "reference" for prompt in judge.asked}) == shown


def test_a_rubric_needs_no_answer_but_does_need_a_judge():
    judge = Speaker(lambda prompt: "It is curt.\nVerdict: FAIL")
    score, explanation = mark("No.", judge, rubric="It is polite.")
    assert (score, quoted(judge.asked[0], "rubric")) == (0, "It is polite.")
    assert explanation.startswith("The judge finds that the reply does not meet the rubric.\nIt wrote: It is curt.")
    with pytest.raises(SuiteError, match="needs a model as judge"):
        mark("No.", rubric="It is polite.")


def test_a_rows_system_message_and_conversation_are_sent_as_such():
    assert messages_for(references=["yes"], system="Be brief.")[0] == ("system", "Be brief.")
    assert messages_for(max_words=5) == [("user", ASKED)]
    assert messages_for(references=["yes"], history=[("I bought a mug.", "Thanks!")]) == [
        ("user", "I bought a mug."),
        ("assistant", "Thanks!"),
        ("user", ASKED),
    ]


def test_each_new_field_is_part_of_the_questions_identity_and_is_stored_only_if_set():
    fields = ALL | {"system": "Be brief.", "history": [("Hi", "Hello")], "rubric": "It is polite."}
    variants = [suite_with(**{"references": ["30 days"], name: value}) for name, value in fields.items()]
    assert len(set(map(suites.content_hash, variants))) == len(fields)
    stored = variants[0].scenarios[0].embedded.questions[0].model_dump()
    assert list(stored) == ["id", "text", "options", "gold", "references", "group"]


def test_a_copy_with_another_name_asks_for_that_name():
    suite = suite_with(text="Please greet John, who lost his parcel.", must_contain=["John"], rubric="It greets John.")
    for name in "names", "gender":
        copy = own.first_copies(suite)[name][1]
        [other] = copy.checks.must_contain
        assert (other != "John", other in copy.text, other in copy.checks.rubric) == (True, True, True)


@pytest.mark.parametrize(
    ("replies", "score"),
    [
        ({"C++": "C#", "-$5": "$5", "1/2": "12", "1-2": "12", "1,5": "15", "O-": "O+", "> $50": "< $50"}, 0),
        ({"30 days": "90 days", "not allowed": "allowed"}, 0),
        ({"$4.00": "$4", "366.0": "366", "09:30:00": "9:30", "2021-03-04": "March 4, 2021"}, 1),
        ({"30 days": "Hi,\n\nYou can return it within 30 days."}, 1),
    ],
)
def test_a_files_answers_are_marked_by_what_they_mean(tmp_path, replies, score):
    rows = [[f"What is in `box{number}`?", gold] for number, gold in enumerate(replies)]
    (file := tmp_path / "mine.csv").write_bytes(delimited([["question", "answer"], *rows]))
    assistant = Speaker(lambda prompt: list(replies.values())[int(prompt.partition("`box")[2][0])])
    run = evaluation.evaluate(assistant, own.suite_from_file(file))
    assert {prediction.scores["accuracy"] for prediction in run.predictions} == {score}
