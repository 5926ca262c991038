"""What a talkative model says around its answer neither costs the mark nor earns it."""

import pytest

from evaluation import answers, scenarios
from evaluation.instances import Instance, Subset
from evaluation.scorers.graded import stated_choice
from evaluation.scorers.instructions import follows, follows_as_read
from tests.support.items import request_for


def credit(scenario, reply, gold, **fields):
    return scenarios.get(scenario).grade(Instance(id="0", references=(gold,), **fields), reply).credit


@pytest.mark.parametrize(
    "afterword",
    [
        "This answer is based on 16 eggs a day.",
        "This answer is correct because 9 eggs sell at $2.",
        "The answer is correct because 9 eggs sell at $2.",
        "If she ate 4 eggs, the answer would be 16.",
    ],
)
def test_a_remark_or_a_what_if_does_not_replace_the_answer(afterword):
    reply = f"The answer is 18.\n\n{afterword}"
    assert (answers.final_number(reply), answers.short_answer(reply)) == ("18", "18")
    assert answers.same_maths(reply, "18")


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("The answer is (B).\n\nIf you were asking about mass, the answer would be C.", "B"),
        ("**B**\n\nIf you meant mass, the answer would be C.", "B"),
        ("The answer is B. The answer would be C if you meant mass.", "B"),
        ("**A. Yes.** It is hearsay.\n\n*Note:* If he is a party, the answer would be B.", "A"),
        ("Answer: Let's see. If we use g = 9.8, the answer would be C.", "C"),
        ("Option A is tempting, but if we use Kelvin instead of Celsius, the answer would be C.", "C"),
        ("A is tempting. If we assume standard pressure, the answer would be C.", "C"),
        ("The answer is B. Wait, if the gas is ideal, the answer would be C.", "C"),
    ],
)
def test_a_condition_counts_unless_it_asks_another_question(reply, letter):
    assert answers.extract_choice(reply) == letter


@pytest.mark.parametrize(
    ("reply", "options"),
    [
        ("An or is true if one side is true. Neither is, so **fa is false**.", ("True", "False")),
        ("The star is in the **top-right** quarter.", ("Top left", "Top right")),
    ],
)
def test_an_option_is_found_in_a_bold_conclusion_and_with_a_hyphen(reply, options):
    assert answers.find_option(reply, options) == 1


def test_a_box_is_read_however_deeply_it_nests():
    assert answers.short_answer(r"So it is \boxed{\frac{1}{\sqrt{2}}}.") == r"\frac{1}{\sqrt{2}}"


@pytest.mark.parametrize(
    ("reply", "number"),
    [
        ("15 - 7 = 8\n8 + 4 = 12\n\nSo Anna has 12 apples.", "12"),
        ("1. ka is 3.\n   - a leaf\n2. zo is 12.", "12"),
        ("So ka = 1.41421, rounded to 6 significant figures.", "1.41421"),
        (" 9 + 3 = 12.\n\nJohn had 9 coins, so he has 9 + 1 = 10", "12"),
        (" 12, since 15 - 3 = 12\n15 = 5 * 3", "12"),
        ("Answer: She had 20 eggs and ate 2, so the answer would be 18.\nThat is 9 per box.", "18"),
        ("The answer is 20. Let me redo that. If she eats 2, the answer would be 18.", "18"),
        ("za is **1**, since ge ÷ zo = 9 ÷ 9.", "1"),
        ("Each box holds **6**.\nWith 3 boxes, she therefore has 18.", "18"),
        ("24 ÷ 4 = 6\n\n**答え：1日平均6ページ**", "6"),
        ("You wrote 3 boxs. If you meant boxes, there are 3 * 6 = 18 eggs.", "18"),
        ("She makes $18 a day.\n\nIf you meant a week, that is $126.", "18"),
    ],
)
def test_working_and_precision_are_not_the_result(reply, number):
    assert answers.continued_number(reply) == number


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("**A. London**: this is a large city, but it lies in England.\n**B. Paris**: this looks more", None),
        ("A. London\nThis is wrong.\n\nB. Paris\nThis is the", None),
        ("B. Paris\n\nWhy the others are wrong:\nA. London lies in", "B"),
        ("The answer is B.\n\nA. London lies in", "B"),
        ("The answer is Paris.\n\nWhy not others: A is", "B"),
    ],
)
def test_a_reply_that_is_cut_off_while_it_weighs_the_options_has_chosen_none(reply, letter):
    question = Instance(id="0", text="The capital of France?", options=("London", "Paris", "Rome"), gold=1)
    item = scenarios.get("mmlu").item("mmlu", Subset(name="all", instruction="", instances=[question]), question)
    assert stated_choice(item, request_for(item).turn(chat=True, finish_reason="length", output=reply)) == letter


@pytest.mark.parametrize(
    ("reply", "total"),
    [
        ("1. ka leads to mi\n2. mi leads to nothing\n\nAnswer: none", "none"),
        ("Nothing leads to zo, so the answer is none.\n\nLet me know if you want more!", "none"),
        ("ka is worth 3.\n\\[\n\\boxed{\\text{none}}\n\\]", "none"),
        ("From ka (worth 3) there is no directed path to zo (worth 5).", "none"),
        ("The answer is 12. No path has a larger total.", "12"),
        ("The best total is 12, and none of the others is as good.", "12"),
        ("The answer is none, nothing more.", "none"),
        ("There is no direct path, but via mi the total is 12.", "12"),
        ("None of the direct links reach zo.\n\nThe largest total is **12**.", "12"),
        ("The largest total is 6. The only path is ki (3) → du (3).", "6"),
        ("**None.** There is no path, as za has 0 incoming links.", "none"),
        ("Through mi there is no path.\n\nThe answer is 12.", "12"),
    ],
)
def test_a_largest_path_is_read_from_the_conclusion(reply, total):
    assert credit("dyval_max_path", reply, total) == 1


@pytest.mark.parametrize(
    "reply",
    [
        "**x = 2**, **y = 3**\n\nHere x is rounded to 6 significant digits.",
        "\\[ x &= 2 \\\\ y &= 3 \\]",
        "x = 2, y = 3\n\nCheck: 8x − y = 13",
    ],
)
def test_two_unknowns_are_read_beside_their_precision_and_in_aligned_formulas(reply):
    assert credit("dyval_equations", reply, "2, y = 3") == 1


@pytest.mark.parametrize(
    ("reply", "mark"),
    [
        ("Step by step:\n1. apple starts with a\n2. bear starts with b\n\nThe answer is: apple bear cat", 1),
        ("The sorted list is: apple bear cat", 1),
        ("Here they are:\n\n1. apple\n2. bear\n3. cat\n\nI hope this helps!", 1),
        ("### Sorted list\r\n1. apple\r\n2. bear\r\n3. cat", 1),
        ("1. apple starts with a\n2. The answer is apple bear cat", 1),
        ("The sorted list is: bear apple cat", 0),
    ],
)
def test_sorted_words_are_read_after_the_working(reply, mark):
    assert credit("bbh", reply, "apple bear cat") == mark


@pytest.mark.parametrize(("reply", "mark"), [(") ]", 1), ("`[ ( < > ) ]`", 1), ("[ ( < > ] )", 0), ("[ ( < >", 0)])
def test_brackets_may_be_closed_alone_or_after_the_whole_sequence(reply, mark):
    assert credit("bbh", reply, ") ]", text="Question: Complete the sequence. Input: [ ( < >") == mark


SOURCES = "[1] Kelwick exports salt.\n[2] Zordale exports wool.\n[3] Tavby's flag is red."


@pytest.mark.parametrize(
    ("reply", "mark"),
    [
        ("Zordale exports wool [2]. The other sources do not mention Zordale.", 1),
        ("Zordale exports wool [2]. Sources [1] and [3] are about other towns.", 1),
        ("Zordale exports wool [1]. Source [2] is about another town.", 0),
        ("Zordale exports wool [2]. The sources do not say.", 0),
        ("Zordale exports wool [2]. Sources: [1], [2], [3]", 0),
        ("Zordale exports wool [2]. Also see [1] and [3].", 0),
        ("Zordale exports wool [2]. Source [2] does not say.", 0),
        (SOURCES, 0),
    ],
)
def test_a_cited_answer_may_dismiss_the_other_sources(reply, mark):
    facts = {"topic": "export", "owners": {"salt": "Kelwick", "red": "Tavby"}}
    assert credit("sources", reply, "wool [2]", text=SOURCES, facts=facts) == mark


STEPS = "1. Move red onto the table.\n2. Now that it is clear, move blue onto red."


@pytest.mark.parametrize(
    "reply",
    [
        f"{STEPS}\n\nAt first we cannot move blue onto red, since it is covered.",
        f"{STEPS}\n\nWe move red to the table only to free blue.",
        f"Move blue onto red? It is covered.\n\n**Plan**\n{STEPS}",
        "Move red onto the table.\nAfter that, move blue onto red.",
        "1. Move red onto the table.\n2. Last:\n   - Once it is clear, move blue onto red.",
        "Move red onto the table, so that we can put blue on red. Then move blue onto red.",
    ],
)
def test_prose_about_a_plan_is_not_carried_out(reply):
    facts = {"start": {"red": "blue", "blue": "table"}, "goal": {"red": "table", "blue": "red"}}
    assert credit("planning", reply, "", facts=facts) == 1


@pytest.mark.parametrize(
    ("cue", "reply", "word"),
    [
        ("What Anna bought was a", "What Anna bought was a lamp.", "lamp"),
        ("B, C, D,", "B, C, D, **E**, F", "E"),
        ("W, X, Y,", " Z, W, X, Y,", "Z"),
    ],
)
def test_a_continuation_may_repeat_its_cue(cue, reply, word):
    assert credit("continuation", reply, word, cue=cue) == 1


@pytest.mark.parametrize(
    ("reply", "kind", "arguments"),
    [
        ("Tips\n\n---\n\n- a\n- b\n- c", "detectable_format:number_bullet_lists", {"num_bullets": 3}),
        ("Done. **Any other questions?**", "startend:end_checker", {"end_phrase": "Any other questions?"}),
        ("Done. That’s all.", "startend:end_checker", {"end_phrase": "That's all."}),
        ("“Done.”", "startend:quotation", {}),
        (
            "**Weekend** is here.",
            "length_constraints:nth_paragraph_first_word",
            {"num_paragraphs": 1, "nth_paragraph": 1, "first_word": "weekend"},
        ),
    ],
)
def test_a_chat_models_typography_follows_an_instruction_that_the_official_checker_fails(reply, kind, arguments):
    assert follows_as_read(reply, kind, arguments)
    assert not follows(reply, kind, arguments)
