"""A model behind an API, with the interface of a local one."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from datetime import UTC, datetime
from typing import TypeVar

from evaluation import answers
from evaluation.adapters.api import likelihoods
from evaluation.adapters.api.client import Client, is_too_long
from evaluation.adapters.api.guard import AddressGuard
from evaluation.adapters.api.openai import OpenAIDialect
from evaluation.adapters.api.providers import Endpoint
from evaluation.adapters.api.redaction import label
from evaluation.adapters.api.speed import measure_endpoint
from evaluation.adapters.api.transport import RefusedRequestError
from evaluation.adapters.base import Generation, Keep, Likelihood, Request, check_decoding
from evaluation.adapters.hardware import library_versions
from evaluation.adapters.options import DEFAULT_CONCURRENCY, DEFAULT_TIMEOUT, ModelSpec
from evaluation.errors import ModelError
from evaluation.formats.schema import ModelInfo, Price, Settings, Setup, Turn
from evaluation.messages import Context, GivenContext, Message, context_of

Item = TypeVar("Item")
Result = TypeVar("Result")
_GREETING = "Reply with the word ready."
_GREETING_TOKENS = 16
_NAME_LENGTH = 200


class ApiModel:
    def __init__(
        self,
        endpoint: Endpoint,
        spec: ModelSpec,
        *,
        guard: AddressGuard | None = None,
        abandoned: Callable[[], bool] = lambda: False,
    ) -> None:
        self._client = Client(endpoint, spec.timeout or DEFAULT_TIMEOUT, guard, abandoned)
        self._concurrency, self._reasoning_tokens = spec.concurrency or DEFAULT_CONCURRENCY, spec.reasoning_tokens
        try:
            self._greet(endpoint, spec)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """End its connections, and any request that is in flight."""
        self._client.transport.close()

    def _greet(self, endpoint: Endpoint, spec: ModelSpec) -> None:
        client = self._client
        # Only running text can be scored, so a model that can be is used without its chat template.
        scores = not spec.chat and endpoint.provider.may_score and likelihoods.can_score(client)
        self.chat = not scores if spec.chat is None else spec.chat
        client.sends_stops = not spec.reasoning_tokens
        first = client.negotiate(self._context(_GREETING), _GREETING_TOKENS + spec.reasoning_tokens)
        served, provider = (
            label(claim, endpoint.key, _NAME_LENGTH) if isinstance(claim, str) else ""
            for claim in (first.get("model"), first.get("provider"))
        )
        upstream = None
        if isinstance(client.dialect, OpenAIDialect) and endpoint.kind == "openrouter":
            if not (client.dialect.upstream or provider):
                raise ModelError("OpenRouter did not say which provider answered. Name one: openrouter:MODEL@PROVIDER.")
            client.dialect.pin_upstream(provider)
            upstream = client.dialect.upstream
        self.setup = Setup(
            model=ModelInfo(
                name=f"{endpoint.kind}:{endpoint.model}", revision=str(datetime.now(UTC).date()), source="api"
            ),
            settings=Settings(
                chat=self.chat,
                engine="api",
                logprobs=scores,
                reasoning_tokens=spec.reasoning_tokens,
                endpoint=endpoint.base_url,
                upstream=upstream,
                served_model=served or None,
                omitted=tuple(client.omitted),
                price=Price(input=spec.price[0], output=spec.price[1]) if spec.price else None,
            ),
            libraries=library_versions(),
        )
        if spec.efficiency:
            measured = measure_endpoint(self.generate, self.setup, self._concurrency)
            self.setup = self.setup.model_copy(update={"efficiency": measured})

    def score(self, pairs: Iterable[tuple[GivenContext, str]]) -> list[Likelihood]:
        """The likelihood of each continuation after its context."""

        def score_one(pair: tuple[GivenContext, str]) -> Likelihood:
            [likelihood] = self._score(pair[0], [pair[1]]).likelihoods
            if likelihood is None:
                raise ModelError(f"The endpoint did not measure every token of {pair[1]!r}.")
            return likelihood

        return self._map(score_one, list(pairs))

    def generate(
        self, prompts: Iterable[GivenContext], max_tokens: int = 64, stop: Sequence[str] | None = None
    ) -> list[Generation]:
        """Replies at temperature 0, where the endpoint allows that."""
        marks = check_decoding(max_tokens, stop)
        asked = [prompts] if isinstance(prompts, str) else list(prompts)
        return self._map(lambda prompt: self._write(self._context(prompt), max_tokens, marks), asked)

    def respond(self, requests: Sequence[Request], keep: Keep | None = None) -> list[Turn]:
        """`keep` gets each turn as it arrives: it has been paid for, even if a later one fails."""

        def respond_one(request: Request) -> Turn:
            turn = self._respond(request)
            if keep:
                keep(request, turn)
            return turn

        return self._map(respond_one, requests)

    def _respond(self, request: Request) -> Turn:
        """The endpoint alone knows its window, so a prompt loses examples only when it is refused."""
        for examples, context in request.prompt.ever_shorter(chat=self.chat):
            try:
                if not request.continuations:
                    reply = self._write(context, request.max_tokens + self._reasoning_tokens, request.stop)
                    return request.written(reply, chat=self.chat, examples=examples)
                scored = self._score(context, request.continuations)
            except RefusedRequestError as refusal:
                if is_too_long(refusal):
                    continue
                raise
            options = [option for option in scored.likelihoods if option]
            turn = request.scored(
                options if all(scored.likelihoods) else [], scored.context_tokens, chat=False, examples=examples
            )
            return turn.model_copy(update={"input_tokens": scored.input_tokens, "output_tokens": scored.output_tokens})
        return request.too_long(chat=self.chat)

    def _score(self, context: GivenContext, continuations: Sequence[str]) -> likelihoods.Scored:
        if not (self.setup.settings.logprobs and isinstance(context, str)):
            raise ModelError(f"{self.setup.model.name} gives no log-probabilities here. Use the generated protocol.")
        return likelihoods.score(self._client, context, continuations)

    def _write(self, context: Context, max_tokens: int, stop: Sequence[str]) -> Generation:
        reply = self._client.complete(context, max_tokens, stop)
        answer = answers.strip_reasoning(reply.text) if reply.finish_reason in ("stop", "length") else ""
        # Always cut here too: the server may have been sent only some of the stop strings, or none.
        text = answers.cut_at_stop(answer or "", stop)
        reason = "length" if answer is None else "stop" if text != answer else reply.finish_reason
        return Generation(text, reply.text, reason, (), reply.input_tokens, reply.output_tokens)

    def _context(self, prompt: GivenContext) -> Context:
        return [Message("user", (prompt,))] if self.chat and isinstance(prompt, str) else context_of(prompt)

    def _map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Concurrently and in order. After a failure or Ctrl-C, no new request is sent."""
        winding_down = self._client.transport.winding_down
        winding_down.clear()
        with ThreadPoolExecutor(self._concurrency) as pool:
            futures = [pool.submit(function, item) for item in items]
            try:
                done, _ = wait(futures, return_when=FIRST_EXCEPTION)
            finally:
                winding_down.set()
                pool.shutdown(cancel_futures=True)
        if failure := next(filter(None, (future.exception() for future in done)), None):
            raise failure
        return [future.result() for future in futures]
