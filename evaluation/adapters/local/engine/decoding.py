"""Attention for many replies that grow by one token a step.

The prefix that all prompts share is stored, and read, once. The rest of each prompt and its reply
form a tail. Tails are aligned at the right, so every row writes its next token to the same column.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from evaluation.adapters.local.engine.attention import Attend, Layer, Store
from evaluation.adapters.local.engine.tree import PrefixTree


class Decoder:
    def __init__(self, tree: PrefixTree, path: Store, shared: int, new_tokens: int, device: torch.device) -> None:
        """`tree.tails` are the prompts' nodes after the first `shared`, which end up in `path`."""
        self._path, self._shared, self._device = path, shared, device
        self._tails: Store = {}
        lengths = np.array([len(tail) for tail in tree.tails])
        self._column = int(lengths.max())
        self._shape = len(lengths), self._column + new_tokens
        self._first_columns = torch.as_tensor(self._column - lengths, device=device)
        self._nodes = np.concatenate(tree.tails)
        self._rows = np.repeat(np.arange(len(lengths)), lengths)
        self._columns = np.concatenate([np.arange(self._column - length, self._column) for length in lengths])
        self._masks: dict[int | None, Tensor] = {}

    def recording(self, attend: Attend, start: int, stop: int) -> Attend:
        """Wrap a pass over the prompts' tree, to copy its keys and values into the tails."""
        inside = (start <= self._nodes) & (self._nodes < stop)
        places = np.stack([self._nodes[inside] - start, self._rows[inside], self._columns[inside]])
        on_device = torch.as_tensor(places, device=self._device)

        def record(layer: Layer, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
            if layer not in self._tails:
                self._tails[layer] = self._room(key), self._room(value)
            nodes, rows, columns = on_device.to(key.device)
            for tail, new in zip(self._tails[layer], (key, value), strict=True):
                tail[rows, :, columns] = new[:, nodes].transpose(0, 1)
            return attend(layer, query, key, value)

        return record

    @property
    def positions(self) -> Tensor:
        """The position of each row's next token."""
        return self._shared + self._column - self._first_columns

    def advance(self) -> None:
        self._column += 1
        self._masks.clear()

    def keep(self, rows: Sequence[int]) -> None:
        """Make `rows` the new rows 0, 1, ... Only those that change place are copied."""
        moves = [(new, old) for new, old in enumerate(rows) if new != old]
        self._first_columns = self._first_columns[list(rows)]
        if moves:
            targets, sources = map(list, zip(*moves, strict=True))
            for pair in self._tails.values():
                for tail in pair:
                    tail[targets, :, : self._column] = tail[sources, :, : self._column]

    def __call__(self, layer: Layer, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        heads, rows, size = query.shape
        key_heads, groups = len(key), heads // len(key)
        own_keys, own_values = (tail[:rows, :, : self._column + 1] for tail in self._tails[layer])
        own_keys[:, :, -1], own_values[:, :, -1] = key.transpose(0, 1), value.transpose(0, 1)
        shared_keys, shared_values = (stored[:, : self._shared] for stored in self._path[layer])

        # [key heads, rows, groups, ...]: one product for the shared part, and one a row for the tails.
        queries = query.reshape(key_heads, groups, rows, size).transpose(1, 2).contiguous()
        on_shared = (queries.flatten(1, 2) @ shared_keys.mT).unflatten(1, (rows, groups))
        on_own = (queries.transpose(0, 1) @ own_keys.mT).transpose(0, 1)
        scores = layer.cap(torch.cat([on_shared, on_own], dim=-1).mul_(layer.scale))
        scores.masked_fill_(self._hidden(layer.window).to(scores.device), -torch.inf)
        weights = scores.softmax(-1, dtype=torch.float32).to(value.dtype)
        from_shared = (weights[..., : self._shared].flatten(1, 2) @ shared_values).unflatten(1, (rows, groups))
        from_own = weights[..., self._shared :].transpose(0, 1) @ own_values
        return (from_own + from_shared.transpose(0, 1)).reshape(rows, heads, -1)

    def _hidden(self, window: int | None) -> Tensor:
        """[rows, 1, keys]: the padding, and whatever has slid out of the window."""
        if window not in self._masks:
            own = torch.arange(self._column + 1, device=self._device) - self._first_columns[:, None]
            shared = torch.arange(self._shared, device=self._device).expand(len(own), -1)
            key_positions = torch.cat([shared, torch.where(own < 0, -1, own + self._shared)], dim=1)
            oldest = (self.positions[:, None] - window + 1).clamp(min=0) if window else 0
            self._masks[window] = (key_positions < oldest)[:, None]
        return self._masks[window]

    def _room(self, like: Tensor) -> Tensor:
        room = like.new_empty(self._shape[0], like.shape[0], self._shape[1], like.shape[2])
        # Padding is masked, but a weight of 0 times a stray NaN would still be NaN.
        room[:, :, : self._column] = 0
        return room
