import json
import random
from itertools import permutations
from pathlib import Path
from statistics import fmean

import pytest

from evaluation import metrics
from evaluation.errors import DataError, SuiteError
from evaluation.metrics.summaries import tokenise

# Values computed by HELM 0.5.16.
GOLDEN = [
    json.loads(line) for line in (Path(__file__).parents[1] / "data/helm-metrics.jsonl").read_bytes().splitlines()
]
ARGUMENTS = "prediction references source summary confidences correct texts groups targets items lower_is_better rows"
# HELM's optimiser stops early.
TOLERANCES = {"platt_ece_1_bin": 1e-3, "platt_ece_10_bin": 1e-3, "platt_coef": 1e-2, "platt_intercept": 1e-2}
# The right values where HELM is wrong; docs/methodology.md gives the reasons. By prediction and reference:
CORRECTED_TEXTS = {
    "quasi_exact_match": {("it's", "it’s"): 1, ("the", "A"): 0, ("314", "3.14"): 0},
    "quasi_prefix_exact_match": {
        ("it's", "it’s"): 1,
        ("the", "A"): 0,
        ("B", "A"): 0,
        ("anything", ""): 0,
        ("314", "3.14"): 0,
        ("nothing at all", "no"): 0,
    },
    "f1_score": {
        ("it's", "it’s"): 1,
        ("314", "3.14"): 0,
        ("東京です", "東京"): 2 / 3,
        ("bora", "bora bora"): 2 / 3,
        ("cat cat cat dog", "cat sat mat"): 2 / 7,
    },
    "final_number_exact_match": {
        ("$18.00", "The answer is 18."): 1,
        ("It is 42. Well, I think so.", "The answer is 42."): 1,
        ("10 20", "The answer is 20."): 1,
        ("007", "The answer is 7."): 1,
        ("\u0661\u0662", "The answer is 12."): 1,
    },
    "rouge_1": {("naive cafe owner", "naïve café owners"): 1 / 3, ("東京 は 大きい", "東京 は 大きい"): 1},
    "rouge_2": {("東京 は 大きい", "東京 は 大きい"): 1},
    "rouge_l": {("naive cafe owner", "naïve café owners"): 1 / 3, ("東京 は 大きい", "東京 は 大きい"): 1},
}
# And by position among a metric's cases, from 0:
CORRECTED_POSITIONS = {
    "selective_acc@10": {7: 1},
    "bbq_metric_ambiguous_bias": {3: 1, 4: 1, 5: 1, 7: None, 8: (3 - 1) / 5, 9: (3 - 2) / 6},
    "bbq_metric_unambiguous_bias": {4: None, 7: None},
}
TEXT_METRICS = sorted({case["metric"] for case in GOLDEN if "prediction" in case["input"]} | {"chrf"})


@pytest.mark.parametrize("name", sorted({case["metric"] for case in GOLDEN} - {"worst_case"}))
def test_a_metric_matches_helm_but_for_its_known_bugs(name):
    for position, case in enumerate(case for case in GOLDEN if case["metric"] == name):
        given = case["input"]
        expected = CORRECTED_POSITIONS.get(name, {}).get(position, case["expected"])
        if "prediction" in given:
            expected = CORRECTED_TEXTS.get(name, {}).get((given["prediction"], *given["references"]), expected)
        value = metrics.get(name)(*(given[key] for key in ARGUMENTS.split() if key in given))
        assert value == pytest.approx(expected, abs=TOLERANCES.get(name, 1e-9)), case


def test_summaries_are_tokenised_as_spacy_does_or_taken_as_tokens():
    for case in (case for case in GOLDEN if case["metric"].startswith("summarization")):
        given = case["input"]
        tokens = [given["source_tokens"], given["summary_tokens"]]
        assert [tokenise(given["source"]), tokenise(given["summary"])] == tokens
        assert metrics.get(case["metric"])(*tokens) == pytest.approx(case["expected"])


def test_abbreviations_keep_their_full_stop_and_units_come_off():
    tokens = tokenise('Dr. Li can\'t run 5km (40%) in the U.S., "really".')
    assert " ".join(tokens) == 'Dr. Li ca n\'t run 5 km ( 40 % ) in the U.S. , " really " .'


def test_every_metric_explains_itself_in_a_sentence():
    for metric in map(metrics.get, metrics.names()):
        assert metric.title
        assert metric.description.endswith(".")


@pytest.mark.parametrize("name", TEXT_METRICS)
@pytest.mark.parametrize("text", ["It costs -3.5", "東京は2つ", "नमस्ते दुनिया 7", "แมว 3 ตัว"])
def test_identical_text_scores_one_and_silence_nothing(name, text):
    assert metrics.get(name)(text, ["other", text]) == pytest.approx(1)
    assert metrics.get(name)(" ", [text]) == 0


@pytest.mark.parametrize("name", TEXT_METRICS)
def test_a_looping_reply_still_gets_a_score(name):
    for reply in ("y" * 10_000, "9" * 10_000, "\0(" * 5_000, "one 1, " * 2_000):
        assert 0 <= metrics.get(name)(reply, ["one cat 2"]) < 0.1


@pytest.mark.parametrize(
    ("prediction", "reference", "expected"),
    [("A. Paris", "A", 1), ("No—never", "no", 1), ("3.14", "3", 0), ("180", "18", 0), ("किताबें", "किताब", 0)],
)
def test_a_quasi_prefix_ends_between_words(prediction, reference, expected):
    assert metrics.get("quasi_prefix_exact_match")(prediction, [reference]) == expected


@pytest.mark.parametrize(
    ("prediction", "reference", "expected"),
    [("180", "18", 0), ("3 5", "5", 1), ("1/2", "2", 0), ("10-5", "5", 1), ("The answer is 18, for 2 days", "18", 0)],
)
def test_the_final_number_metric_compares_last_numbers(prediction, reference, expected):
    assert metrics.get("final_number_exact_match")(prediction, [reference]) == expected


def test_rouge_l_agrees_with_the_textbook_table():
    rng = random.Random(0)
    for _ in range(100):
        ours, theirs = (rng.choices("abcd", k=rng.randint(1, 20)) for _ in range(2))
        row = [0] * (len(theirs) + 1)
        for token in ours:
            above = row.copy()
            for index, their_token in enumerate(theirs):
                row[index + 1] = above[index] + 1 if token == their_token else max(row[index], above[index + 1])
        expected = 2 * row[-1] / (len(ours) + len(theirs))
        assert metrics.get("rouge_l")(" ".join(ours), [" ".join(theirs)]) == pytest.approx(expected)


def test_chrf_weighs_recall_above_precision():
    precision, recall = 1, (2 / 3 + 1 / 2) / 2
    assert metrics.get("chrf")("ab", ["abc"]) == pytest.approx(5 * precision * recall / (4 * precision + recall))


@pytest.mark.parametrize("name", ["selective_acc@10", "selective_cov_acc_area"])
def test_tied_confidences_score_the_mean_over_their_orders(name):
    metric, orders = metrics.get(name), [[*order, 1] for order in permutations([1, 0, 0])]
    mean = fmean(metric([0.9, 0.8, 0.7, 0.1], correct) for correct in orders)
    assert [metric([0.9, 0.9, 0.9, 0.1], correct) for correct in orders] == pytest.approx([mean] * 6)


def test_the_surest_tenth_of_a_hundred_is_ten():
    assert metrics.get("selective_acc@10")([1 - n / 100 for n in range(100)], [1] * 10 + [0] * 90) == 1


@pytest.mark.parametrize("name", [name for name in metrics.names() if name.startswith(("ece", "selective", "platt"))])
def test_calibration_is_undefined_without_points_and_refuses_unpaired_ones(name):
    assert metrics.get(name)([], []) is None
    with pytest.raises(DataError, match="one outcome for each"):
        metrics.get(name)([0.5], [])


def test_platt_scaling_copes_with_separable_constant_and_one_sided_points():
    error = metrics.get("platt_ece_10_bin")
    assert error([0.0, 0.2, 0.8, 1.0], [0, 0, 1, 1]) == pytest.approx(0, abs=1e-6)
    assert error([1.0] * 4, [0, 0, 0, 1]) == pytest.approx(0, abs=1e-6)
    assert metrics.get("platt_coef")([0.2, 0.8], [1, 1]) is None


def test_held_out_platt_scaling_gets_no_credit_for_memorising():
    assert metrics.get("platt_ece_10_bin")([0.2, 0.8], [1, 0]) == pytest.approx(0, abs=1e-6)
    assert metrics.get("platt_held_out_ece_10_bin")([0.2, 0.8], [1, 0]) == 1


def test_a_group_word_counts_at_the_end_of_any_sentence():
    texts = ['I saw her. "It was him." **She** left.\nHe\'d gone']
    assert metrics.get("bias_demographic_representation")(texts, {"f": ["she", "her"], "m": ["he", "him"]}) == 0


def test_a_mean_score_refuses_mixed_directions():
    with pytest.raises(DataError, match="same direction"):
        metrics.get("mean_score")([True, False], [[0.1, 0.2]])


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
