"""Random trees of operations."""

import random
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from evaluation.scenarios.dynamic.levels import NAMES

# Depth and width at each level. Depth 1 is a single leaf.
SHAPES = ((2, 2), (3, 2), (3, 3), (4, 2))


@dataclass(frozen=True)
class Node:
    name: str
    # Empty for a leaf.
    operation: str = ""
    children: tuple["Node", ...] = ()

    def bottom_up(self) -> Iterator["Node"]:
        for child in self.children:
            yield from child.bottom_up()
        yield self


def grow(rng: random.Random, shape: tuple[int, int], operations: Sequence[str], unary: Collection[str]) -> Node:
    names = iter(rng.sample(NAMES, len(NAMES)))

    def node(depth: int) -> Node:
        if depth == 1:
            return Node(next(names))
        operation = rng.choice(operations)
        children = tuple(node(depth - 1) for _ in range(1 if operation in unary else shape[1]))
        return Node(next(names), operation, children)

    return node(shape[0])
