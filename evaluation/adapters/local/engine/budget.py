"""An engine's use of memory: how much it takes on at once, and what it does when that proves too much."""

import ctypes
import functools
import gc
import logging
import platform
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import psutil
import torch

from evaluation.adapters.local.devices import cuda_devices
from evaluation.adapters.local.engine.tasks import LONG_BUDGET
from evaluation.errors import OutOfMemoryError

logger = logging.getLogger(__name__)
_OUT_OF_MEMORY = ("out of memory", "t allocate memory")
_CPU_CACHE_BYTES = 256 * 2**20
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
# Pages that were handed back cost time when they are used again, so the heap may grow by this much first.
_SLACK_BYTES = 48 * 2**20


@dataclass(frozen=True)
class Budget:
    # One pass through the network takes this many nodes of the tree.
    pass_tokens: int = 512
    # This many nodes attend together. Small blocks waste less on masked keys, and large ones launch fewer kernels.
    block_tokens: int = 128
    # The logits of this many positions are held at once.
    logit_rows: int = 128
    # This many replies are written at once. With their drafts they keep a CPU busy, so more would only take memory.
    reply_rows: int = 32
    # The keys and values of this many tokens are held for the replies that are being written.
    cache_tokens: int = 8192
    # Long replies may reserve this many, since most go unused and a CPU pays only for memory that is written to.
    reserved_tokens: int = 1
    # A step's fixed cost is that of this many tokens. The higher it is, the less likely a draft may be.
    step_tokens: int = 10
    # One more call of attention costs as much as reading this many keys, so replies of like length share a call.
    call_keys: int = 256
    # A prefix is kept apart from its replies if that saves reading this many keys in a step.
    shared_keys: int = 1536
    # Whether steps are padded to a few fixed shapes, as a GPU prefers.
    static_shapes: bool = False

    def cache_for(self, new_tokens: int) -> int:
        return max(self.cache_tokens, self.reserved_tokens) if new_tokens >= LONG_BUDGET else self.cache_tokens

    def halved(self) -> Self:
        sizes = ("pass_tokens", "block_tokens", "logit_rows", "reply_rows", "cache_tokens", "reserved_tokens")
        halves: dict[str, Any] = {size: max(1, getattr(self, size) // 2) for size in sizes}
        return replace(self, **halves)


def budget_for(network: Any) -> Budget:
    if network.device.type == "cpu":
        # Larger passes are no faster here, and a fixed size lets runs on one machine repeat to the last bit.
        cache_tokens = max(2048, _CPU_CACHE_BYTES // _cache_bytes_a_token(network))
        return Budget(
            cache_tokens=cache_tokens,
            reserved_tokens=psutil.virtual_memory().total // 4 // _cache_bytes_a_token(network),
        )
    return budget_within(network, _free_bytes(network))


def budget_within(network: Any, free_bytes: int) -> Budget:
    """A quarter of the free memory for a pass, an eighth for logits and two fifths for the cache."""
    config = network.config.get_text_config()
    width = max(map(_activations_a_token, config.per_layer_config))

    def fitting(share: float, each: int, most: int) -> int:
        # Sizes are powers of two, so that small changes in free memory do not change the rounding.
        return min(most, 1 << (max(1, int(free_bytes * share / each)).bit_length() - 1))

    return Budget(
        pass_tokens=fitting(1 / 4, width * network.dtype.itemsize, most=8192),
        block_tokens=1024,
        logit_rows=fitting(1 / 8, config.vocab_size * (4 + network.dtype.itemsize), most=1024),
        cache_tokens=fitting(2 / 5, _cache_bytes_a_token(network), most=2**20),
        reply_rows=256,
        step_tokens=128,
        static_shapes=True,
    )


def is_out_of_memory(error: BaseException) -> bool:
    """Only CUDA's allocator has an error type for it."""
    said = isinstance(error, RuntimeError) and any(words in str(error) for words in _OUT_OF_MEMORY)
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
            # This is outside the handler, whose traceback would keep the tensors alive.
            gc.collect()
            torch.cuda.empty_cache()
            budget = getattr(engine, "budget", None)
            if budget is None or budget.halved() == budget:
                raise OutOfMemoryError(
                    "The device ran out of memory on a single input. Try bfloat16 over float32, or a larger device."
                )
            engine.budget = budget.halved()
            logger.warning("Out of memory. Going on with %d tokens a pass.", engine.budget.pass_tokens)

    return retrying


def _activations_a_token(layer: Any) -> int:
    # Gemma 3n lists the sizes of all its layers in one setting.
    inner = getattr(layer, "intermediate_size", None) or 4 * layer.hidden_size
    return 8 * layer.hidden_size + 4 * (max(inner) if isinstance(inner, list) else inner)


def _cache_bytes_a_token(network: Any) -> int:
    """The layers are counted one by one, since their heads may differ, as Gemma 4's do."""
    values = 0
    for layer in network.config.get_text_config().per_layer_config:
        # A state-space network may have no heads, and then its state does not grow with the tokens.
        heads = getattr(layer, "num_attention_heads", None) or 1
        size = getattr(layer, "head_dim", None) or layer.hidden_size // heads
        values += (getattr(layer, "num_key_value_heads", None) or heads) * size
    return 2 * values * network.dtype.itemsize


def _free_bytes(network: Any) -> int:
    if network.device.type == "mps":
        return torch.mps.recommended_max_memory() - torch.mps.driver_allocated_memory()
    torch.cuda.empty_cache()
    return min(torch.cuda.mem_get_info(gpu)[0] for gpu in cuda_devices(network))


def by_length(lengths: Sequence[int], tokens: int, most: int | None = None) -> Iterator[list[int]]:
    """Indices of at most `most` inputs that fill at most `tokens` once padded, or of one input.

    The longest come first, so that a lack of memory shows at once.
    """
    order, start = sorted(range(len(lengths)), key=lambda index: -lengths[index]), 0
    while start < len(order):
        size = max(1, min(tokens // lengths[order[start]], most or len(order)))
        yield order[start : start + size]
        start += size


class Heap:
    """Keeps the process's memory from creeping up.

    glibc cannot reuse a freed tensor's place for the next one once a small object has settled beside it,
    so the heap grows by a gigabyte in a few hundred passes unless its holes are handed back.
    """

    def __init__(self) -> None:
        self._process = psutil.Process()
        self._floor = 0

    def tidy(self) -> None:
        if not _GLIBC:
            return
        resident = self._process.memory_info().rss
        self._floor = min(self._floor, resident)
        if resident > self._floor + _SLACK_BYTES:
            _GLIBC.malloc_trim(0)
            self._floor = self._process.memory_info().rss
