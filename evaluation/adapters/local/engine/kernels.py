"""The same float32 arithmetic, in faster kernels for x86 processors."""

from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

_TYPICAL_ROWS = 512


class PackedLinear(nn.Module):
    """oneDNN's product, with the weights laid out for it once instead of at every call."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), _TYPICAL_ROWS)
        self.bias = None if bias is None else bias.clone()

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, self.weight, self.bias, "none", [], "")


def has_cpu_kernels(device: torch.device, dtype: torch.dtype) -> bool:
    on_x86 = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return on_x86 and device.type == "cpu" and dtype == torch.float32


def use_cpu_kernels(network: Any, undo: ExitStack) -> None:
    """Swap the network's layers in place, where that helps. Closing `undo` swaps them back."""
    if not has_cpu_kernels(network.device, network.dtype):
        return
    for parent in list(network.modules()):
        for name, layer in list(parent.named_children()):
            if type(layer) is NewGELUActivation:
                # The same formula, as one operation instead of eight.
                setattr(parent, name, nn.GELU(approximate="tanh"))
                undo.callback(setattr, parent, name, layer)
            elif type(layer) in (nn.Linear, Conv1D):
                packed = PackedLinear(_oriented(layer, layer.weight), layer.bias)
                setattr(parent, name, packed)
                undo.callback(_unpack, parent, name, layer, packed)
                # Keeping the original too would double the memory.
                layer.weight = None


def _unpack(parent: nn.Module, name: str, layer: nn.Module, packed: PackedLinear) -> None:
    layer.weight = nn.Parameter(_oriented(layer, packed.weight.to_dense()).contiguous(), requires_grad=False)
    setattr(parent, name, layer)


def _oriented(layer: nn.Module, weight: Tensor) -> Tensor:
    """GPT-2's Conv1D is a linear layer that stores its weights transposed."""
    return weight.T if isinstance(layer, Conv1D) else weight
