"""The tokens that a run used, and what they cost."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from pydantic import ValidationError

from evaluation.formats.schema import JudgeCall, JudgeUsage, Prediction, Price, Turn, Usage


def total_usage(predictions: Sequence[Prediction], price: Price | None) -> Usage:
    searches = {
        (prediction.scenario, prediction.perturbation, search): search.usage
        for prediction in predictions
        if prediction.preparation and (search := prediction.preparation.search)
    }
    parts = [usage_of(turn for prediction in predictions for turn in prediction.all_turns), *searches.values()]
    read, written = known_total(part.input_tokens for part in parts), known_total(part.output_tokens for part in parts)
    cost = price.of(read, written) if price else None
    return Usage(requests=sum(part.requests for part in parts), input_tokens=read, output_tokens=written, cost=cost)


def usage_of(turns: Iterable[Turn]) -> Usage:
    # Identical requests ran, and were paid for, once.
    distinct = {turn.request_hash: turn for turn in turns}
    ran = [turn for turn in distinct.values() if turn.finish_reason != "prompt_too_long"]
    read = known_total(turn.input_tokens or turn.prompt_tokens for turn in ran)
    written = known_total(turn.output_tokens for turn in ran)
    return Usage(requests=len(ran), input_tokens=read, output_tokens=written, cost=None)


def judge_calls(predictions: Iterable[Prediction]) -> dict[str, JudgeCall]:
    """By the hash of the request. The calls of other scorers are left out."""
    calls = {}
    for prediction in predictions:
        for key, call in prediction.scorer_calls.items():
            with suppress(ValidationError):
                calls[key] = JudgeCall.model_validate(call)
    return calls


def judge_usage(predictions: Iterable[Prediction], price: Price | None) -> JudgeUsage:
    return usage_of_calls(judge_calls(predictions).values(), price)


def usage_of_calls(calls: Iterable[JudgeCall], price: Price | None) -> JudgeUsage:
    ran = [call for call in calls if call.finish_reason != "prompt_too_long"]
    read, written = known_total(call.input_tokens for call in ran), known_total(call.output_tokens for call in ran)
    cost = price.of(read, written) if price else None
    return JudgeUsage(requests=len(ran), input_tokens=read, output_tokens=written, cost=cost, price=price)


def known_total(counts: Iterable[int | None]) -> int | None:
    """Unknown if any part is, since a partial sum would understate the cost."""
    listed = list(counts)
    return None if None in listed else sum(filter(None, listed))
