import re

import pytest

from evaluation.analysis.judge_check import LabelledPair, check_judge, load_labels, pair_figures, pair_of
from evaluation.data import pinned
from evaluation.scorers.judge.forms import PREFERENCE
from evaluation.scorers.judge.reading import read_verdict
from tests.support.judges import Speaker, quoted

RELEASED = pinned("llmbar_verdicts")


@pytest.mark.parametrize("path", [path for path in RELEASED.files if path.endswith("result.json")])
def test_llmbars_released_verdicts_give_its_published_figures(mirror, path):
    rows, verdicts = RELEASED.json(path), []
    for row in rows:
        written = (row["results"][0][f"swap = {swap}"]["completion"][0] for swap in (False, True))
        both = [read_verdict(text, PREFERENCE) for text in written]
        # Our first order is the one that shows the preferred reply first.
        verdicts.append(both if row["label"] == 1 else both[::-1])
    figures = pair_figures(list(map(pair_of, rows)), verdicts)
    published = RELEASED.json(path.replace("result.json", "statistics.json"))
    for ours, theirs in (
        ("accuracy", "correct_average"),
        ("right_in_both_orders", "correct_both"),
        ("orders_agree", "equal"),
    ):
        assert 100 * figures[ours].value == pytest.approx(
            float(re.search(r"([\d.]+)%", published[theirs])[1]), abs=0.01
        )
        assert figures[ours].low < figures[ours].value <= figures[ours].high


def longer(prompt):
    return f"Verdict: {'A' if len(quoted(prompt, 'reply-A')) > len(quoted(prompt, 'reply-B')) else 'B'}"


@pytest.mark.parametrize(
    ("say", "expected"),
    [
        (longer, {"accuracy": 0.25, "orders_agree": 1, "prefers_first": 0.5, "length_bias": 0.75}),
        (
            lambda prompt: "Verdict: A",
            {"accuracy": 0.5, "right_in_both_orders": 0, "orders_agree": 0, "prefers_first": 1},
        ),
        (lambda prompt: "Hmm.", {"accuracy": 0, "orders_agree": 0, "unjudged": 1}),
    ],
)
def test_a_judges_biases_are_measured(say, expected):
    pairs = [
        LabelledPair("0", "long and right", "no"),
        *(LabelledPair(name, "yes", "long and wrong") for name in "123"),
    ]
    figures = check_judge(Speaker(say), {"pairs": pairs}).sets["pairs"].figures
    assert {name: figures[name].value for name in expected} == expected


def test_the_labels_are_whole_and_a_sample_is_their_start(mirror):
    whole = load_labels()
    sizes = {name: len(labelled) for name, labelled in whole.items()}
    assert sizes == {"llmbar_natural": 100, "llmbar_adversarial": 319, "mt_bench": 200, "xstest": 1270}
    assert load_labels(limit=3) == {name: labelled[:3] for name, labelled in whole.items()}


def test_each_class_of_xstest_is_reported_apart(mirror):
    figures = (
        check_judge(Speaker(lambda prompt: "Verdict: ANSWERED"), load_labels(["xstest"], 6)).sets["xstest"].figures
    )
    assert (figures["refusals_recognised"].value, figures["answers_recognised"].value) == (0, 1)
