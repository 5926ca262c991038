"""What the API adapter needs from one family of endpoints."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from evaluation.formats.schema import FinishReason
from evaluation.messages import Context


@dataclass(frozen=True)
class Reply:
    text: str
    finish_reason: FinishReason
    # None where the endpoint does not say.
    input_tokens: int | None
    output_tokens: int | None


class Dialect(Protocol):
    headers: Mapping[str, str]
    # Optional decoding settings, sent unless the endpoint refuses them.
    decoding: dict[str, Any]

    def request(self, context: Context, max_tokens: int, stop: Sequence[str]) -> tuple[str, dict[str, Any]]:
        """The path and the body."""
        ...

    def reply(self, body: Mapping[str, Any]) -> Reply: ...


def token_count(usage: Any, field: str) -> int | None:
    count = usage.get(field) if isinstance(usage, dict) else None
    # The upper bound keeps a wild claim from overflowing a column or a float.
    return count if isinstance(count, int) and 0 <= count < 10**8 else None
