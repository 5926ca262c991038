"""Likelihoods from an endpoint that gives the log-probabilities of a prompt, as vLLM does."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from evaluation.adapters.api.client import Client
from evaluation.adapters.api.dialect import Reply
from evaluation.adapters.base import Likelihood
from evaluation.errors import ModelError, RateLimitedError, TransientError
from evaluation.messages import Context, Message

_PROBE_TEXT = "The ferry leaves the harbour at"
_PROBE_CHAT = (Message("user", ("When does the ferry leave?",)), Message("assistant", (_PROBE_TEXT,)))
# What servers send for a token that they did not measure.
_UNKNOWN = -9999
# The most alternatives that OpenAI's protocol lists for a token.
_ALTERNATIVES = 20
# An option this short, such as " B" or " Yes", is nearly always one token.
_SHORT_OPTION = 4
# The two ways of measuring run different kernels, often in half precision.
_AGREEMENT = 0.25


@dataclass(frozen=True)
class Echo:
    tokens: list[str]
    logprobs: list[float | None]
    # Whether each token was the likeliest.
    greedy: list[bool]


@dataclass
class Scored:
    # None for a continuation that has an unmeasured token.
    likelihoods: list[Likelihood | None]
    context_tokens: int = 0
    # What the endpoint read and wrote in all, which is what it charges for.
    input_tokens: int = 0
    output_tokens: int = 0


class LikelihoodReader:
    """Scores one sort of context, running text or chats, in as few requests as the endpoint allows."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._lists_alternatives = False

    @classmethod
    def find(cls, client: Client, *, chat: bool) -> "LikelihoodReader | None":
        """Some servers answer 200 and ignore the request, so only a whole echo counts."""
        reader, context = cls(client), _PROBE_CHAT if chat else _PROBE_TEXT
        if not reader._succeeds(lambda: reader._echoes(context)):
            return None
        reader._lists_alternatives = reader._succeeds(lambda: reader._alternatives_agree(context))
        return reader

    def score(self, context: Context, continuations: Sequence[str]) -> Scored:
        if not (all(continuations) and (context.strip(" ") if isinstance(context, str) else context)):
            raise ModelError("An endpoint cannot score an empty context or an empty continuation.")
        if isinstance(context, str):
            # A trailing space belongs to the next word's token.
            head = context.rstrip(" ")
            context, continuations = head, [context[len(head) :] + continuation for continuation in continuations]
        scored, alone = Scored([]), None
        are_short = len(continuations) > 1 and all(len(option) <= _SHORT_OPTION for option in continuations)
        listed = self._alternatives(context, scored) if are_short and self._lists_alternatives else {}
        for continuation in continuations:
            if continuation in listed:
                logprob = listed[continuation]
                scored.likelihoods.append(Likelihood((logprob,), logprob == max(listed.values())))
                continue
            whole = self._echo(_continued(context, continuation), scored)
            start = _start_of(continuation, whole.tokens)
            if start is None:
                # The tokens' text does not show where the context ends, so the context's own tokens must.
                alone = alone or self._echo(context, scored)
                pairs = zip(alone.tokens, whole.tokens[:-1], strict=False)
                start = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
            scored.context_tokens = start
            scored.likelihoods.append(_likelihood_from(start, whole))
        return scored

    def _succeeds(self, check: Callable[[], bool]) -> bool:
        try:
            return check()
        except RateLimitedError:
            raise
        except (ModelError, TransientError):
            # Some servers answer 500, or anything at all, to a route or a field that they lack.
            self._client.transport.require_wanted()
            return False

    def _echoes(self, context: Context) -> bool:
        """A chat must end where its reply was left, or the server has closed the reply with its template."""
        tokens = self._echo(context, Scored([])).tokens
        return len(tokens) > 1 and (isinstance(context, str) or "".join(tokens).endswith(" at"))

    def _alternatives_agree(self, context: Context) -> bool:
        """Some servers list the probabilities after sampling, which at temperature 0 are all or nothing."""
        words = [
            (logprob, token) for token, logprob in self._alternatives(context, Scored([])).items() if token.strip()
        ]
        if len(words) < 2:
            return False
        logprob, token = sorted(words)[-2]
        [echoed] = self.score(context, [token]).likelihoods
        return echoed is not None and abs(echoed.logprob - logprob) < _AGREEMENT

    def _alternatives(self, context: Context, scored: Scored) -> dict[str, float]:
        """The likeliest next tokens. This needs no echo, so the server can use its cache of prompts."""
        is_text = isinstance(context, str)
        fields = {"logprobs": _ALTERNATIVES} if is_text else {"logprobs": True, "top_logprobs": _ALTERNATIVES}
        reply = self._ask(context, scored, **fields)
        scored.context_tokens = reply.input_tokens or 0
        try:
            logprobs = reply.response.choices[0].logprobs
            pairs = (
                logprobs.top_logprobs[0].items()
                if is_text
                else ((listed.token, listed.logprob) for listed in logprobs.content[0].top_logprobs)
            )
            # Where two tokens have the same text, the likelier comes last and is kept.
            measured = sorted((float(logprob), token) for token, logprob in pairs if _is_measured(logprob))
        except (AttributeError, LookupError, OverflowError, TypeError):
            # Each option is then echoed.
            return {}
        return {token: logprob for logprob, token in measured if isinstance(token, str)}

    def _echo(self, context: Context, scored: Scored) -> Echo:
        if isinstance(context, str):
            reply = self._ask(context, scored, echo=True, logprobs=1)
        else:
            reply = self._ask(context, scored, prompt_logprobs=1)
        with suppress(AttributeError, LookupError, OverflowError, TypeError, ValueError):
            echo = _text_echo(reply) if isinstance(context, str) else _chat_echo(reply.response.prompt_logprobs)
            is_whole = len(echo.tokens) == len(echo.logprobs) == len(echo.greedy) == reply.input_tokens
            if is_whole and echo.logprobs[0] is None and all(isinstance(token, str) for token in echo.tokens):
                return echo
        address = self._client.endpoint.base_url
        raise ModelError(f"{address} did not return one log-probability for each token of the prompt.")

    def _ask(self, context: Context, scored: Scored, **fields: Any) -> Reply:
        # Some servers refuse to write nothing, so one token is written and thrown away.
        reply = self._client.ask(context, 1, **fields)
        scored.input_tokens += (reply.input_tokens or 0) + reply.discarded_input
        scored.output_tokens += 1 + reply.discarded_output
        return reply


def _text_echo(reply: Reply) -> Echo:
    given, count = reply.response.choices[0].logprobs, reply.input_tokens or 0
    logprobs = [None if logprob is None else float(logprob) for logprob in given.token_logprobs[:count]]
    best = [max(top.values()) if top else 0.0 for top in (given.top_logprobs or [None] * len(logprobs))[:count]]
    greedy = [logprob is not None and logprob >= most for logprob, most in zip(logprobs, best, strict=True)]
    return Echo(given.tokens[:count], logprobs, greedy)


def _chat_echo(positions: Sequence[Any]) -> Echo:
    """Each position but the first lists the prompt's own token, and the likeliest if that is another."""
    own: list[dict[str, Any]] = [
        max(listed.values(), key=lambda token: token["rank"]) if listed else {} for listed in positions
    ]
    return Echo(
        [token.get("decoded_token") or "" for token in own],
        [float(token["logprob"]) if token else None for token in own],
        [token.get("rank") == 1 for token in own],
    )


def _continued(context: Context, continuation: str) -> Context:
    if isinstance(context, str):
        return context + continuation
    if context[-1].role != "assistant":
        return [*context, Message("assistant", (continuation,))]
    return [*context[:-1], replace(context[-1], parts=(*context[-1].parts, continuation))]


def _start_of(continuation: str, tokens: Sequence[str]) -> int | None:
    """Where the last tokens spell exactly the continuation. A token for part of a character has no sure text."""
    start, text = len(tokens), ""
    while start > 1 and len(text) < len(continuation):
        start -= 1
        text = tokens[start] + text
    return start if text == continuation and tokens[start - 1] else None


def _likelihood_from(start: int, echo: Echo) -> Likelihood | None:
    measured = [logprob for logprob in echo.logprobs[start:] if logprob is not None and _is_measured(logprob)]
    return Likelihood(tuple(measured), all(echo.greedy[start:])) if len(measured) == len(echo.tokens) - start else None


def _is_measured(logprob: float) -> bool:
    return _UNKNOWN < logprob < math.inf
