"""The tokens that a run used, and what they cost."""

from collections.abc import Iterable, Sequence

from evaluation.formats.schema import Prediction, Price, Turn, Usage


def total_usage(predictions: Sequence[Prediction], price: Price | None) -> Usage:
    searches = {
        (one.scenario, one.perturbation, search): search.usage
        for one in predictions
        if one.preparation and (search := one.preparation.search)
    }
    parts = [usage_of(turn for one in predictions for turn in one.all_turns), *searches.values()]
    read, written = known_total(one.input_tokens for one in parts), known_total(one.output_tokens for one in parts)
    cost = price.of(read, written) if price else None
    return Usage(requests=sum(one.requests for one in parts), input_tokens=read, output_tokens=written, cost=cost)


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
