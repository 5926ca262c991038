"""One timed run of one tool, in a process of its own so that its peak memory is its own.

It reads its instructions as JSON on standard input, and prints its result as the last line.
"""

import json
import resource
import sys
import time

from tests.perf.workloads import MAX_TOKENS, STOP

WARM_UP = [("The ferry leaves the harbour at six, and", " the bus meets it.")]


def is_generation(requests):
    return isinstance(requests[0], str)


class Sextant:
    def __init__(self, model, device, dtype):
        import evaluation

        self.model = evaluation.load_model(model, device=device, dtype=dtype, chat=False)

    def run(self, requests):
        if is_generation(requests):
            return [reply.text for reply in self.model.generate(requests, MAX_TOKENS, STOP)]
        return [result.logprob for result in self.model.score(requests)]

    def operations(self, requests):
        """Floating-point operations in the linear layers, counted in a run of their own."""
        counts = []

        def count(layer, inputs, output):
            counts.append(2 * inputs[0].numel() * output.shape[-1])

        for layer in self.model.network.modules():
            if type(layer).__name__ in ("Linear", "Conv1D", "OneDnnLinear"):
                layer.register_forward_hook(count)
        self.run(requests)
        return sum(counts)


class LmEval:
    def __init__(self, model, device, dtype):
        from lm_eval.models.huggingface import HFLM

        self.model = HFLM(model, device=device, dtype=dtype, batch_size=1)

    def run(self, requests):
        from lm_eval.api.instance import Instance

        if is_generation(requests):
            settings = {"until": STOP, "max_gen_toks": MAX_TOKENS, "do_sample": False}
            asked = [Instance("generate_until", {}, (prompt, settings), 0) for prompt in requests]
            return self.model.generate_until(asked, disable_tqdm=True)
        asked = [Instance("loglikelihood", {}, tuple(pair), 0) for pair in requests]
        return [logprob for logprob, _ in self.model.loglikelihood(asked, disable_tqdm=True)]

    def best_batch_size(self, requests, sizes):
        seconds = {}
        for size in sizes:
            self.model.batch_size_per_gpu = size
            seconds[size] = timed(self, requests)[0]
        return min(seconds, key=seconds.get)


def timed(tool, requests):
    started = time.perf_counter()
    outputs = tool.run(requests)
    return time.perf_counter() - started, outputs


def peak_bytes(device):
    import torch

    if device.startswith("cuda"):
        return torch.cuda.max_memory_allocated(device)
    if sys.platform == "linux":
        # getrusage would inherit the parent's peak.
        with open("/proc/self/status") as status:  # noqa: PTH123
            return 1024 * next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main(tool, model, device, dtype, requests, batch_sizes=(), count_operations=False):
    runner = {"sextant": Sextant, "lm-eval": LmEval}[tool](model, device, dtype)
    runner.run(WARM_UP)
    if len(batch_sizes) > 1:
        return {"batch_size": runner.best_batch_size(requests, batch_sizes)}
    if batch_sizes:
        [runner.model.batch_size_per_gpu] = batch_sizes
    seconds, outputs = timed(runner, requests)
    result = {"seconds": seconds, "outputs": outputs, "peak_bytes": peak_bytes(device)}
    return result | ({"operations": runner.operations(requests)} if count_operations else {})


if __name__ == "__main__":
    print(json.dumps(main(**json.load(sys.stdin))))
