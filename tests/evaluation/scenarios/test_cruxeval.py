from collections import Counter

import pytest

from evaluation.instances import Instance
from evaluation.scenarios.cruxeval import EXAMPLES, SCENARIO


def test_all_800_outputs_earn_full_marks_bare_and_in_chat_styles(mirror):
    instances = SCENARIO.load("all", 0).instances
    assert len({instance.id for instance in instances}) == 800
    for style in (" {}", "The output is `{}`.", "```python\nassert f(x) == {}\n```"):
        assert [case.id for case in instances if not SCENARIO.grade(case, style.format(case.model_answer)).credit] == []


def test_chance_is_what_the_commonest_output_earns(mirror):
    instances = SCENARIO.load("all", 0).instances
    [(commonest, _)] = Counter(instance.model_answer for instance in instances).most_common(1)
    assert sum(SCENARIO.grade(instance, commonest).credit for instance in instances) / 800 == SCENARIO.chance


@pytest.mark.parametrize("example", EXAMPLES)
def test_the_examples_show_what_their_code_really_returns(example):
    namespace = {}
    exec(example["code"], namespace)
    assert repr(eval(f"f({example['input']})", namespace)) == example["output"]


@pytest.mark.parametrize(("reply", "answer"), [("True", "True"), ("'1'", "'1'"), ("No idea.", None)])
def test_another_type_is_wrong_and_prose_is_unparsed(reply, answer):
    verdict = SCENARIO.grade(Instance(id="1", references=("1",)), reply)
    assert (verdict.answer, verdict.credit) == (answer, 0)
