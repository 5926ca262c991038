"""One request at a time to an endpoint, in the form that the endpoint was found to accept."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from evaluation import answers
from evaluation.adapters.api.anthropic import AnthropicDialect
from evaluation.adapters.api.dialect import Dialect, Reply
from evaluation.adapters.api.guard import AddressGuard
from evaluation.adapters.api.openai import OpenAIDialect
from evaluation.adapters.api.providers import Endpoint
from evaluation.adapters.api.redaction import hide_key_in_answer
from evaluation.adapters.api.transport import RefusedRequestError, Transport
from evaluation.errors import ModelError
from evaluation.messages import Context

# A mistyped address should be reported in seconds.
FIRST_CONTACT_ATTEMPTS = 3
_MOST_CHARACTERS_A_TOKEN = 7
_LONGEST_TOKEN, _ALWAYS_KEPT = 32, 8192
_TOO_LONG = re.compile(
    r"context.{0,12}(length|window|size)|(prompt|input) is too long|max(imum|_)? ?model.len", re.IGNORECASE
)


def is_too_long(refusal: RefusedRequestError) -> bool:
    return refusal.status == 413 or (refusal.status in (400, 422) and bool(_TOO_LONG.search(refusal.detail)))


class Client:
    def __init__(
        self, endpoint: Endpoint, timeout: float, guard: AddressGuard | None, abandoned: Callable[[], bool]
    ) -> None:
        self.endpoint = endpoint
        self.dialect: Dialect = (AnthropicDialect if endpoint.kind == "anthropic" else OpenAIDialect)(endpoint)
        self.transport = Transport(
            endpoint.base_url, self.dialect.headers, key=endpoint.key, timeout=timeout, guard=guard, abandoned=abandoned
        )
        # The settings that the endpoint refused, and that are therefore left out.
        self.omitted: list[str] = []
        self.sends_stops = True

    def negotiate(self, greeting: Context, max_tokens: int) -> dict[str, Any]:
        """Send one small request, dropping each setting that the endpoint refuses, and return its reply.

        After this a refusal is final, so every request of a run has the same settings.
        """
        while True:
            try:
                request = self.dialect.request(greeting, max_tokens, ["###"] if self.sends_stops else [])
                body = self.transport.post(*request, attempts=FIRST_CONTACT_ATTEMPTS)
            except RefusedRequestError as refusal:
                if not self._give_way(refusal):
                    raise
                continue
            # A server would apply stop strings inside the reasoning too.
            if answers.strip_reasoning(text := self._read(body).text) != text or not text:
                self.sends_stops = False
            return body

    def complete(self, context: Context, max_tokens: int, stop: Sequence[str]) -> Reply:
        request = self.dialect.request(context, max_tokens, stop if self.sends_stops else ())
        reply = self._read(self.transport.post(*request))
        if self._was_cut(context, reply):
            raise RefusedRequestError(self.endpoint.base_url, 413, "it cut the prompt to fit its window. Enlarge that.")
        # No honest reply is this long, and an endpoint must not be able to fill the site's memory.
        if len(reply.text) > (most := max(_ALWAYS_KEPT, max_tokens * _LONGEST_TOKEN)):
            return Reply(reply.text[:most], "length", reply.input_tokens, reply.output_tokens)
        return reply

    def _was_cut(self, context: Context, reply: Reply) -> bool:
        """For a server that does so silently: it read far too few tokens, or exactly a window's worth."""
        window, read = self.endpoint.provider.silent_window, reply.input_tokens
        characters = len(context) if isinstance(context, str) else sum(len(message.text) for message in context)
        if not (window and read) or characters < window:
            return False
        return read % window == 0 or characters > read * _MOST_CHARACTERS_A_TOKEN

    def _read(self, body: dict[str, Any]) -> Reply:
        try:
            reply = self.dialect.reply(body)
            # JSON can spell half a character, which no file can hold.
            text = reply.text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        except (AttributeError, LookupError, TypeError) as error:
            raise ModelError(
                f"{self.endpoint.base_url} does not reply as a {self.endpoint.kind} endpoint does."
            ) from error
        text = hide_key_in_answer(text, self.endpoint.key)
        return Reply(text, reply.finish_reason, reply.input_tokens, reply.output_tokens)

    def _give_way(self, refusal: RefusedRequestError) -> bool:
        # OpenRouter answers 404, and names no setting, when no provider supports them all.
        unnamed = self.endpoint.kind == "openrouter" and refusal.status == 404 and "parameters" in refusal.detail
        if refusal.status not in (400, 422) and not unnamed:
            return False
        dialect = self.dialect
        if (
            isinstance(dialect, OpenAIDialect)
            and dialect.limit_field == "max_tokens"
            and "max_completion_tokens" in refusal.detail
        ):
            dialect.limit_field = "max_completion_tokens"
            return True
        sent = [*(["stop"] if self.sends_stops else []), *reversed(dialect.decoding)]
        if not (field := next((one for one in sent if unnamed or re.search(rf"\b{one}", refusal.detail)), None)):
            return False
        self.omitted.append(field)
        self.sends_stops &= field != "stop"
        dialect.decoding.pop(field, None)
        return True
