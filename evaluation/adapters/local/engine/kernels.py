"""The same float32 arithmetic, in faster kernels for x86 processors."""

from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

# Up to this many rows, it pays to transpose the result rather than the weights.
_FEW_ROWS = 64
# With so few rows and so small a matrix, oneDNN's cost for each call outweighs its faster product.
_VERY_FEW_ROWS, _SMALL_MATRIX = 16, 2**20


def _product(left: Tensor, right: Tensor, bias: Tensor | None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(left, right, bias, "none", [], "")


class OneDnnLinear(nn.Module):
    """oneDNN's product on the layer's own weights, so that it costs no memory."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.weight, self.bias = weight, bias

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2)
        if not 0 < len(rows) <= _FEW_ROWS:
            return _product(inputs, self.weight, self.bias)
        if len(rows) <= _VERY_FEW_ROWS and self.weight.numel() <= _SMALL_MATRIX:
            output = (self.weight @ rows.T).T.contiguous()
        else:
            # oneDNN repacks its second matrix at every call, so the small one goes there.
            output = _product(self.weight, rows.contiguous(), None).T.contiguous()
        return (output if self.bias is None else output.add_(self.bias)).unflatten(0, inputs.shape[:-1])


def has_cpu_kernels(device: torch.device, dtype: torch.dtype) -> bool:
    on_x86 = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return on_x86 and device.type == "cpu" and dtype == torch.float32


def use_cpu_kernels(network: Any, undo: ExitStack) -> None:
    """Swap the network's layers in place, where that helps. Closing `undo` swaps them back."""
    if not has_cpu_kernels(network.device, network.dtype):
        return
    for parent in list(network.modules()):
        for name, layer in list(parent.named_children()):
            if faster := _faster(layer):
                setattr(parent, name, faster)
                undo.callback(setattr, parent, name, layer)


def _faster(layer: Any) -> nn.Module | None:
    if type(layer) is NewGELUActivation:
        # This is the same formula, as one operation instead of eight.
        return nn.GELU(approximate="tanh")
    if type(layer) is Conv1D:
        # GPT-2 stores its weights transposed. Turning them in their own memory leaves no second copy.
        turned = layer.weight.T.contiguous()
        layer.weight.data = layer.weight.data.view_as(turned).copy_(turned).T
        return OneDnnLinear(layer.weight.T, layer.bias)
    return OneDnnLinear(layer.weight, layer.bias) if type(layer) is nn.Linear else None
