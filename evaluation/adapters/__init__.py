"""Adapters put requests to one kind of model."""

import os
from collections.abc import Callable
from typing import Any

from evaluation.adapters.api.providers import find_endpoint, names_an_endpoint
from evaluation.adapters.base import Model
from evaluation.adapters.options import ApiOptions, LoadOptions
from evaluation.errors import ModelError
from evaluation.registry import Registry


def _baseline(name: str) -> Model:
    from evaluation.adapters.baselines import Baseline

    return Baseline(name)


# By the KIND in KIND:MODEL. Each takes the MODEL.
_OTHER_KINDS: Registry[Callable[[str], Model]] = Registry("adapter", {"baseline": _baseline}, callable)


def load_model(
    name: str | os.PathLike[str],
    *,
    revision: str | None = None,
    device: str | None = None,
    dtype: str | None = None,
    chat: bool | None = None,
    engine: str | None = None,
    reasoning_tokens: int = 0,
    efficiency: bool = False,
    price_per_hour: float | None = None,
    base_url: str | None = None,
    api_key: str | None = None,
    price: tuple[float, float] | None = None,
    concurrency: int | None = None,
    timeout: float | None = None,
) -> Any:
    """Load a model from the Hugging Face Hub or a folder, or connect to one behind an API.

    An API model, a baseline or a plugin's model is named `KIND:MODEL`. docs/evaluating.md explains each option.
    """
    options = LoadOptions(device, dtype, chat, engine, reasoning_tokens, efficiency, price_per_hour)
    if names_an_endpoint(name, base_url):
        from evaluation.adapters.api.model import ApiModel

        local = {"device": options.device, "dtype": options.dtype, "engine": options.engine}
        _refuse("local models", revision=revision, price_per_hour=price_per_hour, **local)
        endpoint = find_endpoint(os.fspath(name), base_url, api_key)
        return ApiModel(endpoint, options, ApiOptions.checked(price, concurrency, timeout))

    from evaluation.adapters.checkpoints import locate

    _refuse("models behind an API", api_key=api_key, price=price, concurrency=concurrency, timeout=timeout)
    kind, colon, rest = os.fspath(name).strip().partition(":")
    if colon and kind in _OTHER_KINDS.names():
        _refuse("local models", revision=revision, device=options.device, dtype=options.dtype, engine=options.engine)
        return _OTHER_KINDS.get(kind)(rest)
    checkpoint = locate(name, revision)
    # Last, so that a mistyped name is refused before torch spends seconds on importing.
    from evaluation.adapters.local.model import LocalModel

    return LocalModel(checkpoint, options)


def _refuse(meant_for: str, **options: object) -> None:
    if given := [name for name, value in options.items() if value is not None]:
        raise ModelError(f"The option {given[0]} is only for {meant_for}.")
