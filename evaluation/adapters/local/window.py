"""How many tokens a network can take."""

import sys
from dataclasses import dataclass

from evaluation.errors import ModelError


@dataclass(frozen=True)
class Window:
    # It is None for a network with no known limit.
    size: int | None
    # Prompt and output usually share it, but an encoder and its decoder have one each.
    is_shared: bool

    def room(self, prompt_tokens: int) -> int:
        """How many tokens the output may take."""
        if self.size is None:
            return sys.maxsize
        return max(0, self.size - prompt_tokens) if self.is_shared or prompt_tokens > self.size else self.size

    def reserved_for(self, budget: int) -> int:
        """A budget of more than half the window shrinks before any example is given up for it."""
        return min(budget, self.size // 2) if self.size else budget

    def require(self, number: int, prompt_tokens: int, output_tokens: int) -> None:
        if output_tokens > self.room(prompt_tokens):
            raise ModelError(
                f"Input {number} has {prompt_tokens} tokens and needs {output_tokens} more, and the model's "
                f"context window is {self.size}. Shorten it."
            )
