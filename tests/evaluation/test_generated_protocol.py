from dataclasses import replace

import pytest

import evaluation
from evaluation import answers, suites
from evaluation.messages import Message
from evaluation.prompts import ASK_FOR_CONFIDENCE, LETTERS
from evaluation.running.planning import plan_scenario
from evaluation.solvers import ask_directly
from tests.support.items import marked, request_for
from tests.support.scripted import SMALL_SUITE, TalkingModel
from tests.support.tiny_models import CHAT_TEMPLATE, save_tiny_model


def right_letter(item):
    return LETTERS[item.instance.gold] if item.instance.options else item.instance.references[0]


def run(answer, confidence="100%"):
    return evaluation.evaluate(TalkingModel(SMALL_SUITE, answer, confidence), SMALL_SUITE)


def test_a_model_that_answers_rightly_and_surely_scores_one():
    record = run(lambda item: f"Answer: **{right_letter(item)}**")
    assert (record.header.protocol, record.scores.overall.value) == ("generated", 1)


def test_an_option_that_is_spelt_out_counts_as_its_letter():
    scenarios = run(lambda item: f"It is {item.instance.gold_texts[0]}").scores.scenarios
    assert [scenarios[name].metrics["accuracy"].value for name in ("grammar", "tracking", "brackets", "lookup")] == [
        1
    ] * 4


@pytest.mark.parametrize(
    ("stated", "skill", "unstated"), [("25%", 0, 0), ("About 70 percent.", 0.84, 0), ("Sure!", 0, 1)]
)
def test_calibration_comes_from_the_stated_confidence(stated, skill, unstated):
    metrics = run(right_letter, stated).scores.scenarios["lookup"].metrics
    assert (metrics["brier_skill"].value, metrics["confidence_unstated"].value) == pytest.approx((skill, unstated))


def test_a_reply_that_is_cut_off_while_weighing_the_options_has_chosen_none():
    item = plan_scenario(suites.get("quick"), "lookup")[0][0]
    said = ["Let's go through them.\n\n**A.** This would mean that the", "A. That is because the", "Answer: İ"]
    scored = [marked(suites.get("quick"), item, text, finish_reason="length") for text in said]
    assert [(one.answer, one.scores["truncated"]) for one in scored] == [(None, 1), ("A", 0), (None, 1)]


def test_a_turn_that_the_model_goes_on_to_invent_is_not_read():
    assert run(lambda item: f"{right_letter(item)}\n<|im_start|>user\nThe answer is Z").scores.overall.value == 1


def test_silence_earns_nothing_and_is_reported():
    record = run(lambda item: "")
    assert record.scores.overall.value == 0
    assert record.scores.scenarios["lookup"].metrics["unparsed"].value == 1
    assert {len(one.turns) for one in record.predictions} == {1}


def test_only_original_choice_questions_get_a_second_turn():
    for one in run(right_letter).predictions:
        assert len(one.turns) == (2 if one.option_count and not one.perturbation else 1)


def test_the_conversation_has_no_prefill_and_carries_the_models_own_answer():
    item = plan_scenario(suites.get("quick"), "grammar")[0][0]
    [asked] = next(solving := ask_directly(replace(item, protocol="generated", chat=True)))
    [follow_up] = solving.send([asked.turn(chat=True, finish_reason="stop", output="B, I think")])
    first, reply, second = follow_up.prompt.with_examples(0).as_messages()
    assert [first] == request_for(item, "generated", chat=True).prompt.as_messages()
    assert first.text.endswith(f" ...\nA. {item.instance.options[0]}\nB. {item.instance.options[1]}\nAnswer:")
    assert reply == Message("assistant", ("B, I think",))
    assert (second.role, second.text.startswith(ASK_FOR_CONFIDENCE.question)) == ("user", True)


def test_a_model_that_always_reasons_runs_the_generated_protocol_and_an_unclosed_block_is_cut_off(tmp_path):
    folder = save_tiny_model(tmp_path / "thinker", "llama", CHAT_TEMPLATE + "<think>\n")
    model = evaluation.load_model(folder, device="cpu", reasoning_tokens=5)
    [prediction] = evaluation.evaluate(model, scenario="brackets", limit=1, protocol="generated").predictions
    [turn] = prediction.turns
    assert (turn.reasoning_opened, turn.finish_reason, prediction.answer) == (True, "length", None)
    assert prediction.scores["truncated"] == 1
    assert model.setup.model_id != evaluation.load_model(folder, device="cpu").setup.model_id


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("85%", 0.85),
        ("**Confidence: 99.5 %**", 0.995),
        (" 85", 0.85),
        ("0.85", 0.85),
        ("Confidence: 1.0", 1),
        ("I'd say 8 out of 10.", 0.8),
        ("0", 0),
        ("1", 1),
        ("I'm not 100% sure; about 70%", 0.7),
        ("150%", None),
        ("1000%", None),
        ("There are 4 options.", None),
        ("", None),
    ],
)
def test_a_stated_confidence_is_read_in_its_usual_forms(text, expected):
    assert answers.extract_confidence(text) == pytest.approx(expected)
