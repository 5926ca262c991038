"""Check a device on a small random network, which needs no download. Prints a DeviceReport."""

import copy
import sys
import time
from contextlib import ExitStack
from typing import Any

import torch
import transformers

from evaluation.adapters.hardware import describe_hardware
from evaluation.adapters.isolated.checkup import Comparison, DeviceReport
from evaluation.adapters.local import devices
from evaluation.adapters.local.engine.budget import budget_for
from evaluation.adapters.local.engine.fast import FastEngine
from evaluation.adapters.local.engine.kernels import use_cpu_kernels
from evaluation.adapters.local.engine.plain import PlainEngine
from evaluation.adapters.local.engine.probe import TOLERANCE, Probe
from evaluation.adapters.local.engine.tasks import Engine, ScoreTask
from evaluation.adapters.local.matmul import matmul_rate
from evaluation.errors import ModelError

_VOCABULARY = 2048
_CONFIG = {
    "vocab_size": _VOCABULARY,
    "hidden_size": 256,
    "intermediate_size": 768,
    "num_hidden_layers": 4,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    # Large enough that attention matters, so that a wrong mask would show.
    "initializer_range": 0.06,
}


def examine(requested: str | None) -> DeviceReport:
    device = devices.pick_device(requested)
    default = devices.pick_dtype(None, device)
    # Before this check takes any of it.
    room = devices.room_for_weights(device)
    torch.manual_seed(0)
    on_cpu = transformers.LlamaForCausalLM(transformers.LlamaConfig(**_CONFIG)).eval().requires_grad_(False)
    stem = _tokens(12)
    pairs = [(stem, _tokens(15)) for _ in range(3)]
    comparisons = []
    for dtype in dict.fromkeys(["float32", default]):
        network = copy.deepcopy(on_cpu).to(device, getattr(torch, dtype))
        plain, fast, tolerance = (
            PlainEngine(network),
            FastEngine(network, budget_for(network)),
            TOLERANCE[network.dtype],
        )
        probe, plain_speed = Probe(plain, pairs), _speed(plain, network)
        use_cpu_kernels(network, ExitStack())
        against = {"the plain path": probe}
        if device.type != "cpu" and dtype == "float32":
            against["the plain path on the CPU"] = Probe(PlainEngine(on_cpu), pairs)
        comparisons += [
            Comparison(what=f"{dtype} against {name}", difference=one.disagreement(fast), tolerance=tolerance)
            for name, one in against.items()
        ]
    return DeviceReport(
        device_class=device.type,
        name=devices.accelerator_name(device) or describe_hardware().cpu,
        dtype=default,
        comparisons=comparisons,
        fast_tokens_per_second=_speed(fast, network),
        plain_tokens_per_second=plain_speed,
        operations_per_second=matmul_rate(device, default),
        memory_bytes=room,
    )


def _speed(engine: Engine, network: Any) -> float:
    """Prompt tokens a second, on questions that share their examples."""
    examples = _tokens(192)
    tasks = [ScoreTask(examples + _tokens(32), _tokens(1)) for _ in range(8 if network.device.type == "cpu" else 256)]
    engine.score(tasks[:1])
    started = time.perf_counter()
    engine.score(tasks)
    return sum(task.length for task in tasks) / (time.perf_counter() - started)


def _tokens(count: int) -> list[int]:
    return torch.randint(_VOCABULARY, (count,)).tolist()


if __name__ == "__main__":
    try:
        print(examine(sys.argv[1] or None).model_dump_json())
    except ModelError as error:
        sys.exit(str(error))
