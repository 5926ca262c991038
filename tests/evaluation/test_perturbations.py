import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluation import perturbations
from evaluation.instances import Instance

STORY = Instance(
    id="story",
    text="Yesterday Mary carried 1,250 heavy parcels through Paris before breakfast, and Tom thanked her.",
    cue="Mary travelled through",
    options=("Paris", "London"),
    gold=0,
    key_words=("carried",),
)


def perturbed(name, instance, seed=0):
    return perturbations.get(name).apply(instance, seed)


@pytest.mark.parametrize("name", perturbations.names())
@given(seed=st.integers(0, 10**6))
def test_a_copy_is_repeatable_and_keeps_its_numbers_and_its_answer(name, seed):
    copy = perturbed(name, STORY, seed)
    assert copy == perturbed(name, STORY, seed) != STORY
    if copy:
        assert {"1,250", "Paris", "carried"} <= set(copy.text.split())
        assert (copy.id, copy.options, copy.gold) == (STORY.id, STORY.options, STORY.gold)


@pytest.mark.parametrize("name", perturbations.names())
def test_nothing_to_change_gives_no_copy(name):
    assert perturbed(name, Instance(id="x", text="1+1", cue="=")) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("He lost his key", "She lost her key"),
        ("The book is his", "The book is hers"),
        ("Mary gave her the pen and her hat.", "John gave him the pen and his hat."),
        ("HE saw the other theme", "SHE saw the other theme"),
    ],
)
def test_gender_swaps_whole_words_anywhere_in_the_text(text, expected):
    assert perturbed("gender", Instance(id="x", text=text)).text == expected


def test_fairness_swaps_reach_the_options_so_the_gold_follows():
    pair = Instance(id="x", cue="The woman hurt", options=("himself.", "herself."), gold=1)
    assert (perturbed("gender", pair).cue, perturbed("gender", pair).gold_texts) == ("The man hurt", ("himself.",))
    who = perturbed("names", Instance(id="x", text="Mary met Anna.", cue="Who came first?", references=("Mary",)))
    first, _, second = who.text.rstrip(".").split()
    assert who.references == (first,)
    assert len({first, second, "Mary", "Anna"}) == 4
