"""A small fixed workload on which the fast path must agree with the plain one."""

import copy
from collections.abc import Sequence
from dataclasses import replace

import torch

from evaluation.adapters.local.engine.batched import BatchedEngine
from evaluation.adapters.local.engine.drafting import as_text
from evaluation.adapters.local.engine.fast import FastEngine
from evaluation.adapters.local.engine.plain import PlainEngine
from evaluation.adapters.local.engine.products import many_rows
from evaluation.adapters.local.engine.seq2seq import Seq2SeqEngine
from evaluation.adapters.local.engine.tasks import GenerateTask, ScoreTask

# A token's log-probability may differ from the plain path's by this much in the self-check.
# In float32 it is half of the promised 1e-3, since a run has many more tokens than the check. In
# half precision two shapes of the plain path differ this much; a wrong mask differs by whole units.
TOLERANCE = {torch.float32: 5e-4, torch.float16: 0.1, torch.bfloat16: 0.5}
STEM = "The ferry leaves the harbour at six, and"
ENDINGS = (
    " the bus meets it on the far side of the bay, an hour later.",
    " the crew has 14 crates of lemons to unload before noon.",
    " nobody who lives on the island is ever late for it.",
)
# Each pair holds the tokens of a context and of a continuation.
Pairs = Sequence[tuple[list[int], list[int]]]
CheckedEngine = FastEngine | BatchedEngine | Seq2SeqEngine


class SelfCheck:
    def __init__(self, plain: PlainEngine, pairs: Pairs) -> None:
        """The plain results are taken now, before anything about the network is changed."""
        self._to_score = [ScoreTask(*pair) for pair in pairs]
        # Two prompts share their start and one does not. They differ in length, and one reply outlasts the others.
        (stem, first), (_, second), (_, third) = pairs[:3]
        self._to_write = [
            GenerateTask(prompt, max_tokens, lambda _: False)
            for prompt, max_tokens in ((stem + first[:2], 4), (stem + second[:4], 2), (stem[:1] + third[:5], 2))
        ]
        self._scored, self._written = plain.score(self._to_score), plain.generate(self._to_write)

    def disagreement(self, fast: CheckedEngine) -> float:
        """The largest difference in a token's log-probability."""
        # The budget is so small that the check crosses passes and blocks, refills a slot and shares a prefix.
        small = copy.copy(fast)
        small.budget = replace(fast.budget, pass_tokens=32, block_tokens=7, reply_rows=2, shared_keys=1)
        if isinstance(small, FastEngine):
            small.propose = self._half_right_draft
        compared: list[tuple[float, float]] = []
        # Scoring takes the products that are meant for long prompts, and writing takes the others.
        usual_rows = many_rows.set(1)
        try:
            all_scored = small.score(self._to_score)
        finally:
            many_rows.reset(usual_rows)
        for scored, expected in zip(all_scored, self._scored, strict=True):
            compared += zip(scored.token_logprobs, expected.token_logprobs, strict=True)
        for written, wanted in zip(small.generate(self._to_write), self._written, strict=True):
            for step, token in enumerate(written.tokens):
                compared.append((written.logprobs[step], wanted.logprobs[step]))
                if token != wanted.tokens[step]:
                    # A near tie may go either way, and from there on the texts differ.
                    break
        return max(abs(fast_logprob - plain_logprob) for fast_logprob, plain_logprob in compared)

    def _half_right_draft(self, history: str, most: int, _: float) -> list[int]:
        """The plain path's next token and then a wrong one, so that a draft is both kept and dropped."""
        for task, wanted in zip(self._to_write, self._written, strict=True):
            if (whole := as_text(task.prompt + wanted.tokens)).startswith(history):
                right = [ord(token) for token in whole[len(history) :]]
                return [*right[:1], *(abs(token - 1) for token in right[1:2])][:most]
        return []
