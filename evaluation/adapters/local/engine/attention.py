"""Attention over a prefix tree.

The network sees one long row of tree nodes with their true positions. It computes everything
itself but attention, for which it calls the function registered here. So the engine holds the keys
and values, needs none of transformers' cache classes, and works with any architecture that has
plain attention.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor

from evaluation.adapters.local.engine.tree import Indices, PrefixTree

IMPLEMENTATION = "sextant_tree"


class UnsupportedAttentionError(Exception):
    """The network's attention has a part that the fast path would leave out."""


@dataclass(frozen=True)
class Layer:
    """One attention layer. As a dictionary key it stands for that layer's cache."""

    module: torch.nn.Module
    scale: float
    window: int | None
    softcap: float | None

    def cap(self, scores: Tensor) -> Tensor:
        return torch.tanh(scores / self.softcap) * self.softcap if self.softcap else scores


# It takes queries, keys and values as [heads, tokens, size], and returns [tokens, heads, size].
Attend = Callable[[Layer, Tensor, Tensor, Tensor], Tensor]
# It holds the keys and values of each layer.
Store = dict[Layer, tuple[Tensor, Tensor]]
current_attend: ContextVar[Attend] = ContextVar("current_attend")


def _dispatch(
    module: torch.nn.Module, query: Tensor, key: Tensor, value: Tensor, attention_mask: Any, **options: Any
) -> tuple[Tensor, None]:
    if attention_mask is not None or any(options.get(bias) is not None for bias in ("s_aux", "position_bias")):
        raise UnsupportedAttentionError("its attention has sinks, a bias or a mask of its own")
    scale = options.get("scaling") or query.shape[-1] ** -0.5
    layer = Layer(module, scale, options.get("sliding_window"), options.get("softcap"))
    return current_attend.get()(layer, query[0], key[0], value[0])[None], None


transformers.AttentionInterface.register(IMPLEMENTATION, _dispatch)


@contextmanager
def tree_attention(network: Any) -> Iterator[None]:
    config = network.config.get_text_config()
    own = config._attn_implementation
    config._attn_implementation = IMPLEMENTATION
    try:
        yield
    finally:
        config._attn_implementation = own


@dataclass
class _Block:
    """Consecutive nodes that attend together, to their ancestors and to each other."""

    rows: slice
    # Their keys are this many from the cached path, and then these rows of the current pass.
    cached: int
    fresh: Tensor
    visible: Tensor
    distances: Tensor
    _masks: dict[tuple[int | None, int], Tensor] = field(default_factory=dict)

    def mask(self, window: int | None, groups: int, like: Tensor) -> Tensor:
        if (window, groups) not in self._masks:
            visible = self.visible & (self.distances < window) if window else self.visible
            additive = torch.zeros(visible.shape, dtype=like.dtype, device=visible.device)
            self._masks[window, groups] = additive.masked_fill_(~visible, -torch.inf).repeat(groups, 1)
        return self._masks[window, groups].to(like.device)


class TreePass:
    """Attention for nodes `start` to `stop` of a tree.

    In depth-first order, all that a node needs from earlier passes lies on the path from the root
    to it. `path` holds that path's keys and values by depth, so memory does not grow with the tree.
    """

    def __init__(
        self, tree: PrefixTree, start: int, stop: int, path: Store, block_size: int, device: torch.device
    ) -> None:
        self._path = path
        self._path_length = int(tree.depths.max()) + 1
        self._blocks = [
            _plan_block(tree, start, first, min(first + block_size, stop), device)
            for first in range(start, stop, block_size)
        ]
        # The path to the last node includes all ancestors of the next.
        kept = np.append(tree.ancestors(stop - 1, since=start), stop - 1)
        self._kept_rows = torch.as_tensor(kept - start, device=device)
        self._kept_depths = slice(int(tree.depths[kept[0]]), int(tree.depths[kept[-1]]) + 1)

    def __call__(self, layer: Layer, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        if layer not in self._path:
            self._path[layer] = _room(key, self._path_length), _room(value, self._path_length)
        stored = list(zip(self._path[layer], (key, value), strict=True))
        heads, count, _ = query.shape
        output = query.new_empty(count, heads, value.shape[-1])
        for block in self._blocks:
            fresh = block.fresh.to(key.device)
            keys, values = (torch.cat([old[:, : block.cached], new[:, fresh]], dim=1) for old, new in stored)
            mask = block.mask(layer.window, heads // len(key), query)
            output[block.rows] = _attend(layer, query[:, block.rows], keys, values, mask).transpose(0, 1)
        for old, new in stored:
            old[:, self._kept_depths] = new[:, self._kept_rows.to(key.device)]
        return output


def _plan_block(tree: PrefixTree, start: int, first: int, last: int, device: torch.device) -> _Block:
    inside = tree.ancestors(first, since=start)
    cached = int(tree.depths[first]) - len(inside)
    fresh = np.concatenate([inside, np.arange(first, last)])
    queries = np.arange(first, last)[:, None]
    # A node keeps as much of the cached path as the shallowest node up to it does.
    on_path = np.arange(cached) < np.minimum.accumulate(tree.depths[first:last])[:, None]
    visible = np.hstack([on_path, (fresh <= queries) & (queries < tree.ends[fresh])])
    distances = tree.depths[queries] - np.concatenate([np.arange(cached), tree.depths[fresh]])

    def tensor(array: Indices) -> Tensor:
        return torch.as_tensor(array, device=device)

    return _Block(slice(first - start, last - start), cached, tensor(fresh - start), tensor(visible), tensor(distances))


def _attend(layer: Layer, query: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
    """Query heads that share a key head are stacked as extra rows, so no key is copied for them."""
    heads, count, size = query.shape
    stacked = query.reshape(len(keys), -1, size)
    if layer.softcap:
        scores = layer.cap(stacked @ keys.mT * layer.scale) + mask
        mixed = scores.softmax(-1, dtype=torch.float32).to(values.dtype) @ values
    else:
        mixed = torch.nn.functional.scaled_dot_product_attention(
            stacked[None], keys[None], values[None], attn_mask=mask, scale=layer.scale
        )[0]
    return mixed.reshape(heads, count, -1)


def _room(like: Tensor, length: int) -> Tensor:
    return like.new_empty(like.shape[0], length, like.shape[2])
