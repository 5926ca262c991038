"""Backends: the kinds of model, and how a name picks one."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from evaluation.adapters.api.providers import PROVIDERS
from evaluation.adapters.api_backend import ApiBackend
from evaluation.adapters.backend import Backend, Needs
from evaluation.adapters.base import Model
from evaluation.adapters.baselines import BaselineBackend
from evaluation.adapters.functions import FunctionBackend
from evaluation.adapters.local_backend import LocalBackend
from evaluation.adapters.options import ModelSpec
from evaluation.formats.schema import ReasoningEffort
from evaluation.registry import Registry

__all__ = ["API", "LOCAL", "Backend", "ModelSpec", "Needs", "backend_for", "load_model"]

LOCAL, API = LocalBackend(), ApiBackend()
# By the KIND in KIND:MODEL. A plugin offers a Backend, its class, or a callable that takes the MODEL.
_KINDS: Registry[Backend | Callable[..., Any]] = Registry(
    "adapter",
    dict.fromkeys(PROVIDERS, API) | {"baseline": BaselineBackend(), "python": FunctionBackend()},
    lambda offered: isinstance(offered, Backend) or callable(offered),
)


class _CallableBackend(Backend):
    """A plugin that is only a callable. It is given the MODEL, and no options."""

    options = ("price_per_hour",)

    def __init__(self, make_model: Callable[[str], Model]) -> None:
        self._make_model = make_model

    def open(self, spec: ModelSpec) -> Model:
        return self._make_model(spec.model)


def backend_for(spec: ModelSpec) -> Backend:
    """The backend that the name's KIND picks. Without a KIND, an address means an API, and all else is local."""
    kind, colon, _ = spec.name.strip().partition(":") if isinstance(spec.name, str) else ("", "", "")
    kind = kind if kind in _KINDS.names() else kind.lower()
    backend = _as_backend(_KINDS.get(kind)) if colon and kind in _KINDS.names() else LOCAL
    # An endpoint's own name for a model can have a colon in it.
    return API if spec.base_url and "base_url" not in backend.options else backend


def load_model(
    name: str | os.PathLike[str],
    *,
    revision: str | None = None,
    device: str | None = None,
    dtype: str | None = None,
    chat: bool | None = None,
    engine: str | None = None,
    reasoning: ReasoningEffort = "auto",
    reasoning_tokens: int = 0,
    efficiency: bool = False,
    price_per_hour: float | None = None,
    base_url: str | None = None,
    api_key: str | None = None,
    price: tuple[float, float] | None = None,
    concurrency: int | None = None,
    timeout: float | None = None,
    inputs: tuple[str, ...] = (),
) -> Any:
    """Load a model from the Hugging Face Hub or a folder, or connect to one behind an API.

    An API model, a baseline or a plugin's model is named `KIND:MODEL`. docs/evaluating.md explains each option.
    """
    spec = ModelSpec(
        name if isinstance(name, str) else Path(name),
        revision=revision,
        device=device,
        dtype=dtype,
        chat=chat,
        engine=engine,
        reasoning=reasoning,
        reasoning_tokens=reasoning_tokens,
        efficiency=efficiency,
        price_per_hour=price_per_hour,
        base_url=base_url or None,
        api_key=api_key,
        price=price,
        concurrency=concurrency,
        timeout=timeout,
        inputs=inputs,
    )
    backend = backend_for(spec)
    return backend.open(backend.resolve(spec))


def _as_backend(offered: Backend | Callable[..., Any]) -> Backend:
    if isinstance(offered, Backend):
        return offered
    is_backend_class = isinstance(offered, type) and issubclass(offered, Backend)
    return offered() if is_backend_class else _CallableBackend(offered)
