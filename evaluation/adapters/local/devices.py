"""Choose where and in what precision a model runs."""

from typing import Any

import torch

from evaluation.errors import ModelError, OutOfMemoryError

# Of a GPU's free memory. The rest is for activations and the cache.
_WEIGHTS_SHARE = 0.85


def pick_device(requested: str | None) -> torch.device:
    """CUDA, then MPS, then the CPU."""
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    device = torch.device(requested or next(kind for kind, present in available.items() if present))
    if not available[device.type] or (device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count()):
        raise ModelError(f"torch finds no {device} device on this machine. Try the device cpu.")
    return device


def pick_dtype(requested: str | None, device: torch.device) -> str:
    if requested:
        return requested
    return "bfloat16" if device.type == "cuda" and torch.cuda.is_bf16_supported() else "float32"


def placement(device: torch.device, weight_bytes: int) -> dict[str, Any]:
    """Options for loading. With no card named, a model too large for one is spread over them all."""
    if device.type != "cuda":
        return {} if device.type == "cpu" else {"device_map": {"": device}}
    room = _room_by_card(device)
    roomiest = max(room, key=room.__getitem__)
    if weight_bytes <= room[roomiest]:
        return {"device_map": {"": roomiest}}
    if weight_bytes > sum(room.values()):
        raise OutOfMemoryError(
            f"The model's weights take {weight_bytes / 10**9:.1f} GB, and {device} has room for "
            f"{sum(room.values()) / 10**9:.1f} GB. Try bfloat16, or more GPUs."
        )
    return {"device_map": "balanced", "max_memory": room}


def room_for_weights(device: torch.device) -> int | None:
    """The most bytes of weights that fit now. None on a CPU."""
    if device.type == "cuda":
        return sum(_room_by_card(device).values())
    return int(torch.mps.recommended_max_memory() * _WEIGHTS_SHARE) if device.type == "mps" else None


def _room_by_card(device: torch.device) -> dict[int, int]:
    cards = range(torch.cuda.device_count()) if device.index is None else [device.index]
    return {card: int(torch.cuda.mem_get_info(card)[0] * _WEIGHTS_SHARE) for card in cards}


def cuda_devices(network: Any) -> list[torch.device]:
    return sorted({weights.device for weights in network.parameters() if weights.is_cuda}, key=str)


def accelerator_name(device: torch.device) -> str | None:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return "Apple GPU" if device.type == "mps" else None


def synchronise(device: torch.device) -> None:
    """Wait for queued work, so that a clock measures it."""
    if device.type != "cpu":
        getattr(torch, device.type).synchronize()
