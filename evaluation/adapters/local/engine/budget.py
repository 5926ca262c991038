"""How much the fast engine takes on at once, and what it does when that proves too much."""

import functools
import gc
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import psutil
import torch

from evaluation.adapters.local.devices import cuda_devices
from evaluation.errors import OutOfMemoryError

logger = logging.getLogger(__name__)
_CPU_CACHE_BYTES = 256 * 2**20
_LONG_BUDGET = 128


@dataclass(frozen=True)
class Budget:
    # Tree nodes in one pass through the network.
    pass_tokens: int = 512
    # Nodes that attend together. Smaller blocks waste less on masked keys; larger ones launch less.
    block_tokens: int = 128
    # Positions whose logits are held at once, and so also replies written at once.
    logit_rows: int = 128
    # Tokens whose keys and values are held for the replies being written.
    cache_tokens: int = 8192
    # The same for long budgets, most of which go unused. A CPU pays only for the memory that is written to.
    reserved_tokens: int = 1
    # Steps between looks at the replies. Each look makes the host wait for the device.
    steps_per_look: int = 1

    def cache_for(self, new_tokens: int) -> int:
        return max(self.cache_tokens, self.reserved_tokens) if new_tokens >= _LONG_BUDGET else self.cache_tokens

    def halved(self) -> Self:
        sizes = ("pass_tokens", "block_tokens", "logit_rows", "cache_tokens", "reserved_tokens")
        return replace(self, **{size: max(1, getattr(self, size) // 2) for size in sizes})


def budget_for(network: Any) -> Budget:
    if network.device.type == "cpu":
        # Fixed, since larger passes are no faster here, and so that runs on one machine repeat to the last bit.
        cache_tokens = max(2048, _CPU_CACHE_BYTES // _cache_bytes_a_token(network))
        return Budget(
            cache_tokens=cache_tokens,
            reserved_tokens=psutil.virtual_memory().total // 4 // _cache_bytes_a_token(network),
        )
    return budget_within(network, _free_bytes(network))


def budget_within(network: Any, free_bytes: int) -> Budget:
    """A quarter of the free memory for a pass, an eighth for logits and two fifths for the cache."""
    config = network.config.get_text_config()
    width = 8 * config.hidden_size + 4 * (getattr(config, "intermediate_size", None) or 4 * config.hidden_size)

    def fitting(share: float, each: int, most: int) -> int:
        # Powers of two, so that small changes in free memory do not change the rounding.
        return min(most, 1 << (max(1, int(free_bytes * share / each)).bit_length() - 1))

    return Budget(
        pass_tokens=fitting(1 / 4, width * network.dtype.itemsize, most=8192),
        block_tokens=1024,
        logit_rows=fitting(1 / 8, config.vocab_size * (4 + network.dtype.itemsize), most=1024),
        cache_tokens=fitting(2 / 5, _cache_bytes_a_token(network), most=2**20),
        steps_per_look=8,
    )


def is_out_of_memory(error: BaseException) -> bool:
    """Only CUDA's allocator has an error type for it."""
    said = isinstance(error, RuntimeError) and any(one in str(error) for one in ("out of memory", "t allocate memory"))
    return said or isinstance(error, torch.OutOfMemoryError | MemoryError)


Task = TypeVar("Task")
Result = TypeVar("Result")
Work = Callable[[Any, Sequence[Task]], list[Result]]


def within_memory(work: Work[Task, Result]) -> Work[Task, Result]:
    """For an engine's methods: on running out of memory, halve its budget for good and start again."""

    @functools.wraps(work)
    def retrying(engine: Any, tasks: Sequence[Task]) -> list[Result]:
        while True:
            try:
                return work(engine, tasks)
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
            # Outside the handler, whose traceback would keep the tensors alive.
            gc.collect()
            torch.cuda.empty_cache()
            budget = getattr(engine, "budget", None)
            if budget is None or budget.halved() == budget:
                raise OutOfMemoryError(
                    "The device ran out of memory on a single input. Try bfloat16 or a larger device."
                )
            engine.budget = budget.halved()
            logger.warning("Out of memory. Going on with %d tokens a pass.", engine.budget.pass_tokens)

    return retrying


def _cache_bytes_a_token(network: Any) -> int:
    config = network.config.get_text_config()
    heads = config.num_attention_heads
    size = getattr(config, "head_dim", None) or config.hidden_size // heads
    key_heads = getattr(config, "num_key_value_heads", None) or heads
    return 2 * config.num_hidden_layers * key_heads * size * network.dtype.itemsize


def _free_bytes(network: Any) -> int:
    if network.device.type == "mps":
        return torch.mps.recommended_max_memory() - torch.mps.driver_allocated_memory()
    torch.cuda.empty_cache()
    return min(torch.cuda.mem_get_info(gpu)[0] for gpu in cuda_devices(network))
