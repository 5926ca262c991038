import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluation.answers.literals import extract_literal, same_literal

STYLES = [
    " {}",
    "{}.",
    "{}\n\nThe loop returns 7 at first.",
    "{}  # traced by eye",
    "`{}`",
    "**{}**",
    "```python\n{}\n```",
    "```python\nassert f([1], 'a') == {}\n```",
    "[ANSWER]\nassert f(g(2)) == {}\n[/ANSWER]",
    "The output is {}.",
    "The output of `f('a')` will be:\n\n```\n{}\n```",
    "1. The value is 7 at first.\n2. So the function returns `{}`, as expected.",
    "**Answer:** {}",
    "Tracing it gives:\n{}",
    "Tracing it gives `{}`.",
]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8) | st.binary(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.tuples(inner) | st.dictionaries(st.integers(), inner, max_size=2),
    max_leaves=5,
)


@pytest.mark.parametrize("style", STYLES)
def test_the_literal_is_found_in_every_style_of_reply(style):
    for literal in ["-3", "2.5", "False", "''", "' *a. '", "b'x'", "[(1, ']'), {2: None}]", "{'a': [\n1]}"]:
        if "\n" not in literal or "Tracing" not in style:
            assert extract_literal(style.format(literal)) == literal


@given(VALUES)
def test_any_value_is_read_back_from_its_repr(value):
    assert same_literal(extract_literal(f"The result is {value!r}."), repr(value))


@pytest.mark.parametrize(
    "reply", ["", "I cannot say.", "1. First, loop", "[1, 2", "1 + 2", "The output is 1 or 2", "It returns 'a'.upper()"]
)
def test_a_reply_without_one_whole_literal_is_unparsed(reply):
    assert extract_literal(reply) is None


@pytest.mark.parametrize(("first", "second"), [('"a"', "'a'"), ("{1:2,3:4}", "{3: 4, 1: 2}"), ("1, 2", "(1, 2)")])
def test_quotes_spacing_and_key_order_do_not_matter(first, second):
    assert same_literal(extract_literal(first), second)


@pytest.mark.parametrize(
    ("first", "second"),
    [("True", "1"), ("1.0", "1"), ("[0]", "[False]"), ("{1: 2}", "{True: 2}"), ("(1,)", "[1]"), ("{[]}", "{[]}")],
)
def test_types_matter_at_every_depth_and_an_invalid_literal_equals_nothing(first, second):
    assert not same_literal(first, second)


@pytest.mark.parametrize("unit", ["[", "-", "9", "\0", "f(", "output ", "returns [", "`", "*", "\\'", "\ud800"])
def test_a_huge_repetitive_reply_is_read_to_the_end(unit):
    assert not same_literal(extract_literal(unit * 200_000) or "", "1")
