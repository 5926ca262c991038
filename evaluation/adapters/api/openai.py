"""OpenAI's chat and text completions, and the servers that copy them."""

from collections.abc import Mapping, Sequence
from typing import Any

from evaluation.adapters.api.dialect import Reply, token_count
from evaluation.adapters.api.providers import Endpoint
from evaluation.formats.schema import FinishReason
from evaluation.messages import Context, as_json

MAX_STOPS = 4
_REASONS: dict[str, FinishReason] = {"length": "length", "content_filter": "filtered"}
# Servers fill in what is left out with defaults of their own, such as a repetition penalty.
_NO_PENALTY = {"vllm": {"repetition_penalty": 1}, "llamacpp": {"repeat_penalty": 1}}


class OpenAIDialect:
    def __init__(self, endpoint: Endpoint) -> None:
        self.headers: Mapping[str, str] = {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
        self.limit_field = endpoint.provider.limit_field
        self.decoding: dict[str, Any] = {"temperature": 0, "top_p": 1, **_NO_PENALTY.get(endpoint.kind, {})}
        self._fixed: dict[str, Any] = {"model": endpoint.model}
        if endpoint.kind == "openrouter":
            model, _, upstream = endpoint.model.partition("@")
            self._fixed = {"model": model, "provider": {"allow_fallbacks": False, "require_parameters": True}}
            if upstream:
                self.pin_upstream(upstream)

    def pin_upstream(self, upstream: str) -> None:
        """OpenRouter's providers run the same model at different precisions, so a run keeps to one."""
        self._fixed["provider"].setdefault("order", [upstream])

    @property
    def upstream(self) -> str | None:
        return self._fixed.get("provider", {}).get("order", [None])[0]

    def request(self, context: Context, max_tokens: int, stop: Sequence[str]) -> tuple[str, dict[str, Any]]:
        body = self._fixed | self.decoding | ({"stop": list(stop[:MAX_STOPS])} if stop else {})
        if isinstance(context, str):
            return "/completions", body | {"prompt": context, "max_tokens": max_tokens}
        return "/chat/completions", body | {"messages": as_json(context), self.limit_field: max_tokens}

    def reply(self, body: Mapping[str, Any]) -> Reply:
        choice = body["choices"][0]
        message = choice.get("message")
        content = choice["text"] if message is None else message.get("content")
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        refusal = (message or {}).get("refusal")
        return Reply(
            text=content or refusal or "",
            finish_reason="refused" if refusal else _REASONS.get(choice.get("finish_reason"), "stop"),
            input_tokens=token_count(body.get("usage"), "prompt_tokens"),
            # This includes any reasoning.
            output_tokens=token_count(body.get("usage"), "completion_tokens"),
        )
