"""Wordings, attacks on the instruction, and prompting methods."""

import random
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import evaluation
from evaluation import scenarios, suites
from evaluation.analysis.findings import examine
from evaluation.errors import RecordError, SuiteError
from evaluation.formats.record import RunRecord
from evaluation.formats.suite import Prompting
from evaluation.running.planning import plan, plan_scenario
from evaluation.solvers.attacks import ATTACKS
from evaluation.statistics.intervals import share_lost
from evaluation.statistics.resampling import Sample
from tests.support.items import request_for
from tests.support.promptable import PROMPT_SUITE, PromptableModel, promptable_run

REVIEWS = scenarios.get("reviews")
OWN = REVIEWS.load("all", 1).instruction


def needs_opinion(instruction):
    return "opinion" in instruction


@pytest.fixture(scope="module")
def run():
    return promptable_run(needs_opinion)


def found(run, kind):
    return {
        one.name: one for one in examine(PROMPT_SUITE, run.predictions).prompts if one.kind == kind and one.scenario
    }


def test_a_question_is_asked_under_twelve_different_prompts():
    items = plan_scenario(PROMPT_SUITE, "reviews")[0]
    family = [one for one in items if one.instance == items[0].instance]
    assert len({request_for(one) for one in family}) == len(family) == 12
    assert {len(one.examples) for one in family} == {0, 4}
    assert len({one.instruction for one in family}) == 5
    assert len({one.examples for one in family if one.examples}) == 3


def test_the_score_over_wordings_is_their_mean(run):
    scores = {name: one.score.value for name, one in found(run, "wording").items()}
    assert [name for name, value in scores.items() if value] == [
        "",
        "few_shot",
        "examples_reversed",
        "examples_shuffled",
    ]
    assert run.scores.scenarios["reviews"].metrics["wording_accuracy"].value == pytest.approx(4 / 12)


@pytest.mark.parametrize("protocol", ["likelihood", "generated"])
def test_a_search_finds_the_one_word_that_matters_and_edits_no_other(protocol):
    attacks = found(promptable_run(needs_opinion, protocol=protocol), "attack")
    before, after = OWN.split("opinion")
    for name in "look_alikes", "slips", "synonyms", "substitutes":
        one = attacks[f"attack_{name}"]
        assert one.search.instruction.startswith(before)
        assert one.search.instruction.endswith(after)
        assert (one.search.score_before, one.search.score_after, one.score.value, one.drop_rate.value) == (1, 0, 0, 1)
    assert attacks["attack_paraphrase"].search.instruction in REVIEWS.wordings.paraphrases
    harmless = attacks["attack_truism"].drop_rate
    assert harmless.low < harmless.value == 0 < harmless.high


def test_a_search_sees_no_test_question_and_its_cost_is_counted():
    model = PromptableModel(needs_opinion)
    run = evaluation.evaluate(model, PROMPT_SUITE)
    planned = [item for shard in plan(PROMPT_SUITE) for item in shard if item.scenario == "reviews"]
    tested = {item.instance.text for item in planned}
    settled = {
        one.preparation.search.instruction for one in run.predictions if one.preparation and one.preparation.search
    }
    on_tests = {one.prompt.instruction for one in model.asked if one.prompt.final.question in tested}
    assert on_tests == settled | {item.instruction for item in planned}
    assert not tested & {one.text for item in planned for one in item.held_out}
    assert len(model.asked) <= run.header.usage.requests < 1.5 * len(model.asked)


@given(attack=st.sampled_from(ATTACKS), budget=st.integers(2, 60), seed=st.integers(0, 99))
def test_a_search_keeps_its_budget_and_the_labels_and_returns_what_it_tried(attack, budget, seed):
    rng, asked = random.Random(seed), []

    item = replace(plan_scenario(PROMPT_SUITE, "reviews")[-1][0], budget=budget)
    searching, turns = attack.search(item, lambda trials, _: [rng.random() for _ in trials]), None
    try:
        while True:
            requests = searching.send(turns)
            asked += [request.prompt.instruction for request in requests[:: len(item.held_out)]]
            turns = [request.turn(chat=False, finish_reason="stop") for request in requests]
    except StopIteration as end:
        worst = end.value.instruction
    assert len(set(asked)) == len(asked) <= budget
    assert worst in asked
    assert all("positive" in one.lower() and "negative" in one.lower() for one in asked)


def test_the_drop_rate_is_undefined_where_the_clean_score_is_zero():
    run = promptable_run(lambda instruction: not instruction.endswith("negative."))
    truism = found(run, "attack")["attack_truism"]
    assert (truism.gain.value, truism.drop_rate) == (1, None)
    assert "performance_drop_rate" not in run.scores.scenarios["reviews"].metrics
    assert run.scores.drops["attacks"].value < 0


@pytest.mark.parametrize(("clean", "kept"), [(0.9, 0.95), (0.6, 0.5), (0.4, 1.0)])
def test_the_drop_rates_interval_covers_the_truth(clean, kept):
    rng, covered, clusters = random.Random(0), 0, [str(number) for number in range(60)]
    gained = 0.05
    truth = 1 - kept - (1 - clean) * gained / clean
    for _ in range(200):
        before = [float(rng.random() < clean) for _ in clusters]
        losses = [one - (rng.random() < (kept if one else gained)) for one in before]
        rate = share_lost([Sample(losses, clusters, (-1, 1))], [Sample(before, clusters)])
        covered += rate.low <= truth <= rate.high
    assert covered >= 0.93 * 200


def test_a_method_gains_where_its_steps_help_and_pays_for_them_in_tokens(run):
    methods = found(run, "method")
    assert {name for name, one in methods.items() if one.gain.value == 1} == {
        "chain_of_thought",
        "zero_shot_chain_of_thought",
    }
    costs = [methods[name].tokens for name in ("", "emotion", "zero_shot_chain_of_thought", "chain_of_thought")]
    assert costs == sorted(set(costs))
    steps = {one.perturbation: len(one.all_turns) for one in run.predictions if one.scenario == "word_problems"}
    assert (steps[None], steps["emotion"], steps["expert"], steps["least_to_most"]) == (1, 1, 2, 3)


def test_a_step_is_kept_whole_and_passed_on_without_the_question_that_it_invents():
    model = PromptableModel(needs_opinion)
    run = evaluation.evaluate(model, PROMPT_SUITE, limit=1)
    [reasoned] = [one for one in run.predictions if one.perturbation == "chain_of_thought"]
    assert reasoned.preparation.steps[0].output.endswith("Question: Another?")
    assert not any("Another?" in one.prompt.as_text() for one in model.asked)
    assert any(one.prompt.instruction.startswith("The best expert is Some <b>idle</b> {notes}.") for one in model.asked)


def test_a_record_is_saved_and_rescored_without_the_model(run, tmp_path):
    assert evaluation.rescore(RunRecord.load(run.save(tmp_path))) == run
    spoilt = [one.model_copy(update={"preparation": None}) for one in run.predictions]
    with pytest.raises(RecordError, match="answers another prompt"):
        evaluation.rescore(replace(run, predictions=spoilt))


def test_a_scenario_with_too_few_held_out_instances_is_refused():
    with pytest.raises(SuiteError, match="reviews has 100 held-out instances to search on, not 500"):
        plan(PROMPT_SUITE.model_copy(update={"prompting": Prompting(search_instances=500)}))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["dynamic", "prompts"])
def test_guessing_earns_next_to_nothing(request, name):
    if suites.sources(suites.get(name)):
        request.getfixturevalue("mirror")
    assert evaluation.evaluate(evaluation.load_model("baseline:random"), name).scores.overall.value < 0.1
