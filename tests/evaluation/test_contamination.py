"""The probe's statistics, and the probe on real networks that have and have not seen a benchmark."""

import math
import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import stats

import evaluation
from evaluation import scenarios, suites
from evaluation.adapters.reading import Passage
from evaluation.analysis.contamination import outcomes
from evaluation.errors import SuiteError
from evaluation.formats.contamination import Trial
from evaluation.formats.record import RunRecord
from evaluation.instances import Instance
from evaluation.running.contamination import samples, statistics
from evaluation.running.contamination.probe import probe
from tests.support.leaking import WORDS, Leak, made_up_benchmark, probing_suite
from tests.support.tiny_models import save_tiny_model


def random_trials(rng, count, others, lead=0.0):
    return [
        Trial(ids=("x",), published=rng.gauss(lead, 1), others=tuple(rng.gauss(0, 1) for _ in range(others)))
        for _ in range(count)
    ]


def test_the_option_order_test_is_the_binomial_test():
    result = statistics.option_order_test(random_trials(random.Random(1), 40, 23, lead=1))
    assert result.p_value == pytest.approx(stats.binomtest(result.wins, 40, 1 / 24, "greater").pvalue, rel=1e-3)


def test_the_min_k_test_is_mann_and_whitneys():
    rng = random.Random(2)
    items, reference = ({str(n): rng.gauss(mean, 1) for n in range(30)} for mean in (0.6, 0))
    result = statistics.min_k_test(items, "dev", reference)
    expected = stats.mannwhitneyu([*items.values()], [*reference.values()], False, "greater", method="asymptotic")
    assert (result.auc.value, result.p_value) == pytest.approx((expected.statistic / 900, expected.pvalue), rel=1e-3)
    assert result.auc.low < result.auc.value < result.auc.high


def test_the_item_order_test_raises_false_alarms_at_its_stated_rate(monkeypatch):
    monkeypatch.setattr(statistics, "RESHUFFLES", 999)
    rng = random.Random(3)
    p_values = np.array([statistics.item_order_test(random_trials(rng, 16, 2)).p_value for _ in range(600)])
    assert 0.025 < (p_values <= 0.05).mean() < 0.075
    assert statistics.item_order_test(random_trials(rng, 16, 2, lead=3)).p_value <= 0.002


def test_holm_adjusts_in_the_order_given():
    assert statistics.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


@pytest.mark.parametrize(
    ("options", "is_arbitrary"),
    [
        (("Oslo", "Bern", "Rome", "Kyiv"), True),
        (("Bern", "Kyiv", "Oslo", "Rome"), False),
        (("12", "7", "30", "9"), False),
        (("Oslo", "Bern", "Rome", "None of the above"), False),
        (("wet, hot", "wet, cold", "dry, hot", "dry, cold"), False),
        (("Oslo", "Bern"), False),
    ],
)
def test_options_whose_order_anyone_could_guess_are_left_out(options, is_arbitrary):
    assert samples.has_arbitrary_options(Instance(id="1", text="Which?", options=options, gold=0)) == is_arbitrary


def test_standardised_readings_follow_the_formula_of_min_k_plus_plus(tiny_llama):
    model = evaluation.load_model(tiny_llama, device="cpu")
    scaled, raw, too_long = model.read([Passage("", "A cat", True), Passage("", "A cat"), Passage("", "x" * 600)])
    tokens = model.tokenizer("A cat", return_tensors="pt")["input_ids"]
    with torch.no_grad():
        logprobs = model.network(tokens).logits[0, :-1].double().log_softmax(-1)
    chosen, mean = logprobs.gather(1, tokens[0, 1:, None])[:, 0], (logprobs.exp() * logprobs).sum(-1)
    deviation = ((logprobs.exp() * logprobs**2).sum(-1) - mean**2).sqrt()
    assert raw == pytest.approx(chosen.tolist(), abs=1e-3)
    assert scaled == pytest.approx(((chosen - mean) / deviation).tolist(), abs=1e-3)
    assert too_long == ()


@pytest.mark.slow
def test_all_three_tests_fire_on_leaked_items_and_not_before_or_on_other_items(tmp_path, monkeypatch):
    benchmark = made_up_benchmark(monkeypatch)
    suite = probing_suite("made_up:leaked", "made_up:unseen")
    sizes = {"hidden_size": 64, "intermediate_size": 256, "head_dim": 16, "initializer_range": 0.02}
    folder = save_tiny_model(tmp_path / "before", "llama", **sizes)
    leak = Leak(folder, benchmark.load("leaked", suite.seed).instances, rate=3e-3, window=128)
    leak.train_until(100)

    def signals(folder):
        tests = outcomes(probe(evaluation.load_model(folder, device="cpu"), suite))
        assert all(outcome.result for outcome in tests)
        return [(outcome.benchmark, outcome.test) for outcome in tests if outcome.is_signal]

    assert signals(folder) == []
    leaked = [("made_up:leaked", test) for test in ("item_order", "option_order", "min_k")]
    assert signals(leak.save(tmp_path / "after")) == leaked


def test_a_record_keeps_the_evidence_and_none_of_the_text(tiny_llama, tmp_path, monkeypatch):
    made_up_benchmark(monkeypatch)
    model, suite = evaluation.load_model(tiny_llama, device="cpu"), probing_suite("made_up:leaked")
    run = evaluation.evaluate(model, suite, out=tmp_path)
    assert RunRecord.load(tmp_path).header.contamination == run.header.contamination
    assert all(math.isfinite(outcome.adjusted_p) for outcome in outcomes(run.header.contamination))
    assert not any(f"{word} " in run.header.contamination.model_dump_json() for word in WORDS)
    assert evaluation.evaluate(model, suite, limit=1).header.contamination is None
    assert evaluation.evaluate(evaluation.load_model("baseline:random"), suite).header.contamination is None


def test_a_benchmark_without_a_second_split_is_refused_with_those_that_suit():
    with pytest.raises(SuiteError, match=r"piqa cannot be probed.*Choose from: gsm8k, mmlu"):
        scenarios.other_split_of("piqa")


@pytest.mark.parametrize("benchmark", ["mmlu", "gsm8k"])
def test_the_shipped_probe_reads_neighbours_in_their_published_order(mirror, benchmark):
    suite = suites.get("prompts")
    sample = samples.sample_of(benchmark, suite.contamination, suite.seed)
    scenario, subsets = scenarios.select(benchmark)
    published = [item for name in subsets for item in scenario.load(name, suite.seed).instances]
    places = {item.id: place for place, item in enumerate(published)}
    assert len(sample.item_orders) == suite.contamination.item_groups
    for orders in sample.item_orders:
        start, (first, *others) = places[orders.ids[0]], orders.passages
        assert first.context + first.text == "\n\n".join(map(samples.as_example, published[start : start + 4]))
        assert all(
            passage != first and replace(passage, text=sorted(passage.text)) == replace(first, text=sorted(first.text))
            for passage in others
        )
    assert sample.items.keys() <= places.keys()
    assert not sample.reference.keys() & places.keys()
