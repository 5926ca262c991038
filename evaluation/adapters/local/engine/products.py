"""Linear layers for x86 processors. They hold exactly the same weights, and compute in float32."""

import math
from contextvars import ContextVar
from functools import cached_property

import torch
from torch import Tensor, nn

# float16 reaches 2^16, so a matrix whose largest weight is brought under 2^15 uses nearly all of its range.
_TOP_EXPONENT = 15
_CHECKED_AT_ONCE = 2**17
# FBGEMM reads a matrix again for every few tokens, so a large one is cut into parts that stay in the processor's cache.
_PART_ROWS = 4096
# Up to this many rows, it pays to transpose the result rather than the weights.
_FEW_ROWS = 64
# With so few rows and so small a matrix, oneDNN's cost for each call outweighs its faster product.
_VERY_FEW_ROWS, _SMALL_MATRIX = 16, 2**20
# From this many rows, it pays to widen 16-bit weights for oneDNN, whose product can be a quarter faster than FBGEMM's.
many_rows = ContextVar("many_rows", default=192)
# From 32 MB, glibc maps fresh pages for every widened copy, and faulting them in costs more than oneDNN gains.
_TOO_LARGE_TO_WIDEN = 2**23


def _product(left: Tensor, right: Tensor) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(left, right, None, "none", [], "")


class OneDnnLinear(nn.Module):
    """oneDNN's product on the layer's own weights, so that it costs no memory. Packing them gains next to nothing."""

    # A layer's output is `product(inputs)` times this, plus its bias.
    factor = 1.0

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.weight, self.bias = weight, bias

    def forward(self, inputs: Tensor) -> Tensor:
        if inputs.shape[:-1].numel() > _FEW_ROWS:
            return torch.ops.mkldnn._linear_pointwise(inputs, self.weight, self.bias, "none", [], "")
        return self.product(inputs) if self.bias is None else self.product(inputs).add_(self.bias)

    def product(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2)
        if not 0 < len(rows) <= _FEW_ROWS:
            return _product(inputs, self.weight)
        # oneDNN repacks its second matrix at every call, so the small one goes there.
        is_small = len(rows) <= _VERY_FEW_ROWS and self.weight.numel() <= _SMALL_MATRIX
        output = self.weight @ rows.T if is_small else _product(self.weight, rows.contiguous())
        return output.T.clone(memory_format=torch.contiguous_format).unflatten(0, inputs.shape[:-1])


class CompactLinear(nn.Module):
    """FBGEMM's float32 product, on weights that are packed into 16 bits with nothing lost.

    Most checkpoints are stored in 16 bits, and a step with few tokens takes as long as it takes to read the weights.
    A small matrix has a second 16-bit copy for passes over prompts, and so takes as much memory as in float32.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None, scale: float) -> None:
        super().__init__()
        self.bias, self.factor = bias, 1 / scale
        pack = torch.ops.quantized.linear_prepack_fp16
        self._parts = [pack((part * scale).contiguous(), None) for part in weight.split(_PART_ROWS)]
        self._unpacked = (weight * scale).half().contiguous() if weight.numel() < _TOO_LARGE_TO_WIDEN else None
        self._multiply = torch.ops.quantized.linear_dynamic_fp16.default

    @cached_property
    def weight(self) -> Tensor:
        """Some networks reach into their layers. Only those layers pay for a second copy."""
        return torch.cat([torch.ops.quantized.linear_unpack_fp16(part)[0] for part in self._parts]).mul_(self.factor)

    def forward(self, inputs: Tensor) -> Tensor:
        with without_overrides():
            output = self.product(inputs)
        return output.mul_(self.factor) if self.bias is None else torch.add(self.bias, output, alpha=self.factor)

    def product(self, inputs: Tensor) -> Tensor:
        if self._unpacked is not None and inputs.shape[:-1].numel() >= many_rows.get():
            return _product(inputs, self._unpacked.float())
        outputs = [self._multiply(inputs, part) for part in self._parts]
        return torch.cat(outputs, dim=-1) if len(outputs) > 1 else outputs[0]


FastLinear = OneDnnLinear | CompactLinear
# torch looks for overrides on FBGEMM's packed weights at every call, which takes longer than a small product does.
without_overrides = torch._C.DisableTorchFunction


def fast_linear(weight: Tensor, bias: Tensor | None) -> FastLinear:
    scale = lossless_scale(weight)
    return CompactLinear(weight, bias, scale) if scale else OneDnnLinear(weight.contiguous(), bias)


def was_stored_in_16_bits(weight: Tensor) -> bool:
    """A guess from the first row."""
    return any(torch.equal(weight[0].to(dtype).float(), weight[0]) for dtype in (torch.bfloat16, torch.float16))


def lossless_scale(weight: Tensor) -> float | None:
    """A power of two with which float16 holds every one of these weights exactly, if there is one."""
    if not was_stored_in_16_bits(weight):
        return None
    least, most = weight.aminmax()
    scale = 2.0 ** (_TOP_EXPONENT - math.frexp(max(-float(least), float(most)))[1])
    parts = (part * scale for part in weight.reshape(-1).split(_CHECKED_AT_ONCE))
    return scale if all(part.sub_(part.half()).abs_().amax() == 0 for part in parts) else None


class SharedProduct(nn.Module):
    """One of several layers that take the same input, and whose weights are packed as one matrix."""

    def __init__(self, whole: FastLinear, columns: Tensor, latest: list[Tensor], *, is_last: bool) -> None:
        """The layers keep their input and its whole product in `latest`, until the last of them has run."""
        super().__init__()
        self.whole, self._columns, self._latest, self._is_last = whole, columns, latest, is_last

    @property
    def weight(self) -> Tensor:
        return self.whole.weight[self._columns]

    def forward(self, inputs: Tensor) -> Tensor:
        if not self._latest or self._latest[0] is not inputs:
            self._latest[:] = inputs, self.whole(inputs)
        output = self._latest[1][..., self._columns]
        if self._is_last:
            self._latest.clear()
        return output
