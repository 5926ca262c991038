"""Anthropic's Messages API."""

from collections.abc import Mapping, Sequence
from typing import Any

from evaluation.adapters.api.dialect import Reply, token_count
from evaluation.adapters.api.providers import Endpoint
from evaluation.errors import ModelError
from evaluation.formats.schema import FinishReason
from evaluation.messages import Context

_REASONS: dict[str, FinishReason] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refused",
}
_CACHED_INPUT = ("cache_creation_input_tokens", "cache_read_input_tokens")


class AnthropicDialect:
    def __init__(self, endpoint: Endpoint) -> None:
        key = {"x-api-key": endpoint.key} if endpoint.key else {}
        self.headers: Mapping[str, str] = {"anthropic-version": "2023-06-01", **key}
        self.decoding: dict[str, Any] = {"temperature": 0}
        self._model = endpoint.model

    def request(self, context: Context, max_tokens: int, stop: Sequence[str]) -> tuple[str, dict[str, Any]]:
        if isinstance(context, str):
            raise ModelError("Anthropic's API takes only chat messages, so chat cannot be turned off.")
        messages = [message.as_dict() for message in context if message.role != "system"]
        optional = {
            "system": "\n\n".join(message.text for message in context if message.role == "system"),
            # It refuses a stop string of only whitespace.
            "stop_sequences": [mark for mark in stop if mark.strip()],
        }
        body = {"model": self._model, "messages": messages, "max_tokens": max_tokens, **self.decoding}
        return "/messages", body | {field: value for field, value in optional.items() if value}

    def reply(self, body: Mapping[str, Any]) -> Reply:
        usage = body.get("usage")
        uncached = token_count(usage, "input_tokens")
        cached = sum(token_count(usage, field) or 0 for field in _CACHED_INPUT)
        return Reply(
            text="".join(block["text"] for block in body["content"] or () if block["type"] == "text"),
            finish_reason=_REASONS.get(body.get("stop_reason") or "", "stop"),
            input_tokens=None if uncached is None else uncached + cached,
            output_tokens=token_count(usage, "output_tokens"),
        )
