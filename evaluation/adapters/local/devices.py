"""Choose where and in what precision a model runs."""

import torch

from evaluation.errors import ModelError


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


def accelerator_name(device: torch.device) -> str | None:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return "Apple GPU" if device.type == "mps" else None


def synchronise(device: torch.device) -> None:
    """Wait for queued work, so that a clock measures it."""
    if device.type != "cpu":
        getattr(torch, device.type).synchronize()
