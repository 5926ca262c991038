"""Score and generate with every shared prefix computed once."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from evaluation.adapters.base import Likelihood
from evaluation.adapters.local.engine.attention import Attend, Store, TreePass, current_attend, tree_attention
from evaluation.adapters.local.engine.budget import Budget, Heap, within_memory
from evaluation.adapters.local.engine.decoding import Decoder
from evaluation.adapters.local.engine.pruning import last_mlp, only_rows
from evaluation.adapters.local.engine.tasks import GenerateTask, NewTokens, ScoreTask, finite
from evaluation.adapters.local.engine.tree import Indices, PrefixTree, build_tree, common_length


class FastEngine:
    name = "prefix-tree"

    def __init__(self, network: Any, budget: Budget) -> None:
        self.network = network
        self.budget = budget
        self._last_mlp, self._heap = last_mlp(network), Heap()

    @within_memory
    @torch.inference_mode()
    def score(self, tasks: Sequence[ScoreTask]) -> list[Likelihood]:
        if not tasks:
            return []
        lengths = [len(task.continuation) for task in tasks]
        tree = build_tree([task.inputs for task in tasks], lengths)
        # Every scored token, in the order of the node whose logits score it.
        order = np.argsort(nodes := np.concatenate(tree.tails), kind="stable")
        nodes, targets = nodes[order], np.concatenate([task.continuation for task in tasks])[order]
        logprobs, greedy = [], []
        with tree_attention(self.network):
            for read, logits in self._passes(tree, np.unique(nodes), path={}):
                scored = slice(*np.searchsorted(nodes, [read[0], read[-1] + 1]))
                rows, wanted = (
                    self._tensor(np.searchsorted(read, nodes[scored])),
                    self._tensor(targets[scored]),
                )
                chosen = logits[rows, wanted]
                best, best_logprob, top = _greedy(logits)
                logprobs.append(chosen - top[rows] + best_logprob[rows])
                greedy.append(best[rows] == wanted)
                del logits
        restore, bounds = np.argsort(order), np.cumsum(lengths)[:-1]
        by_task = (
            np.split(column.cpu().numpy()[restore], bounds)
            for column in (finite(torch.cat(logprobs)), torch.cat(greedy))
        )
        return [Likelihood(tuple(values.tolist()), bool(hits.all())) for values, hits in zip(*by_task, strict=True)]

    @within_memory
    @torch.inference_mode()
    def generate(self, tasks: Sequence[GenerateTask]) -> list[NewTokens]:
        written: dict[int, NewTokens] = {}
        with tree_attention(self.network):
            for group in self._groups(tasks):
                written.update(zip(group, self._generate_group([tasks[index] for index in group]), strict=True))
        return [written[index] for index in range(len(tasks))]

    def _groups(self, tasks: Sequence[GenerateTask]) -> Iterator[list[int]]:
        """Neighbours in sorted order, as many as the cache holds."""
        group: list[int] = []
        longest = new_tokens = 0
        for index in sorted(range(len(tasks)), key=lambda index: tasks[index].prompt):
            task = tasks[index]
            longest, new_tokens = max(longest, len(task.prompt)), max(new_tokens, task.max_tokens)
            if group:
                width = longest - common_length(tasks[group[0]].prompt, task.prompt) + new_tokens
                if len(group) == self.budget.logit_rows or (len(group) + 1) * width > self.budget.cache_for(new_tokens):
                    yield group
                    group, longest, new_tokens = [], len(task.prompt), task.max_tokens
            group.append(index)
        if group:
            yield group

    def _generate_group(self, tasks: Sequence[GenerateTask]) -> list[NewTokens]:
        decoder, tokens, logprobs = self._read_prompts(tasks)
        written = [NewTokens() for _ in tasks]
        live = list(range(len(tasks)))
        unseen = [(tokens, logprobs)]
        while True:
            new_tokens, new_logprobs = (torch.stack(column, dim=1) for column in zip(*unseen, strict=True))
            news = zip(live, new_tokens.tolist(), finite(new_logprobs).tolist(), strict=True)
            rows = _compacted([written[index].extend(tasks[index], *new) for index, *new in news])
            if not rows:
                return written
            if len(rows) < len(live):
                decoder.keep(rows)
                live, tokens = [live[row] for row in rows], tokens[rows]
            # No row may run past its budget, which may end at the network's last position.
            left = min(tasks[index].max_tokens - len(written[index].tokens) for index in live)
            unseen = []
            for _ in range(min(left, self.budget.steps_per_look)):
                tokens, logprobs, _ = _greedy(self._forward(decoder, tokens, decoder.positions, read=0))
                decoder.advance()
                unseen.append((tokens, logprobs))

    def _read_prompts(self, tasks: Sequence[GenerateTask]) -> tuple[Decoder, Tensor, Tensor]:
        """Fill a decoder from sorted prompts, and choose each reply's first token."""
        prompts = [task.prompt for task in tasks]
        shared = min(common_length(prompts[0], prompts[-1]), min(map(len, prompts)) - 1)
        tree = build_tree(prompts, [len(prompt) - shared for prompt in prompts])
        path: Store = {}
        decoder = Decoder(tree, path, shared, max(task.max_tokens for task in tasks) - 1, self.network.device)
        last_nodes, rows = np.unique([tail[-1] for tail in tree.tails], return_inverse=True)
        firsts = [_greedy(logits) for _, logits in self._passes(tree, last_nodes, path, decoder.recording)]
        tokens, logprobs, _ = (torch.cat(column)[self._tensor(rows)] for column in zip(*firsts, strict=True))
        return decoder, tokens, logprobs

    def _passes(
        self,
        tree: PrefixTree,
        read: Indices,
        path: Store,
        wrap: Callable[[Attend, int, int], Attend] | None = None,
    ) -> Iterator[tuple[Indices, Tensor]]:
        """Run the whole tree, and yield the logits of the sorted nodes `read`, a pass at a time."""
        for start, stop in tree.spans(read, self.budget.pass_tokens, self.budget.logit_rows):
            attend: Attend = TreePass(tree, start, stop, path, self.budget.block_tokens, self.network.device)
            here = read[slice(*np.searchsorted(read, [start, stop]))]
            tokens, positions, rows = map(
                self._tensor, (tree.tokens[start:stop], tree.depths[start:stop], here - start)
            )
            with only_rows(self._last_mlp, rows, stop - start):
                logits = self._forward(wrap(attend, start, stop) if wrap else attend, tokens, positions, read=rows)
            if len(here):
                yield here, logits
            del logits

    def _forward(self, attend: Attend, tokens: Tensor, positions: Tensor, read: Tensor | int) -> Tensor:
        """Logits of the rows `read`, or of all for 0. The network makes them, with its own caps and scales."""
        self._heap.tidy()
        previous = current_attend.set(attend)
        try:
            output = self.network(
                input_ids=tokens[None], position_ids=positions[None], use_cache=False, logits_to_keep=read
            )
        finally:
            current_attend.reset(previous)
        return output.logits[0].float().to(tokens.device)

    def _tensor(self, array: Indices) -> Tensor:
        return torch.as_tensor(array, device=self.network.device)


def _greedy(logits: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each row's best token, its log-probability and its logit. Overwrites `logits`, to save a copy."""
    top, best = logits.max(-1)
    return best, -logits.sub_(top[:, None]).exp_().sum(-1).log(), top


def _compacted(goes_on: Sequence[bool]) -> list[int]:
    """The rows that go on, with the last ones moved into the gaps so that the rest stay in place."""
    count = sum(goes_on)
    movers = (row for row in range(count, len(goes_on)) if goes_on[row])
    return [row if goes_on[row] else next(movers) for row in range(count)]
