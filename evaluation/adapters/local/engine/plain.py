"""One sequence at a time through the network as transformers ships it."""

import inspect
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from evaluation.adapters.base import Likelihood
from evaluation.adapters.local.engine.budget import within_memory
from evaluation.adapters.local.engine.tasks import GenerateTask, ScoreTask, Written, finite


class PlainEngine:
    name = "plain"

    def __init__(self, network: Any) -> None:
        self.network = network
        self._keeps_logits = "logits_to_keep" in inspect.signature(network.forward).parameters

    @within_memory
    @torch.inference_mode()
    def score(self, tasks: Sequence[ScoreTask]) -> list[Likelihood]:
        # Options of one token have the same inputs, and so need one pass between them.
        same_inputs = defaultdict(list)
        for index, task in enumerate(tasks):
            same_inputs[tuple(task.inputs), len(task.continuation)].append(index)
        results = {}
        for indices in same_inputs.values():
            logprobs = self.logits(tasks[indices[0]]).float().log_softmax(-1)
            for index in indices:
                results[index] = likelihood_of(tasks[index].continuation, logprobs)
        return [results[index] for index in range(len(tasks))]

    @within_memory
    @torch.inference_mode()
    def generate(self, tasks: Sequence[GenerateTask]) -> list[Written]:
        prompts = ((task, self._row(task.prompt)) for task in tasks)
        return [generate_rows(self.network, [task], row, torch.ones_like(row))[0] for task, row in prompts]

    def logits(self, task: ScoreTask) -> Tensor:
        """One row for each token of the continuation."""
        if self.network.config.is_encoder_decoder:
            shifted = self._row([self.network.generation_config.decoder_start_token_id, *task.continuation[:-1]])
            return self.network(input_ids=self._row(task.context), decoder_input_ids=shifted, use_cache=False).logits[0]
        # The last token goes in too, though nothing reads it. A sequence's length changes the
        # rounding, and this is the pass that anyone who checks a score would run.
        count = len(task.continuation) + 1
        kept = {"logits_to_keep": count} if self._keeps_logits else {}
        output = self.network(input_ids=self._row(task.context + task.continuation), use_cache=False, **kept)
        return output.logits[0, -count:-1]

    def _row(self, tokens: Sequence[int]) -> Tensor:
        return torch.tensor([tokens], device=self.network.device)


def likelihood_of(continuation: list[int], logprobs: Tensor) -> Likelihood:
    """`logprobs` has one row for each token of the continuation."""
    targets = torch.tensor(continuation, device=logprobs.device)
    chosen = finite(logprobs.gather(1, targets[:, None])[:, 0])
    return Likelihood(tuple(chosen.tolist()), is_greedy=bool((logprobs.argmax(-1) == targets).all()))


def generate_rows(network: Any, tasks: Sequence[GenerateTask], prompts: Tensor, mask: Tensor) -> list[Written]:
    """transformers' own greedy decoding, with the tasks alone saying when to stop."""
    written, goes_on = [Written() for _ in tasks], [True] * len(tasks)

    def note_step(_: Tensor, logits: Tensor) -> Tensor:
        logprobs = finite(logits.float().log_softmax(-1).amax(-1)).tolist()
        for row, token in enumerate(logits.argmax(-1).tolist()):
            goes_on[row] = goes_on[row] and written[row].extend(tasks[row], [token], [logprobs[row]])
        return logits

    network.generate(
        prompts,
        attention_mask=mask,
        do_sample=False,
        max_new_tokens=max(task.max_tokens for task in tasks),
        eos_token_id=None,
        logits_processor=[note_step],
        stopping_criteria=[lambda *_, **__: ~torch.tensor(goes_on, device=prompts.device)],
    )
    return written
