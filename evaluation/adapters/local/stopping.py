"""When a reply is over, and what it says."""

import bisect
from collections.abc import Sequence
from dataclasses import dataclass

from evaluation import answers
from evaluation.adapters.base import Generation
from evaluation.adapters.local.encoding import Encoder, Tokens


@dataclass(frozen=True)
class StopRule:
    """Ends a reply at an end token or, outside its reasoning, at a stop string or the end of its turn."""

    encoder: Encoder
    prompt: Tokens
    stop: Sequence[str]
    end_tokens: frozenset[int]
    reasoning_opened: bool
    # This is the chat template's marker, if `end_tokens` leaves it out. Some templates end reasoning with it too.
    end_of_turn: str | None = None

    def __call__(self, written: Tokens) -> bool:
        if written[-1] in self.end_tokens:
            return True
        marks = [*self.stop, *filter(None, [self.end_of_turn])]
        if not marks:
            return False
        # A mark spans at most one token for each byte. Looking at the tail first keeps this linear.
        reach = max(len(mark.encode()) for mark in marks)
        tail = self.encoder.decode(written[-reach:], after=written[-reach - 4 : -reach] or self.prompt)
        if not any(mark in tail for mark in marks):
            return False
        text = self._text(written)
        return self._turn(text) is not None or self._has_stop(self._split(text)[1] or "")

    def ends_turn(self, written: Tokens) -> bool:
        """Whether the reply ended with the chat template's marker."""
        return self._turn(self._text(written)) is not None

    def generation(self, written: Tokens, logprobs: Sequence[float]) -> Generation:
        ended = written[-1] in self.end_tokens
        raw_text = self._text(written[:-1] if ended else written)
        if (turn := self._turn(raw_text)) is not None:
            ended, raw_text = True, turn
        reasoning, answer = self._split(raw_text)
        return Generation(
            text=answers.cut_at_stop(answer or "", self.stop),
            raw_text=raw_text,
            finish_reason="stop" if answer is not None and (ended or self._has_stop(answer)) else "length",
            token_logprobs=tuple(logprobs),
            prompt_tokens=len(self.prompt),
            output_tokens=len(written),
            reasoning_opened=self.reasoning_opened,
            reasoning_tokens=len(written) if answer is None else self._count(reasoning, written),
        )

    def _count(self, reasoning: str, written: Tokens) -> int | None:
        """How many tokens the reasoning took, with its markup."""

        def is_over_after(count: int) -> bool:
            reasoning_so_far, answer = self._split(self._text(written[:count]))
            return answer is not None and reasoning_so_far == reasoning

        return bisect.bisect_left(range(len(written)), True, key=is_over_after) if reasoning else None

    def _turn(self, text: str) -> str | None:
        """The text before the marker that ends the turn, or None if the turn goes on."""
        if not self.end_of_turn:
            return None
        turn, marker, _ = text.rpartition(self.end_of_turn)
        return turn if marker and self._split(turn)[1] is not None else None

    def _text(self, written: Tokens) -> str:
        return self.encoder.decode(written, after=self.prompt)

    def _split(self, text: str) -> tuple[str, str | None]:
        return answers.split_reasoning(text, self.reasoning_opened)

    def _has_stop(self, text: str) -> bool:
        return any(mark in text for mark in self.stop)
