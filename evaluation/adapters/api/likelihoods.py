"""Likelihoods from an endpoint that echoes a prompt with its log-probabilities, as vLLM does."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from evaluation.adapters.api.client import FIRST_CONTACT_ATTEMPTS, Client
from evaluation.adapters.api.transport import ATTEMPTS, RefusedRequestError
from evaluation.adapters.base import Likelihood
from evaluation.errors import ModelError

_PROBE = "The ferry leaves the harbour at six."
# What servers send for a token that they did not measure.
_UNKNOWN = -9999


class NoLogprobsError(ModelError):
    pass


@dataclass(frozen=True)
class Echo:
    tokens: list[str]
    logprobs: list[float | None]
    # The best log-probability that any token had, at each position.
    best: list[float]


@dataclass(frozen=True)
class Scored:
    # None for a continuation that has an unmeasured token.
    likelihoods: list[Likelihood | None]
    context_tokens: int
    # What the endpoint read and wrote in all, which is what it charges for.
    input_tokens: int
    output_tokens: int


def can_score(client: Client) -> bool:
    """Some servers answer 200 and ignore the request, so only a whole echo counts."""
    try:
        return len(_echo(client, _PROBE, FIRST_CONTACT_ATTEMPTS).tokens) > 1
    except (NoLogprobsError, RefusedRequestError):
        return False


def score(client: Client, context: str, continuations: Sequence[str]) -> Scored:
    """The context is echoed alone too: where its tokens end is the only sure sign of where the rest begin."""
    if not (context.strip(" ") and all(continuations)):
        raise ModelError("An endpoint cannot score an empty context or an empty continuation.")
    alone = _echo(client, context.rstrip(" "))
    wholes = [_echo(client, context + continuation) for continuation in continuations]
    return Scored(
        likelihoods=[_after(alone, whole) for whole in wholes],
        context_tokens=len(alone.tokens),
        input_tokens=sum(len(echo.tokens) for echo in (alone, *wholes)),
        output_tokens=1 + len(wholes),
    )


def _after(context: Echo, whole: Echo) -> Likelihood | None:
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(context.tokens, whole.tokens, strict=False))))
    start = min(shared, len(whole.tokens) - 1)
    measured = [logprob for logprob in whole.logprobs[start:] if logprob is not None and _UNKNOWN < logprob < math.inf]
    if len(measured) < len(whole.tokens) - start:
        return None
    return Likelihood(tuple(measured), all(one >= best for one, best in zip(measured, whole.best[start:], strict=True)))


def _echo(client: Client, text: str, attempts: int = ATTEMPTS) -> Echo:
    # Some servers refuse to write nothing, so one token is written and thrown away.
    path, request = client.dialect.request(text, 1, ())
    body = client.transport.post(path, request | {"echo": True, "logprobs": 1}, attempts)
    try:
        found, count = body["choices"][0]["logprobs"], body["usage"]["prompt_tokens"]
        first, *rest = found["token_logprobs"][:count]
        best = [max(top.values()) if top else 0.0 for top in (found.get("top_logprobs") or [None] * count)[:count]]
        logprobs = [None if logprob is None else float(logprob) for logprob in rest]
        echo = Echo(found["tokens"][:count], [None, *logprobs], best)
        if first is None and len(echo.tokens) == len(echo.logprobs) == len(best) == count:
            return echo
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError):
        pass
    raise NoLogprobsError(
        f"{client.endpoint.base_url} did not return one log-probability for each token of the prompt."
    )
