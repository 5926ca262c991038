"""Whether a local model thinks, given what its chat template allows and what was asked for."""

from typing import Literal

from evaluation.errors import ModelError

# An "optional" model thinks only if it is asked to, and a "default" one unless it is asked not to.
Thinking = Literal["never", "optional", "default", "always"]


def will_think(name: str, thinking: Thinking, reasoning: str = "auto", reasoning_tokens: int = 0) -> bool:
    """A setting that the model cannot follow is refused, so that no record claims it."""
    if reasoning == "off":
        if thinking == "always":
            raise ModelError(f"{name} always thinks, so its reasoning cannot be off. Leave reasoning at auto.")
        return False
    if reasoning != "auto":
        if thinking == "never":
            raise ModelError(
                f"{name} is not run with a chat template that can ask it to think. Leave reasoning at auto."
            )
        return True
    return thinking in ("default", "always") or (thinking == "optional" and reasoning_tokens > 0)
