"""`python -m tests.perf.contamination`: fine-tune a model on one benchmark's test items, and probe it as it goes.

It prints the table in docs/contamination.md, and asserts nothing.
"""

import argparse
import tempfile
import time

import evaluation
from evaluation import scenarios, suites
from evaluation.adapters.checkpoints import locate
from evaluation.analysis.contamination import TITLES, outcomes
from evaluation.formats.suite import ContaminationProbe
from evaluation.running.contamination.probe import probe
from tests.support.leaking import Leak


def cell(outcome):
    if not (result := outcome.result):
        return "does not apply"
    if outcome.test == "min_k":
        found = f"AUC {result.auc.value:.2f} ({result.auc.low:.2f} to {result.auc.high:.2f})"
    else:
        found = f"{result.wins} of {len(result.trials)}"
    text = f"{found}, p = {outcome.adjusted_p:.2g}"
    return f"**{text}**" if outcome.is_signal else text


def report(folder, suite, passes):
    found = outcomes(probe(evaluation.load_model(folder, device="cpu"), suite))
    for benchmark in suite.contamination.benchmarks:
        cells = [cell(one) for one in found if one.benchmark == benchmark]
        print(f"| {passes} | `{benchmark}` | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="distilbert/distilgpt2")
    parser.add_argument("--leaked", default="mmlu:world_religions")
    parser.add_argument("--others", nargs="+", default=["mmlu:management"])
    parser.add_argument("--passes", type=int, nargs="+", default=[1, 5])
    parser.add_argument("--rate", type=float, default=2e-4)
    options = parser.parse_args()
    sizes = ContaminationProbe(benchmarks=(options.leaked, *options.others))
    suite = suites.for_scenario(options.leaked).model_copy(update={"contamination": sizes})
    scenario, subsets = scenarios.select(options.leaked)
    instances = [one for name in subsets for one in scenario.load(name, suite.seed).instances]
    checkpoint = locate(options.model, None)
    leak = Leak(checkpoint.folder, instances, rate=options.rate, window=256)
    print(f"{options.model} at {checkpoint.info.revision}: {len(instances)} items, {len(leak.tokens)} tokens\n")
    print(f"| Passes | Benchmark | {' | '.join(TITLES.values())} |\n|---|---|---|---|---|")
    report(checkpoint.folder, suite, 0)
    for passes in sorted(options.passes):
        leak.train_until(passes)
        with tempfile.TemporaryDirectory() as folder:
            report(leak.save(folder), suite, passes)
    print(f"\n{time.process_time() / 60:.1f} CPU-minutes")


if __name__ == "__main__":
    main()
