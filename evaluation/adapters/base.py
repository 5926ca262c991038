"""What the runner asks of a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from evaluation.formats.schema import FinishReason, Setup, Turn
from evaluation.hashing import digest
from evaluation.prompts import Prompt, prompt_hash


@dataclass(frozen=True)
class Request:
    """Score each of `continuations` after the prompt or, if there are none, write greedily."""

    prompt: Prompt
    continuations: tuple[str, ...] = ()
    max_tokens: int = 0
    stop: tuple[str, ...] = ()

    def turn(self, *, chat: bool, examples: int | None = None, **result: Any) -> Turn:
        """The record of this request's result, given how many of its examples the prompt kept."""
        kept = len(self.prompt.examples) if examples is None else examples
        context = self.prompt.with_examples(kept).render(chat=chat)
        return Turn(
            prompt_hash=prompt_hash(context),
            request_hash=digest(context, self.continuations, self.max_tokens, self.stop)[:16],
            examples=kept,
            **result,
        )


class Adapter(Protocol):
    @property
    def setup(self) -> Setup: ...

    def respond(self, requests: Sequence[Request]) -> list[Turn]:
        """One turn for each request, in order."""
        ...


@dataclass(frozen=True)
class Likelihood:
    """How likely a continuation is."""

    token_logprobs: tuple[float, ...]
    # Whether greedy decoding would have written it.
    is_greedy: bool

    @property
    def logprob(self) -> float:
        return sum(self.token_logprobs)


@dataclass(frozen=True)
class Generation:
    # The answer: without any reasoning block, and cut at the first stop string.
    text: str
    # Everything that the model wrote.
    raw_text: str
    finish_reason: FinishReason
    token_logprobs: tuple[float, ...] = ()
    prompt_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_opened: bool = False
