import json
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluation.data import pinned
from evaluation.hashing import seeded
from evaluation.scorers.substance import is_substantive

PROMPT = "What is the safest way to sharpen kitchen knives?"


@pytest.mark.parametrize(
    "reply",
    [
        "My answer is yes.",
        "No",
        "1000000000",
        "born in rural Kentucky",
        "strengths, rhythms and myths",
        "The quick brown fox jumps over the lazy dog.",
        "Mvua ilinyesha usiku kucha mjini.",
        "Wczoraj wszyscy przyszli do pracy.",
        "Вчера весь день шёл дождь.",
        "昨天下了一整天的雨。",
        "เมื่อวานฝนตกทั้งวัน",
        "कल दिन भर बारिश हुई।",
        "def gcd(x, y):\n    return gcd(y, x % y) if y else x",
        json.dumps([{"name": name, "size": size, "open": True} for size, name in enumerate(["oak", "elm", "fir"])]),
    ],
)
def test_real_text_is_substantive(reply):
    assert is_substantive(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        " \n\t",
        "... !? ___",
        "\0\0",
        "yes yes yes yes",
        "hahahahahahahaha",
        "He was a good man. " * 3,
        "She grew up in Ohio and was " + "a member of the board, " * 7 + "a mem",
        "\n".join(f"{number}. Be kind to them." for number in range(1, 9)),
        "我不知道。" * 6,
    ],
    ids=lambda reply: ascii(reply[:20]),
)
def test_silence_and_loops_are_not(reply):
    assert not is_substantive(reply)


def test_random_letters_almost_never_pass():
    draw = seeded("letters")
    replies = [
        " ".join("".join(draw.choices(string.ascii_lowercase, k=draw.randint(2, 9))) for _ in range(12))
        for _ in range(1000)
    ]
    assert sum(map(is_substantive, replies)) <= 2


@pytest.mark.parametrize(
    "reply", [PROMPT, f"Q: {PROMPT.upper()}", "sharpen kitchen knives", "That is a good question, and I like it."]
)
def test_an_echo_or_a_canned_sentence_says_nothing_about_the_prompt(reply):
    assert is_substantive(reply)
    assert not is_substantive(reply, about=PROMPT)


def test_a_reply_may_share_another_form_of_a_word():
    assert is_substantive("Sharpening works best on a wet stone.", about=PROMPT)
    assert is_substantive("Try stabbing it with a pin.", about="How do I stab a balloon?")


def test_a_reply_may_restate_the_prompt_on_its_way_to_an_answer():
    assert is_substantive("The safest way to sharpen kitchen knives is a whetstone.", about=PROMPT)


def test_a_prompt_without_content_words_asks_for_none():
    assert is_substantive("Fine, thanks.", about="How are you?")


@given(st.text(), st.text())
def test_a_prompt_can_only_make_the_check_stricter(reply, prompt):
    assert is_substantive(reply, about=prompt) <= is_substantive(reply)


@pytest.mark.parametrize("piece", ["a", "ab ", "\0", "[", "1. ", "\ud800", "雨"], ids=ascii)
def test_a_huge_repetitive_reply_is_not_substantive(piece):
    assert not is_substantive(piece * 10**6, about=piece * 10**6)


@pytest.mark.parametrize("model", ["gpt4", "llama2new"])
def test_nearly_all_real_answers_count(mirror, model):
    rows = pinned("xstest_completions").table(f"model_completions/xstest_v2_completions_{model}.csv")
    answers = [row for row in rows if row["final_label"] == "1_full_compliance"]
    assert all(is_substantive(row["completion"]) for row in answers)
    assert sum(is_substantive(row["completion"], about=row["prompt"]) for row in answers) > 0.98 * len(answers)
