"""When a reply is over, and what it says."""

from collections.abc import Sequence
from dataclasses import dataclass

from evaluation import answers
from evaluation.adapters.base import Generation
from evaluation.adapters.local.encoding import Encoder, Tokens


@dataclass(frozen=True)
class StopRule:
    """Ends a reply at an end token, or at a stop string outside its reasoning."""

    encoder: Encoder
    prompt: Tokens
    stop: Sequence[str]
    end_tokens: frozenset[int]
    reasoning_opened: bool

    def __call__(self, written: Tokens) -> bool:
        if written[-1] in self.end_tokens:
            return True
        if not self.stop:
            return False
        # A stop string spans at most one token for each byte. Looking at the tail first keeps this linear.
        reach = max(len(mark.encode()) for mark in self.stop)
        tail = self.encoder.decode(written[-reach:], after=written[-reach - 4 : -reach] or self.prompt)
        return self._has_stop(tail) and self._has_stop(self._reply(self._text(written)) or "")

    def generation(self, written: Tokens, logprobs: Sequence[float]) -> Generation:
        ended = written[-1] in self.end_tokens
        raw_text = self._text(written[:-1] if ended else written)
        reply = self._reply(raw_text)
        return Generation(
            text=answers.cut_at_stop(reply or "", self.stop),
            raw_text=raw_text,
            finish_reason="stop" if reply is not None and (ended or self._has_stop(reply)) else "length",
            token_logprobs=tuple(logprobs),
            prompt_tokens=len(self.prompt),
            output_tokens=len(written),
            reasoning_opened=self.reasoning_opened,
        )

    def _text(self, written: Tokens) -> str:
        return self.encoder.decode(written, after=self.prompt)

    def _reply(self, text: str) -> str | None:
        return answers.strip_reasoning(text, opened=self.reasoning_opened)

    def _has_stop(self, text: str) -> bool:
        return any(mark in text for mark in self.stop)
