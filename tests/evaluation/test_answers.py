import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluation import answers


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("B", "B"),
        (" b\n", "B"),
        ("(B)", "B"),
        ("B.", "B"),
        ("A", "A"),
        ("Answer: **B**", "B"),
        ("**Answer:** B) Paris", "B"),
        ("answer: b", "B"),
        ("answer: a", "A"),
        ("The correct answer is (C).", "C"),
        ("The answer is A because it floats.", "A"),
        ("The answer is a kind of fish, so D.", "D"),
        ("Answer: A. Wait, no. Final answer: C", "C"),
        ("A good choice is D", "D"),
        ("A dog is not a fish.", None),
        ("I think it is C, not A.", "C"),
        ("C. Vitamin D", "C"),
        ("D\n\nQuestion: which?\nA. one\nB. two", "D"),
        ("A. one\nB. two\nC. three\nD. four", None),
        ("The answer is A or B.", None),
        (r"So $\boxed{\text{D}}$", "D"),
        ('{"answer": "C"}', "C"),
        ("<think>Answer: A</think>B", "B"),
        ("<think>Answer: A", None),
        ("Answer: E", None),
        ("Answer: Because", None),
        ("", None),
    ],
)
def test_the_choice_is_read_as_a_person_would(text, expected):
    assert answers.extract_choice(text, letters="ABCD") == expected


def test_the_pronoun_is_not_the_ninth_option():
    assert answers.extract_choice("I would pick J.", letters="ABCDEFGHIJ") == "J"


@given(st.text())
def test_any_text_gives_one_of_the_letters_or_none(text):
    assert answers.extract_choice(text) in (None, *"ABCD")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" 35, 37,", "35"),
        (" **goat**.", "goat"),
        (" -5 ", "-5"),
        (" 1,000.", "1,000"),
        (" ...", None),
        (" Zürich", "Zürich"),
    ],
)
def test_the_first_word_comes_without_its_punctuation(text, expected):
    assert answers.first_word(text) == expected
