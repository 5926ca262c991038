import json
from pathlib import Path

import pytest

from evaluation import metrics
from evaluation.errors import SuiteError

# Values computed by HELM 0.5.16.
GOLDEN = [
    json.loads(line) for line in (Path(__file__).parents[1] / "data/helm-metrics.jsonl").read_bytes().splitlines()
]
# Where HELM is wrong; docs/methodology.md gives the reasons.
CORRECTED = {
    ("quasi_exact_match", "it's", "it’s"): 1,
    ("quasi_exact_match", "the", "A"): 0,
    ("quasi_exact_match", "314", "3.14"): 0,
    ("f1_score", "it's", "it’s"): 1,
    ("f1_score", "314", "3.14"): 0,
    ("f1_score", "東京です", "東京"): 2 / 3,
    ("f1_score", "bora", "bora bora"): 2 / 3,
    ("f1_score", "cat cat cat dog", "cat sat mat"): 2 / 7,
}


@pytest.mark.parametrize("name", sorted({case["metric"] for case in GOLDEN} - {"worst_case"}))
def test_a_metric_matches_helm_but_for_its_known_bugs(name):
    for case in (case for case in GOLDEN if case["metric"] == name):
        given, expected = case["input"], case["expected"]
        if "prediction" in given:
            found = metrics.get(name)(given["prediction"], given["references"])
            expected = CORRECTED.get((name, given["prediction"], *given["references"]), expected)
        else:
            found = metrics.get(name)(given["confidences"], given["correct"])
        assert found == pytest.approx(expected, abs=1e-9), case


def test_overlap_works_beyond_english():
    f1 = metrics.get("f1_score")
    assert f1("北京", ["北京市"]) == pytest.approx(0.8)
    assert f1("नमस्ते\u00a0दुनिया", ["नमस्ते दुनिया"]) == 1
    assert f1("cafe", ["café"]) == 0


def test_a_sign_is_part_of_a_number():
    assert metrics.get("quasi_exact_match")("-5", ["5"]) == 0


@pytest.mark.parametrize(("probabilities", "skill"), [([1, 0, 0, 0], 1), ([0.25] * 4, 0), ([0, 1], -3)])
def test_brier_skill_is_zero_for_an_even_guess(probabilities, skill):
    assert metrics.get("brier_skill")(probabilities, 0) == pytest.approx(skill)


def test_an_unknown_metric_gets_a_suggestion():
    with pytest.raises(SuiteError, match="Did you mean 'f1_score'"):
        metrics.get("f1-score")
