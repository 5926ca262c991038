"""Adapters put requests to one kind of model."""

import os
from typing import TYPE_CHECKING

from evaluation.adapters.options import LoadOptions

if TYPE_CHECKING:
    from evaluation.adapters.local.model import LocalModel


def load_model(
    name: str | os.PathLike[str],
    *,
    revision: str | None = None,
    device: str | None = None,
    dtype: str | None = None,
    chat: bool | None = None,
    engine: str | None = None,
) -> "LocalModel":
    """Load a model from the Hugging Face Hub or from a folder.

    `device` defaults to CUDA, then MPS, then the CPU, and `dtype` to bfloat16 on CUDA and float32
    elsewhere. By default a suite uses the model's chat template if it has one, and strings given
    to `score` and `generate` are taken as they are; `chat=True` wraps those too, and `chat=False`
    never uses the template. `engine="plain"` turns the fast path off, and `engine="fast"` keeps it
    on a model whose rounding noise would otherwise rule it out.
    """
    from evaluation.adapters.checkpoints import locate

    options = LoadOptions(device=device, dtype=dtype, chat=chat, engine=engine)
    checkpoint = locate(name, revision)
    # Last, so that a mistyped name is refused before torch spends seconds on importing.
    from evaluation.adapters.local.model import LocalModel

    return LocalModel(checkpoint, options)
