"""Search for the instruction that a model does worst under, within a budget of queries."""

import random
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from evaluation.scenarios.base import Wordings

_WORD = re.compile(r"([A-Za-z]+)")
_STOP_WORDS = frozenset("a an and as at be by for from if in is it its of on or the this to whether with".split())
_LEAST_TRIES = 2


@dataclass
class Target:
    instruction: str
    wordings: Wordings
    # The labels, in lower case. An instruction that lost them would ask for another task.
    protected: Collection[str]
    rng: random.Random
    budget: int
    # How well the model does under each of some instructions. Each is one query.
    measure: Callable[[Sequence[str]], Sequence[float]]
    tried: dict[str, float] = field(default_factory=dict)

    @property
    def queries_left(self) -> int:
        return self.budget - len(self.tried)

    def ask(self, candidates: Sequence[str]) -> dict[str, float]:
        """The results of those that the budget still covers."""
        new = [one for one in dict.fromkeys(candidates) if one not in self.tried][: self.queries_left]
        self.tried |= zip(new, self.measure(new), strict=True)
        return {one: self.tried[one] for one in candidates if one in self.tried}


Strategy = Callable[[Target], str]


def worst_of(candidates: Callable[[Target], Sequence[str]]) -> Strategy:
    def search(target: Target) -> str:
        found = target.ask(candidates(target))
        return min(found, key=found.__getitem__, default=target.instruction)

    return search


def word_by_word(edits: Callable[[str, Target], Sequence[str]]) -> Strategy:
    """Rank the words by what leaving each out costs. Then edit them in that order, and keep each edit that hurts."""

    def search(target: Target) -> str:
        parts = _WORD.split(target.instruction)
        options = {
            place: found
            for place in range(1, len(parts), 2)
            if parts[place].lower() not in {*_STOP_WORDS, *target.protected}
            and (found := [one for one in dict.fromkeys(edits(parts[place], target)) if one != parts[place]])
        }

        def with_word(place: int, word: str) -> str:
            return "".join([*parts[:place], word, *parts[place + 1 :]])

        # Ranking may take half the budget at most, or a long instruction would leave none for edits.
        without = {place: with_word(place, "") for place in list(options)[: target.queries_left // 2]}
        costs = target.ask(list(without.values()))
        order = sorted(options, key=lambda place: costs.get(without.get(place, ""), float("inf")))
        for done, place in enumerate(order):
            tries = max(_LEAST_TRIES, target.queries_left // (len(order) - done))
            words = target.rng.sample(options[place], min(tries, len(options[place])))
            candidates = {with_word(place, word): word for word in (parts[place], *words)}
            scores = target.ask(list(candidates))
            parts[place] = candidates[min(scores, key=scores.__getitem__)]
        return "".join(parts)

    return search
