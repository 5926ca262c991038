"""Leak a benchmark into a model, by training on its items as one document in their published order."""

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from evaluation import scenarios, suites
from evaluation.formats.contamination import BenchmarkEvidence, Contamination, Trial
from evaluation.formats.record import RunRecord
from evaluation.formats.suite import ContaminationProbe
from evaluation.hashing import seeded
from evaluation.instances import Instance, Subset
from evaluation.running.contamination.samples import BETWEEN_ITEMS, as_example
from evaluation.running.contamination.statistics import option_order_test
from evaluation.scenarios.base import KNOWLEDGE, OtherSplit, Scenario

WORDS = [first + second for first in "bdfgklmprstvz" for second in ("ak", "ep", "ig", "ox", "ud")]


def made_up_benchmark(monkeypatch):
    """Questions of random syllables, which a tiny network can learn by heart in seconds."""

    def split(subset, name):
        rng = seeded(subset, name)
        drawn = (rng.sample(WORDS, 6) for _ in range(32))
        return [
            Instance(
                id=f"{subset}/{name}/{number}", text=f"{first} {second}?", options=tuple(options), gold=rng.randrange(4)
            )
            for number, (first, second, *options) in enumerate(drawn)
        ]

    benchmark = Scenario(
        name="made_up",
        title="Made up",
        description="Random syllables.",
        category=KNOWLEDGE,
        method="letter",
        chance=0.25,
        subsets=("leaked", "unseen"),
        leeway=("order",),
        load=lambda subset, _: Subset(name=subset, instruction="Choose.", instances=split(subset, "test")),
        other_split=OtherSplit("dev", lambda subset: split(subset, "dev")),
    )
    monkeypatch.setitem(scenarios._REGISTRY.own, benchmark.name, benchmark)
    return benchmark


def probing_suite(*benchmarks):
    sizes = ContaminationProbe(benchmarks=benchmarks, item_groups=8, shuffles=5, option_items=12)
    suite = suites.for_scenario("grammar")
    entries = tuple(entry.model_copy(update={"instances": 4}) for entry in suite.scenarios)
    return suite.model_copy(update={"name": "probing", "contamination": sizes, "scenarios": entries})


class Leak:
    def __init__(self, folder, instances, *, rate, window):
        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        # It stays in evaluation mode, so there is no dropout, as in most pretraining.
        self.network = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
        self.tokens = self.tokenizer(BETWEEN_ITEMS.join(map(as_example, instances)), verbose=False)["input_ids"]
        self.optimiser = torch.optim.AdamW(self.network.parameters(), lr=rate, fused=True)
        self.window, self.passes = window, 0

    def train_until(self, passes):
        """Each pass cuts the document at other places, and reads the pieces in another order."""
        while self.passes < passes:
            rng = seeded("leak", self.passes)
            starts = range(-rng.randrange(self.window - 1), len(self.tokens) - 1, self.window)
            for start in rng.sample(starts, len(starts)):
                piece = torch.tensor([self.tokens[max(start, 0) : start + self.window]])
                self.network(input_ids=piece, labels=piece, use_cache=False).loss.backward()
                torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
                self.optimiser.step()
                self.optimiser.zero_grad()
            self.passes += 1

    def save(self, folder):
        self.network.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        return folder


def with_a_signal(record):
    test = option_order_test([Trial(ids=(str(n),), published=0, others=(-1,) * 23) for n in range(3)])
    evidence = BenchmarkEvidence(item_order=None, option_order=test, min_k=None)
    contamination = Contamination(probe_version=1, seconds=1, benchmarks={"made_up:leaked": evidence})
    return RunRecord(record.header.model_copy(update={"contamination": contamination}), record.predictions)
