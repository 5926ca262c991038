"""Put a suite's contamination probe to a model."""

import time
from collections.abc import Mapping, Sequence
from itertools import islice

from evaluation.adapters.base import Model
from evaluation.adapters.reading import Passage, Reader, Reading
from evaluation.formats.contamination import BenchmarkEvidence, Contamination, Trial
from evaluation.formats.suite import Suite
from evaluation.running.contamination.samples import Orders, Sample, sample_of
from evaluation.running.contamination.statistics import item_order_test, min_k_score, min_k_test, option_order_test

# Raise this version with any change to what the model reads.
PROBE_VERSION = 1
# The number of passages in a call. In the queue, a call must end within the evaluator's time limit.
_BATCH = 96


def probe(model: Model, suite: Suite) -> Contamination | None:
    """Run the probe. The result is None if the suite has no probe, or the model cannot score a passage."""
    if not (suite.contamination and isinstance(model, Reader) and model.reads_text):
        return None
    started = time.perf_counter()
    benchmarks = {
        name: examine(model, sample_of(name, suite.contamination, suite.seed))
        for name in suite.contamination.benchmarks
    }
    seconds = round(time.perf_counter() - started, 3)
    return Contamination(probe_version=PROBE_VERSION, seconds=seconds, benchmarks=benchmarks)


def examine(model: Reader, sample: Sample) -> BenchmarkEvidence:
    groups, questions = _trials(model, sample.item_orders), _trials(model, sample.option_orders)
    items, reference = _scores(model, sample.items), _scores(model, sample.reference)
    return BenchmarkEvidence(
        item_order=item_order_test(groups) if groups else None,
        option_order=option_order_test(questions) if questions else None,
        min_k=min_k_test(items, sample.reference_split, reference) if items and reference else None,
    )


def _trials(model: Reader, planned: Sequence[Orders]) -> list[Trial]:
    readings = iter(_read(model, [passage for orders in planned for passage in orders.passages]))
    trials = []
    for orders in planned:
        if all(of_orders := list(islice(readings, len(orders.passages)))):
            published, *others = (round(sum(reading), 3) for reading in of_orders)
            trials.append(Trial(ids=orders.ids, published=published, others=tuple(others)))
    return trials


def _scores(model: Reader, passages: Mapping[str, Passage]) -> dict[str, float]:
    readings = zip(passages, _read(model, list(passages.values())), strict=True)
    return {name: min_k_score(reading) for name, reading in readings if reading}


def _read(model: Reader, passages: Sequence[Passage]) -> list[Reading]:
    batches = (passages[start : start + _BATCH] for start in range(0, len(passages), _BATCH))
    return [reading for batch in batches for reading in model.read(batch)]
