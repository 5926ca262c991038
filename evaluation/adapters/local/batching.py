"""Group inputs of like length, so that little is spent on padding."""

from collections.abc import Iterator, Sequence


def by_length(lengths: Sequence[int], tokens: int, most: int | None = None) -> Iterator[list[int]]:
    """Indices of at most `most` inputs that fill at most `tokens` once padded, or of one input.

    The longest come first, so that a lack of memory shows at once.
    """
    order, start = sorted(range(len(lengths)), key=lambda index: -lengths[index]), 0
    while start < len(order):
        size = max(1, min(tokens // lengths[order[start]], most or len(order)))
        yield order[start : start + size]
        start += size
