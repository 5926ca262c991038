"""How much of a summary is copied from its source. Each takes texts, or lists of tokens."""

from collections import defaultdict
from collections.abc import Sequence

from evaluation.metrics.english_tokens import tokenise


def coverage(source: str | Sequence[str], summary: str | Sequence[str]) -> float:
    tokens = _tokens(summary)
    return sum(_fragments(_tokens(source), tokens)) / len(tokens) if tokens else 0.0


def density(source: str | Sequence[str], summary: str | Sequence[str]) -> float:
    tokens = _tokens(summary)
    return sum(length**2 for length in _fragments(_tokens(source), tokens)) / len(tokens) if tokens else 0.0


def compression(source: str | Sequence[str], summary: str | Sequence[str]) -> float:
    tokens = _tokens(summary)
    return len(_tokens(source)) / len(tokens) if tokens else 0.0


def _tokens(text: str | Sequence[str]) -> list[str]:
    return [token.lower() for token in (tokenise(text) if isinstance(text, str) else text)]


def _fragments(source: list[str], summary: list[str]) -> list[int]:
    """The lengths of the runs that the summary shares with the source, taken greedily."""
    places = defaultdict(list)
    for place, token in enumerate(source):
        places[token].append(place)
    lengths = []
    position = 0
    while position < len(summary):
        longest = resume = 0
        for start in places[summary[position]]:
            # The published algorithm resumes after each match, and so misses a start inside one.
            if start < resume:
                continue
            length, limit = 1, min(len(source) - start, len(summary) - position)
            while length < limit and source[start + length] == summary[position + length]:
                length += 1
            longest, resume = max(longest, length), start + length
        lengths.append(longest)
        position += longest or 1
    return lengths
