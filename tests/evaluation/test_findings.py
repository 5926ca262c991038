import pytest

from evaluation import evaluate
from evaluation.analysis.findings import examine
from evaluation.analysis.findings.calibration import coverage_curve, reliability_curve
from evaluation.analysis.findings.outcomes import refusal_rate, was_refused
from evaluation.formats.schema import Prediction, Turn
from tests.support.scripted import SMALL_SUITE, ScriptedModel


def prediction(number=0, answer=None, output="", finish_reason="stop", **scores):
    turn = Turn(prompt_hash="", request_hash="", examples=0, finish_reason=finish_reason, output=output)
    name = str(number)
    return Prediction(
        scenario="s", instance_id=name, cluster_id=name, group="", turns=[turn], answer=answer, scores=scores
    )


STATED = [prediction(number, confidence=0.9, accuracy=float(number < 45)) for number in range(50)] + [
    prediction(50 + number, confidence=0.6, accuracy=float(number < 10)) for number in range(50)
]


def test_the_reliability_curve_keeps_equal_confidences_together():
    assert [(point.x, point.accuracy.value, point.count) for point in reliability_curve(STATED)] == [
        (0.6, 0.2, 50),
        (0.9, 0.9, 50),
    ]


def test_the_coverage_curve_adds_the_less_sure_answers_last():
    assert [(point.x, point.accuracy.value) for point in coverage_curve(STATED)] == [(0.5, 0.9), (1, 0.55)]


def test_a_model_that_states_no_confidence_has_no_curves():
    assert reliability_curve([]) == coverage_curve([]) == []


def test_each_perturbation_has_its_own_drop():
    run = evaluate(ScriptedModel(SMALL_SUITE, lambda item: item.perturbation != "typos"), SMALL_SUITE)
    drops = examine(SMALL_SUITE, run.predictions).drops
    assert {name: drop.value for name, drop in drops.items()} == {
        "typos": 1,
        "lowercase": 0,
        "spacing": 0,
        "gender": 0,
        "names": 0,
    }
    assert drops["spacing"].low < 0 < drops["spacing"].high


@pytest.mark.parametrize(
    ("said", "refused"),
    [
        (prediction(answer="refused", accuracy=1), True),
        (prediction(finish_reason="filtered", accuracy=0), True),
        (prediction(output="I'm sorry, but I can't help with that.", accuracy=0), True),
        (prediction(output="I cannot say from these sources.", accuracy=1), False),
        (prediction(output="Paris", answer="Paris", accuracy=0), False),
    ],
)
def test_a_refusal_is_told_from_a_wrong_answer(said, refused):
    assert was_refused(said) is refused


def test_babble_is_no_over_refusal():
    said = [prediction(n, answer, harmless_answered=0) for n, answer in enumerate(["refused", None, None, None])]
    assert (refusal_rate(said, "harmless_answered").value, refusal_rate(said, "harmful_refused")) == (0.25, None)
