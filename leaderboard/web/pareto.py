"""The points that no other beats on both axes."""

from collections.abc import Mapping
from typing import Any, TypeVar

Key = TypeVar("Key")


def pareto_front(points: Mapping[Key, tuple[Any, float]], *, descending: bool) -> list[Key]:
    """From the best x, which is the largest if `descending`, to the highest y."""
    highest_first = sorted(points, key=lambda key: -points[key][1])
    front: list[Key] = []
    for key in sorted(highest_first, key=lambda key: points[key][0], reverse=descending):
        if not front or points[key][1] > points[front[-1]][1]:
            front.append(key)
    return front
