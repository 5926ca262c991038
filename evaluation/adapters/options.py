"""How a model is to be run. None leaves a choice to the machine and the model."""

import math
import re
from dataclasses import dataclass
from typing import Self

from evaluation.errors import ModelError
from evaluation.formats.schema import Price

DTYPES = ("float32", "bfloat16", "float16")
ENGINES = ("fast", "plain")
DEFAULT_CONCURRENCY = 8
MAX_CONCURRENCY = 256
DEFAULT_TIMEOUT = 300.0


@dataclass(frozen=True)
class LoadOptions:
    device: str | None = None
    dtype: str | None = None
    chat: bool | None = None
    engine: str | None = None
    # Added to every output budget of a suite. With none, a chat template is asked not to think.
    reasoning_tokens: int = 0
    # Whether to run the efficiency probe.
    efficiency: bool = False
    price_per_hour: float | None = None

    def __post_init__(self) -> None:
        for field, choices in ("dtype", DTYPES), ("engine", ENGINES), ("device", None):
            # torch's own objects print as "torch.float32" and "cuda:0".
            value = str(getattr(self, field) or "auto").removeprefix("torch.")
            if choices and value not in ("auto", *choices):
                raise ModelError(f"There is no {field} {value!r}. Choose from: {', '.join(choices)}.")
            object.__setattr__(self, field, None if value == "auto" else value)
        if self.device and not re.fullmatch(r"cpu|mps|cuda(:(0|[1-9]\d?))?", self.device):
            raise ModelError(f"There is no device {self.device!r}. Choose from: cpu, mps, cuda, cuda:N.")
        _require_amounts(reasoning_tokens=self.reasoning_tokens, price_per_hour=self.price_per_hour or 0)


@dataclass(frozen=True)
class ApiOptions:
    price: Price | None
    concurrency: int
    timeout: float

    @classmethod
    def checked(cls, price: tuple[float, float] | None, concurrency: int | None, timeout: float | None) -> Self:
        if concurrency is not None and not 1 <= concurrency <= MAX_CONCURRENCY:
            raise ModelError(f"The concurrency must be from 1 to {MAX_CONCURRENCY}, not {concurrency}.")
        read, written = price or (0, 0)
        _require_amounts(timeout=timeout or 0, input_price=read, output_price=written)
        priced = Price(input=read, output=written) if price else None
        return cls(priced, concurrency or DEFAULT_CONCURRENCY, timeout or DEFAULT_TIMEOUT)


def _require_amounts(**amounts: float) -> None:
    for name, amount in amounts.items():
        if not 0 <= amount < math.inf:
            raise ModelError(f"{name} must be a number that is not negative, not {amount}.")
