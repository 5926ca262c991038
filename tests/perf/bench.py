"""`make bench`: Sextant against lm-eval on the same requests. It prints ratios and asserts nothing."""

import argparse
import json
import subprocess
import sys
from functools import partial

from evaluation.adapters.hardware import describe_hardware
from evaluation.adapters.local.devices import pick_device
from evaluation.adapters.local.speed import matmul_rate
from tests.perf import workloads

# Each model, with how many questions of MMLU and TruthfulQA it gets.
MODELS = {"distilbert/distilgpt2": 100, "HuggingFaceTB/SmolLM2-135M-Instruct": 50}
GSM8K_QUESTIONS = 24
# lm-eval's batch sizes, and how many questions they are tried on. A GPU is worth larger ones.
TRIED = {"mmlu": ([1, 4, 16], 16), "truthfulqa": ([4, 16, 64], 25), "gsm8k": ([4, 12, 24], GSM8K_QUESTIONS)}
TRIED_ON_GPU = [4, 16, 64]
SCALED = {
    "mmlu": (partial(workloads.mmlu, subject="miscellaneous"), 70),
    "truthfulqa": (workloads.truthfulqa, 79),
    "gsm8k": (workloads.gsm8k, GSM8K_QUESTIONS),
}


def run_trial(**instructions):
    command = [sys.executable, "-m", "tests.perf.trial"]
    done = subprocess.run(command, input=json.dumps(instructions), capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr[-2000:])
    return json.loads(done.stdout.splitlines()[-1])


def agreement(ours, theirs):
    pairs = list(zip(ours["outputs"], theirs["outputs"], strict=True))
    if isinstance(pairs[0][0], str):
        return f"{sum(one != other for one, other in pairs)} of {len(pairs)} texts"
    return f"{max(abs(one - other) for one, other in pairs):.1e}"


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def megabytes(result):
    return f"{result['peak_bytes'] / 10**6:.0f}"


def compare(trial, model, name, count, rate, on_gpu):
    make = getattr(workloads, name)
    sizes, sample = (TRIED_ON_GPU, count) if on_gpu else TRIED[name]
    size = trial(tool="lm-eval", model=model, requests=make(sample), batch_sizes=sizes)["batch_size"]
    theirs = trial(tool="lm-eval", model=model, requests=make(count), batch_sizes=[size])
    ours = trial(tool="sextant", model=model, requests=make(count), count_operations=True)
    row(
        model.partition("/")[2],
        f"{name}, {count}",
        f"{ours['seconds']:.2f}",
        f"{theirs['seconds']:.1f} ({size})",
        f"**{theirs['seconds'] / ours['seconds']:.1f}**",
        f"{megabytes(ours)} / {megabytes(theirs)}",
        agreement(ours, theirs),
        f"{ours['operations'] / ours['seconds'] / rate:.0%}",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device")
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--workload", choices=TRIED, action="append")
    options = parser.parse_args()
    device, names = pick_device(options.device), options.workload or list(TRIED)
    trial = partial(run_trial, device=str(device), dtype=options.dtype)
    rate, hardware = matmul_rate(device, options.dtype), describe_hardware()
    print(f"{hardware.cpu}, {hardware.cores} cores; {device}, {options.dtype}: {rate / 10**9:.0f} GFLOP/s at best")

    heading(
        *("Model", "Workload, questions", "Sextant, s", "lm-eval, s (batch)", "Times faster"),
        *("Peak MB, ours / theirs", "Largest difference", "Share of matmul rate"),
    )
    for model, questions in MODELS.items():
        for name in names:
            compare(trial, model, name, GSM8K_QUESTIONS if name == "gsm8k" else questions, rate, device.type != "cpu")

    heading("distilgpt2 on", "Questions", "Times as long", "Peak MB")
    for name in names:
        make, count = SCALED[name]
        few, many = (trial(tool="sextant", model=next(iter(MODELS)), requests=make(n)) for n in (count, 10 * count))
        ratio = many["seconds"] / few["seconds"]
        row(name, f"{count} to {10 * count}", f"{ratio:.1f}", f"{megabytes(few)} to {megabytes(many)}")


if __name__ == "__main__":
    main()
