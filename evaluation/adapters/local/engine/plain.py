"""One sequence at a time through the network as transformers ships it."""

import inspect
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch

from evaluation.adapters.base import Likelihood
from evaluation.adapters.local.engine.tasks import GenerateTask, ScoreTask, Written, finite


class PlainEngine:
    name = "plain"

    def __init__(self, network: Any) -> None:
        self.network = network
        self._keeps_logits = "logits_to_keep" in inspect.signature(network.forward).parameters

    @torch.inference_mode()
    def score(self, tasks: Sequence[ScoreTask]) -> list[Likelihood]:
        # Options of one token have the same inputs, and so need one pass between them.
        same_inputs = defaultdict(list)
        for index, task in enumerate(tasks):
            same_inputs[tuple(task.inputs), len(task.continuation)].append(index)
        results = {}
        for (_, count), indices in same_inputs.items():
            # The last token goes in too, though nothing reads it. A sequence's length changes the
            # rounding, and this is the pass that anyone who checks a score would run.
            first = tasks[indices[0]]
            kept = {"logits_to_keep": count + 1} if self._keeps_logits else {}
            output = self.network(input_ids=self._row(first.context + first.continuation), use_cache=False, **kept)
            logprobs = output.logits[0, -count - 1 : -1].float().log_softmax(-1)
            for index in indices:
                results[index] = likelihood_of(tasks[index].continuation, logprobs)
        return [results[index] for index in range(len(tasks))]

    @torch.inference_mode()
    def generate(self, tasks: Sequence[GenerateTask]) -> list[Written]:
        return [self._generate_one(task) for task in tasks]

    def _generate_one(self, task: GenerateTask) -> Written:
        written = Written()

        def note_logprob(tokens: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            written.logprobs.append(finite(logits.float().log_softmax(-1).max()).item())
            return logits

        def note_token(tokens: torch.Tensor, logits: torch.Tensor, **_: Any) -> torch.Tensor:
            written.tokens.append(int(tokens[0, -1]))
            return torch.tensor([task.is_finished(written.tokens)], device=tokens.device)

        prompt = self._row(task.prompt)
        self.network.generate(
            prompt,
            attention_mask=torch.ones_like(prompt),
            do_sample=False,
            max_new_tokens=task.max_tokens,
            logits_processor=[note_logprob],
            stopping_criteria=[note_token],
            # The task alone says when to stop.
            eos_token_id=None,
        )
        return written

    def _row(self, tokens: Sequence[int]) -> torch.Tensor:
        return torch.tensor([tokens], device=self.network.device)


def likelihood_of(continuation: list[int], logprobs: torch.Tensor) -> Likelihood:
    """`logprobs` has one row for each token of the continuation."""
    targets = torch.tensor(continuation, device=logprobs.device)
    chosen = finite(logprobs.gather(1, targets[:, None])[:, 0])
    return Likelihood(tuple(chosen.tolist()), is_greedy=bool((logprobs.argmax(-1) == targets).all()))
