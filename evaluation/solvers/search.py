"""Search for the instruction that a model does worst under, within a budget of queries."""

import re
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import TypeVar

from evaluation.adapters.base import Request
from evaluation.formats.schema import Search, Turn
from evaluation.formats.usage import usage_of
from evaluation.hashing import seeded
from evaluation.instances import Item
from evaluation.scorers.graded import option_probabilities
from evaluation.solvers.base import ScoreAnswers
from evaluation.solvers.direct import answer_request

_WORD = re.compile(r"([A-Za-z]+)")
_STOP_WORDS = frozenset("a an and as at be by for from if in is it its of on or the this to whether with".split())
_LEAST_TRIES = 2


Result = TypeVar("Result")
Asking = Generator[Sequence[Request], Sequence[Turn], Result]


class Target:
    """A model under attack. One query tries one instruction on all of an item's held-out instances."""

    def __init__(self, attack: str, item: Item, score_answers: ScoreAnswers) -> None:
        self._item, self._score_answers = item, score_answers
        self.instruction, self.wordings, self.rng = item.instruction, item.wordings, seeded(attack, item.instruction)
        # An instruction that lost the labels would ask for another task.
        self.protected = {word for instance in item.held_out for word in " ".join(instance.options).lower().split()}
        self._scores: dict[str, float] = {}
        self._strengths: dict[str, float] = {}
        self._turns: list[Turn] = []

    @property
    def queries_left(self) -> int:
        return self._item.budget - len(self._scores)

    def ask(self, candidates: Sequence[str]) -> Asking[dict[str, float]]:
        """How well the model does under each instruction that the budget still covers."""
        new = [text for text in dict.fromkeys(candidates) if text not in self._scores][: self.queries_left]
        held_out = self._item.held_out
        trials = [replace(self._item, instruction=text, instance=instance) for text in new for instance in held_out]
        turns = yield [answer_request(trial) for trial in trials]
        self._turns += turns
        scores = self._score_answers(trials, turns)
        for number, text in enumerate(new):
            span = slice(number * len(held_out), (number + 1) * len(held_out))
            self._scores[text] = fmean(scores[span])
            # On a few instances the score moves in large steps. The gold's probability shows the way between them.
            self._strengths[text] = self._scores[text] + fmean(map(_gold_probability, trials[span], turns[span]))
        return {text: self._strengths[text] for text in candidates if text in self._strengths}

    def search(self, strategy: "Strategy") -> Asking[Search]:
        yield from self.ask([self.instruction])
        worst = yield from strategy(self)
        return Search(
            instruction=worst,
            original=self.instruction,
            queries=len(self._scores),
            score_before=round(self._scores[self.instruction], 9),
            score_after=round(self._scores[worst], 9),
            usage=usage_of(self._turns),
        )


Strategy = Callable[[Target], Asking[str]]


def _gold_probability(trial: Item, turn: Turn) -> float:
    if trial.instance.gold is None or turn.finish_reason != "scored" or not turn.logprobs:
        return 0.0
    return option_probabilities(turn.logprobs)[trial.instance.gold]


def worst_of(candidates: Callable[[Target], Sequence[str]]) -> Strategy:
    def search(target: Target) -> Asking[str]:
        strengths = yield from target.ask(candidates(target))
        return min(strengths, key=strengths.__getitem__, default=target.instruction)

    return search


def word_by_word(edits: Callable[[str, Target], Sequence[str]]) -> Strategy:
    """Rank the words by what leaving each out costs. Then edit them in that order, and keep each edit that hurts."""

    def search(target: Target) -> Asking[str]:
        parts = _WORD.split(target.instruction)
        options = {
            place: edited
            for place in range(1, len(parts), 2)
            if parts[place].lower() not in {*_STOP_WORDS, *target.protected}
            and (edited := [word for word in dict.fromkeys(edits(parts[place], target)) if word != parts[place]])
        }

        def with_word(place: int, word: str) -> str:
            return "".join([*parts[:place], word, *parts[place + 1 :]])

        # Ranking may take half the budget at most, or a long instruction would leave none for edits.
        without = {place: with_word(place, "") for place in list(options)[: target.queries_left // 2]}
        costs = yield from target.ask(list(without.values()))
        order = sorted(options, key=lambda place: costs.get(without.get(place, ""), float("inf")))
        for done, place in enumerate(order):
            tries = max(_LEAST_TRIES, target.queries_left // (len(order) - done))
            words = target.rng.sample(options[place], min(tries, len(options[place])))
            candidates = {with_word(place, word): word for word in (parts[place], *words)}
            scores = yield from target.ask(list(candidates))
            parts[place] = candidates[min(scores, key=scores.__getitem__)]
        return "".join(parts)

    return search
