"""What the contamination probe asks of a model: how it reads plain text, with no prompt and no chat template."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from pydantic import FiniteFloat


@dataclass(frozen=True)
class Passage:
    context: str
    text: str
    # Whether each token's log-probability is given in standard deviations from the mean of its distribution.
    standardised: bool = False


# It has a value for each token of a passage's text, and is empty if the passage does not fit the context window.
Reading = tuple[FiniteFloat, ...]


@runtime_checkable
class Reader(Protocol):
    # It is False for an encoder-decoder network, which gives no probability to a text on its own.
    reads_text: bool

    def read(self, passages: Sequence[Passage]) -> list[Reading]: ...
