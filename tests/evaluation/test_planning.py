from dataclasses import replace

import pytest

from evaluation import scenarios, suites
from evaluation.errors import SuiteError
from evaluation.instances import Instance, Subset
from evaluation.prompts import sample_examples
from evaluation.running.planning import plan, plan_scenario
from tests.support.items import request_for


def question(number, answer):
    return Instance(id=str(number), text=f"Question: Q{number}?", options=(answer, "other"), gold=0)


def exam(monkeypatch, instances, pool):
    subset = Subset(name="all", instruction="An exam.", instances=instances, example_pool=pool)
    scenario = replace(scenarios.get("mmlu"), name="exam", subsets=("all",), load=lambda *_: subset)
    monkeypatch.setitem(scenarios._REGISTRY.own, "exam", scenario)
    return plan(suites.for_scenario("exam"))[0]


def test_a_prompt_is_laid_out_as_in_helm(monkeypatch):
    [item] = exam(monkeypatch, [question(1, "yes")], [question(2, "no")])
    assert request_for(item).continuations == (" A", " B")
    assert request_for(item).prompt.as_text() == (
        "An exam.\n\nQuestion: Q2?\nA. no\nB. other\nAnswer: A\n\nQuestion: Q1?\nA. yes\nB. other\nAnswer:"
    )


def test_a_question_is_never_its_own_example(monkeypatch):
    [item] = exam(monkeypatch, [question(1, "yes")], [replace(question(1, "yes"), id="twin"), question(2, "no")])
    assert [example.id for example in item.examples] == ["2"]


def test_examples_go_round_the_answers_commonest_first():
    pool = [question(number, answer) for number, answer in enumerate("xxxxyyz")]
    assert [example.gold_texts[0] for example in sample_examples(pool, 5)] == list("xyzxy")
    assert len(sample_examples(pool, 50)) == 7


def test_small_samples_nest_in_large_ones_with_the_same_requests():
    small, large = (
        {request_for(item) for shard in plan_scenario(suites.get("quick"), "grammar", limit) for item in shard}
        for limit in (7, 60)
    )
    assert small < large


def test_an_instance_and_its_copies_share_a_shard():
    shards = plan_scenario(suites.get("quick"), "grammar")
    assert [len({item.instance.id for item in shard}) for shard in shards] == [60, 60, 60, 20]


def test_no_stop_string_can_cut_a_right_answer():
    for item in (item for shard in plan(suites.get("quick")) for item in shard):
        assert not any(mark in gold for mark in request_for(item).stop for gold in item.instance.gold_texts)


def test_a_suite_can_leave_a_sub_group_out_and_a_misspelt_one_is_refused():
    def groups(*without):
        entry = suites.SuiteScenario(name="tracking", instances=10, without=without)
        suite = suites.get("quick").model_copy(update={"scenarios": (entry,)})
        return [item.group for item in plan(suite)[0]]

    assert groups("people") == ["objects"] * 10
    with pytest.raises(SuiteError, match="Did you mean 'people'"):
        groups("peple")
