"""Encoder-decoder networks. Their encoders look both ways, so prompts can share no prefix.

What is left to save is to encode a prompt once for all its options, and to batch.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from evaluation.adapters.base import Likelihood
from evaluation.adapters.local.engine.budget import Budget, within_memory
from evaluation.adapters.local.engine.plain import generate_rows, likelihood_of
from evaluation.adapters.local.engine.tasks import GenerateTask, ScoreTask, Written

Row = tuple[int, ...]


class Seq2SeqEngine:
    name = "encoder-decoder"

    def __init__(self, network: Any, budget: Budget) -> None:
        self.network = network
        self.budget = budget

    @within_memory
    @torch.inference_mode()
    def score(self, tasks: Sequence[ScoreTask]) -> list[Likelihood]:
        start = self.network.generation_config.decoder_start_token_id
        # By context and decoder input. Options of one token have the same input, and share a row.
        wanted: dict[Row, dict[Row, list[int]]] = {}
        for index, task in enumerate(tasks):
            wanted.setdefault(tuple(task.context), {}).setdefault((start, *task.continuation[:-1]), []).append(index)
        contexts, results = list(wanted), {}
        for batch in _batches(contexts, self.budget.pass_tokens):
            tokens, mask = self._padded([contexts[index] for index in batch])
            encoded = self.network.get_encoder()(input_ids=tokens, attention_mask=mask).last_hidden_state
            rows = [(place, *row) for place, index in enumerate(batch) for row in wanted[contexts[index]].items()]
            for part in _batches([inputs for _, inputs, _ in rows], self.budget.logit_rows):
                places, inputs, readers = map(list, zip(*(rows[row] for row in part), strict=True))
                logits = self.network(
                    encoder_outputs=(encoded[places],),
                    attention_mask=mask[places],
                    decoder_input_ids=self._padded(inputs)[0],
                    use_cache=False,
                ).logits
                for logprobs, indices in zip(logits.float().log_softmax(-1), readers, strict=True):
                    for index in indices:
                        continuation = tasks[index].continuation
                        results[index] = likelihood_of(continuation, logprobs[: len(continuation)])
        return [results[index] for index in range(len(tasks))]

    @within_memory
    @torch.inference_mode()
    def generate(self, tasks: Sequence[GenerateTask]) -> list[Written]:
        written: dict[int, Written] = {}
        for batch in _batches([task.prompt for task in tasks], 4 * self.budget.pass_tokens):
            some = [tasks[index] for index in batch]
            replies = generate_rows(self.network, some, *self._padded([task.prompt for task in some]))
            written.update(zip(batch, replies, strict=True))
        return [written[index] for index in range(len(tasks))]

    def _padded(self, rows: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        """Padded on the right, so that the real tokens keep their positions."""
        tokens = pad_sequence([torch.tensor(row) for row in rows], batch_first=True)
        mask = torch.arange(tokens.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
        return tokens.to(self.network.device), mask.long().to(self.network.device)


def _batches(rows: Sequence[Sequence[int]], tokens: int) -> Iterator[list[int]]:
    """Indices of rows of similar length, with at most `tokens` after padding, or one row."""
    order, start = sorted(range(len(rows)), key=lambda index: -len(rows[index])), 0
    while start < len(order):
        size = max(1, tokens // len(rows[order[start]]))
        yield order[start : start + size]
        start += size
