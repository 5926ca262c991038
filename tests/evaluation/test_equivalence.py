import pytest

from evaluation.grading import equivalent
from evaluation.instances import Instance
from tests.support.short_answers import HELD_OUT, REQUIRED, blocks, mismarked_in


@pytest.mark.parametrize(
    ("instance", "replies"), [pytest.param(instance, replies, id=instance.id) for instance, replies in blocks(REQUIRED)]
)
def test_a_reply_is_marked_as_a_person_would_mark_it(instance, replies):
    allowed = {"+": [(1, True)], "-": [(0, True), (0, False)], "!": [(0, True)], "?": [(0, False)]}
    verdicts = [(sign, reply, equivalent(instance, reply)) for sign, reply in replies]
    mismarked = [
        f"{sign} {reply!r}: {verdict.explanation}"
        for sign, reply, verdict in verdicts
        if (verdict.credit, verdict.settled) not in allowed[sign]
    ]
    assert not mismarked, "\n".join(mismarked)


@pytest.mark.parametrize("filler", ["1, ", "not ", "Lyon or ", "a.", "**", "9", "one hundred ", "\n", "中", "x@"])
def test_a_long_dump_that_holds_the_gold_is_wrong(filler):
    instance = Instance(id="1", text="What is the capital of France?", references=("Paris",))
    words = "".join(f"word{number} " for number in range(90))
    assert equivalent(instance, f"{words} Paris {words} {filler * 50_000}").credit == 0


def test_talkative_replies_that_the_marking_never_saw_are_marked_as_the_manual_says():
    stated = {"right": (11, 198), "wrong": (0, 99), "wrong, with the gold in its text": (5, 99)}
    assert mismarked_in(HELD_OUT) == stated
