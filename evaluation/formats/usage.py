"""The tokens that a run used, and what they cost."""

from collections.abc import Iterable, Sequence

from evaluation.formats.schema import Prediction, Price, Turn, Usage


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


def known_total(counts: Iterable[int | None]) -> int | None:
    """Unknown if any part is, since a partial sum would understate the cost."""
    listed = list(counts)
    return None if None in listed else sum(filter(None, listed))
