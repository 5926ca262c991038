"""The tokens that a run used, and what they cost."""

from collections.abc import Iterable, Sequence

from evaluation.formats.schema import Prediction, Price, Usage


def total_usage(predictions: Sequence[Prediction], price: Price | None) -> Usage:
    # Identical requests ran, and were paid for, once.
    distinct = {turn.request_hash: turn for prediction in predictions for turn in prediction.turns}
    ran = [turn for turn in distinct.values() if turn.finish_reason != "prompt_too_long"]
    read = known_total(turn.input_tokens or turn.prompt_tokens for turn in ran)
    written = known_total(turn.output_tokens for turn in ran)
    cost = price.of(read, written) if price else None
    return Usage(requests=len(ran), input_tokens=read, output_tokens=written, cost=cost)


def known_total(counts: Iterable[int | None]) -> int | None:
    """Unknown if any part is, since a partial sum would understate the cost."""
    listed = list(counts)
    return None if None in listed else sum(filter(None, listed))
