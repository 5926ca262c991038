"""Encoder-decoder networks. Their encoders look both ways, so prompts can share no prefix.

What is left to save is to encode a prompt once for all its options, to batch, and to drop replies as they end.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import DynamicCache, EncoderDecoderCache

from evaluation.adapters.base import Likelihood
from evaluation.adapters.local.engine.budget import Budget, by_length, within_memory
from evaluation.adapters.local.engine.plain import likelihood_of
from evaluation.adapters.local.engine.tasks import GenerateTask, NewTokens, ScoreTask, finite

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
        # Tasks are grouped by context and decoder input, so options of one token share a row.
        wanted: dict[Row, dict[Row, list[int]]] = {}
        for index, task in enumerate(tasks):
            wanted.setdefault(tuple(task.context), {}).setdefault((start, *task.continuation[:-1]), []).append(index)
        contexts, results = list(wanted), {}
        for batch in by_length(list(map(len, contexts)), self.budget.pass_tokens):
            encoded, mask = self._encoded([contexts[index] for index in batch])
            rows = [(place, *row) for place, index in enumerate(batch) for row in wanted[contexts[index]].items()]
            for part in by_length([len(inputs) for _, inputs, _ in rows], self.budget.logit_rows):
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
    def generate(self, tasks: Sequence[GenerateTask]) -> list[NewTokens]:
        written: dict[int, NewTokens] = {}
        room = self.budget.cache_for(max((task.max_tokens for task in tasks), default=0))
        for batch in by_length([task.length for task in tasks], room, self.budget.logit_rows):
            written.update(zip(batch, self._write([tasks[index] for index in batch]), strict=True))
        return [written[index] for index in range(len(tasks))]

    def _write(self, tasks: Sequence[GenerateTask]) -> list[NewTokens]:
        """A reply that is over leaves the batch, so that one long reply does not hold the others open."""
        written, rows = [NewTokens() for _ in tasks], list(range(len(tasks)))
        encoded, mask = self._encoded([task.prompt for task in tasks])
        cache = EncoderDecoderCache(DynamicCache(), DynamicCache())
        tokens = mask.new_full((len(tasks), 1), self.network.generation_config.decoder_start_token_id)
        while True:
            logits = self.network(
                encoder_outputs=(encoded,),
                attention_mask=mask,
                decoder_input_ids=tokens,
                use_cache=True,
                cache=cache,
            ).logits[:, -1]
            tokens, logprobs = logits.argmax(-1, keepdim=True), finite(logits.float().log_softmax(-1).amax(-1))
            steps = enumerate(zip(rows, tokens.tolist(), logprobs.tolist(), strict=True))
            going_on = [at for at, (row, token, logprob) in steps if written[row].extend(tasks[row], token, [logprob])]
            if not going_on:
                return written
            if len(going_on) < len(rows):
                rows, kept = [rows[at] for at in going_on], torch.tensor(going_on, device=mask.device)
                encoded, mask, tokens = encoded[kept], mask[kept], tokens[kept]
                cache.batch_select_indices(kept)

    def _encoded(self, prompts: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        """The encoder's states and their mask, from as many passes as the budget asks for."""
        tokens, mask = self._padded(prompts)
        states: dict[int, Tensor] = {}
        for batch in by_length(list(map(len, prompts)), self.budget.pass_tokens):
            part = batch, slice(len(prompts[batch[0]]))
            output = self.network.get_encoder()(input_ids=tokens[part], attention_mask=mask[part])
            states.update(zip(batch, output.last_hidden_state, strict=True))
        return pad_sequence([states[index] for index in range(len(prompts))], batch_first=True), mask

    def _padded(self, rows: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        """Rows are padded on the right, so that the real tokens keep their positions."""
        tokens = pad_sequence([torch.tensor(row) for row in rows], batch_first=True)
        mask = torch.arange(tokens.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
        return tokens.to(self.network.device), mask.long().to(self.network.device)
