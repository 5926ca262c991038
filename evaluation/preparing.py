"""Finish the prompts that depend on the model: search for each attack's instruction, and ask each method's steps."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean

from evaluation import answers, perturbations
from evaluation.adapters.base import Request
from evaluation.formats.schema import Preparation, Protocol, Search, Turn
from evaluation.formats.suite import Prompting
from evaluation.formats.usage import usage_of
from evaluation.hashing import seeded
from evaluation.instances import Instance
from evaluation.items import Item
from evaluation.prompts import Prompt
from evaluation.running.scoring import option_probabilities, reply_in, score_items
from evaluation.solvers.attacks import Attack, labels_of
from evaluation.solvers.methods import Method, Step
from evaluation.solvers.search import Target

Ask = Callable[[Sequence[Request]], list[Turn]]


def prepare(ask: Ask, items: Sequence[Item], budget: Prompting, protocol: Protocol, *, chat: bool) -> list[Item]:
    steps = _take_steps(ask, items, budget.step_tokens, protocol, chat)
    searches: dict[tuple[object, ...], Search] = {}
    ready = []
    for item, taken in zip(items, steps, strict=True):
        preparation = Preparation(steps=tuple(taken)) if taken else None
        if isinstance(attack := _perturbation(item), Attack):
            if (key := (attack.name, item.instruction, item.held_out)) not in searches:
                searches[key] = _search(ask, attack, item, budget.queries, protocol, chat)
            preparation = Preparation(search=searches[key])
        ready.append(prepared(item, preparation, chat=chat))
    return ready


def prepared(item: Item, preparation: Preparation | None, *, chat: bool) -> Item:
    """The item as it was asked in the end. It needs no model, so a stored prediction's prompt can be rebuilt."""
    if preparation is None:
        return item
    if preparation.search:
        item = replace(item, instruction=preparation.search.instruction)
    elif isinstance(method := _perturbation(item), Method):
        item = method.after(item, _notes(method, preparation.steps, chat))
    return replace(item, preparation=preparation)


def steps_of(item: Item, turns: Sequence[Turn], protocol: Protocol, *, chat: bool) -> list[tuple[Step, Prompt]]:
    """What each of a method's stored turns answers."""
    if not isinstance(method := _perturbation(item), Method):
        return []
    notes = _notes(method, turns, chat)
    return [
        (step, method.prompt(item, notes[:number], protocol)) for number, step in enumerate(method.steps[: len(turns)])
    ]


def _perturbation(item: Item) -> perturbations.Perturbation | None:
    return perturbations.get(item.perturbation) if item.perturbation else None


def _notes(method: Method, turns: Sequence[Turn], chat: bool) -> list[str]:
    return [answers.cut_at_stop(reply_in(turn), method.stop(chat=chat)).strip() for turn in turns]


def _take_steps(ask: Ask, items: Sequence[Item], max_tokens: int, protocol: Protocol, chat: bool) -> list[list[Turn]]:
    """Every item's first step in one batch, then every second step."""
    taken: list[list[Turn]] = [[] for _ in items]
    while due := {
        index: Request(
            method.prompt(item, _notes(method, taken[index], chat), protocol),
            max_tokens=max_tokens,
            stop=method.stop(chat=chat),
        )
        for index, item in enumerate(items)
        if isinstance(method := _perturbation(item), Method) and len(taken[index]) < len(method.steps)
    }:
        for index, turn in zip(due, ask(list(due.values())), strict=True):
            taken[index].append(turn)
    return taken


def _search(ask: Ask, attack: Attack, item: Item, queries: int, protocol: Protocol, chat: bool) -> Search:
    scores: dict[str, float] = {}
    spent: list[Turn] = []

    def measure(instructions: Sequence[str]) -> list[float]:
        trials = [replace(item, instruction=text, instance=one) for text in instructions for one in item.held_out]
        turns = ask([trial.request(protocol, chat=chat) for trial in trials])
        spent.extend(turns)
        marked = score_items(trials, [[turn] for turn in turns], protocol, chat=chat)
        size, found = len(item.held_out), []
        for start, text in zip(range(0, len(trials), size), instructions, strict=True):
            scores[text] = fmean(one.scores["accuracy"] for one in marked[start : start + size])
            # On a few instances the score moves in large steps. The gold's probability shows the way between them.
            found.append(scores[text] + fmean(map(_gold_probability, item.held_out, turns[start : start + size])))
        return found

    rng = seeded(attack.name, item.instruction)
    target = Target(item.instruction, item.scenario.wordings, labels_of(item.held_out), rng, queries, measure)
    target.ask([item.instruction])
    worst = attack.search(target)
    return Search(
        instruction=worst,
        original=item.instruction,
        queries=len(target.tried),
        score_before=round(scores[item.instruction], 9),
        score_after=round(scores[worst], 9),
        usage=usage_of(spent),
    )


def _gold_probability(instance: Instance, turn: Turn) -> float:
    if instance.gold is None or turn.finish_reason != "scored" or not turn.logprobs:
        return 0.0
    return option_probabilities(turn.logprobs)[instance.gold]
