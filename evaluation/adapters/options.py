"""How a local model is to be run. None leaves a choice to the machine and the model."""

import re
from dataclasses import dataclass

from evaluation.errors import ModelError

DTYPES = ("float32", "bfloat16", "float16")
ENGINES = ("fast", "plain")


@dataclass(frozen=True)
class LoadOptions:
    device: str | None = None
    dtype: str | None = None
    chat: bool | None = None
    engine: str | None = None

    def __post_init__(self) -> None:
        for field, choices in ("dtype", DTYPES), ("engine", ENGINES), ("device", None):
            # torch's own objects print as "torch.float32" and "cuda:0".
            value = str(getattr(self, field) or "auto").removeprefix("torch.")
            if choices and value not in ("auto", *choices):
                raise ModelError(f"There is no {field} {value!r}. Choose from: {', '.join(choices)}.")
            object.__setattr__(self, field, None if value == "auto" else value)
        if self.device and not re.fullmatch(r"cpu|mps|cuda(:\d+)?", self.device):
            raise ModelError(f"There is no device {self.device!r}. Choose from: cpu, mps, cuda, cuda:N.")
