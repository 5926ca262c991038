"""A device's best matrix-multiply rate, as a yardstick for the engine."""

import time

import torch

from evaluation.adapters.local.devices import synchronise
from evaluation.adapters.local.engine.kernels import OneDnnLinear, has_cpu_kernels

_REPEATS = 6


@torch.inference_mode()
def matmul_rate(device: torch.device, dtype: str) -> float:
    """Operations a second, in the best of several large products with the best kernel."""
    size = 1536 if device.type == "cpu" else 8192
    matrix = torch.randn(size, size, device=device, dtype=getattr(torch, dtype))
    kernels = [lambda: matrix @ matrix]
    if has_cpu_kernels(device, matrix.dtype):
        kernels.append(lambda: OneDnnLinear(matrix, None)(matrix))
    seconds = []
    for kernel in kernels * _REPEATS:
        started = time.perf_counter()
        kernel()
        synchronise(device)
        seconds.append(time.perf_counter() - started)
    return 2 * size**3 / min(seconds)
