"""The efficiency probe, for a local model: transformers' own generation, on the network as it was loaded."""

import time
from contextlib import suppress
from dataclasses import dataclass
from statistics import median
from typing import Any

import psutil
import pynvml
import torch

from evaluation.adapters.local.devices import cuda_devices, synchronise
from evaluation.adapters.speed_workload import ALONE_RUNS, LOAD, OUTPUT_TOKENS, PROBE_VERSION
from evaluation.formats.schema import Efficiency, Hardware

PROMPT_COUNT = ALONE_RUNS + LOAD
# NVML's counter moves about ten times a second, so a short measurement would be mostly error.
ENERGY_SECONDS = 2.0


@dataclass(frozen=True)
class _Timing:
    first_token: float
    total: float
    resident_bytes: int


def measure_network(
    network: Any, prompts: list[list[int]], hardware: Hardware, dtype: str, price_per_hour: float | None
) -> Efficiency:
    length = min(map(len, prompts))
    rows = torch.tensor([prompt[-length:] for prompt in prompts], device=network.device)
    gpus = cuda_devices(network)
    for gpu in gpus:
        torch.cuda.reset_peak_memory_stats(gpu)
    _generate(network, rows[:1], tokens=2)
    alone = [_generate(network, rows[run : run + 1]) for run in range(ALONE_RUNS)]
    before = millijoules(gpus)
    loaded = [_generate(network, rows[ALONE_RUNS:])]
    while before is not None and sum(run.total for run in loaded) < ENERGY_SECONDS:
        loaded.append(_generate(network, rows[ALONE_RUNS:]))
    after, seconds = millijoules(gpus), median(run.total for run in loaded)
    # A virtual machine gives processors of several generations one name.
    vectors = torch.backends.cpu.get_cpu_capability()
    where = hardware.accelerator or f"{hardware.cpu} ({vectors}), {torch.get_num_threads()} threads"
    return Efficiency(
        conditions=f"probe {PROBE_VERSION}, {f'{len(gpus)} × ' if len(gpus) > 1 else ''}{where}, {dtype}",
        seconds_to_first_token=median(run.first_token for run in alone),
        tokens_per_second=median((OUTPUT_TOKENS - 1) / (run.total - run.first_token) for run in alone),
        tokens_per_second_under_load=LOAD * OUTPUT_TOKENS / seconds,
        peak_memory_bytes=sum(map(torch.cuda.max_memory_allocated, gpus)) or max(run.resident_bytes for run in loaded),
        joules_per_token=(
            None if before is None or after is None else (after - before) / 1000 / (len(loaded) * LOAD * OUTPUT_TOKENS)
        ),
        cost_per_thousand_instances=None if price_per_hour is None else price_per_hour / 3600 * seconds / LOAD * 1000,
    )


def millijoules(gpus: list[torch.device]) -> int | None:
    """The energy that these GPUs have used so far, where NVML counts it."""
    if gpus:
        with suppress(pynvml.NVMLError):
            pynvml.nvmlInit()
            # By UUID, since CUDA_VISIBLE_DEVICES renumbers the devices for torch but not for NVML.
            names = [f"GPU-{torch.cuda.get_device_properties(gpu).uuid}" for gpu in gpus]
            return sum(
                pynvml.nvmlDeviceGetTotalEnergyConsumption(pynvml.nvmlDeviceGetHandleByUUID(one)) for one in names
            )
    return None


@torch.inference_mode()
def _generate(network: Any, rows: torch.Tensor, tokens: int = OUTPUT_TOKENS) -> _Timing:
    process = psutil.Process()
    moments: list[float] = []
    resident: list[int] = []

    def note_step(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        # Memory peaks while the prompt is read, or at the end, when the cache is largest.
        if len(moments) in (0, tokens - 1):
            synchronise(network.device)
            resident.append(process.memory_info().rss + _mps_bytes(network.device))
        moments.append(time.perf_counter())
        return logits

    synchronise(network.device)
    started = time.perf_counter()
    network.generate(
        rows,
        attention_mask=torch.ones_like(rows),
        do_sample=False,
        max_new_tokens=tokens,
        eos_token_id=None,
        logits_processor=[note_step],
    )
    return _Timing(moments[0] - started, moments[-1] - started, max(resident))


def _mps_bytes(device: torch.device) -> int:
    return torch.mps.driver_allocated_memory() if device.type == "mps" else 0
