"""Sums in words, with worked solutions: easy enough that a small model can gain from writing them out."""

import random
from dataclasses import replace
from functools import cache, partial

from evaluation.answers import continued_number
from evaluation.data.people import NAMES
from evaluation.grading import matching
from evaluation.instances import Instance, Subset
from evaluation.scenarios.base import REASONING, Scenario
from evaluation.scenarios.building import generate_subset

_THINGS = "apples pencils stamps marbles coins books shells cards".split()
_GAINS, _LOSSES = ("buys {} more", "finds {} more", "is given {} more"), ("loses {}", "gives away {}", "sells {}")
_STEPS = {"one_step": 1, "two_steps": 2}
_HELD_OUT = 20
INSTRUCTION = "Solve the problem."
CUE = "The answer is"


def _problem(rng: random.Random, steps: int) -> Instance:
    name, things, count = rng.choice(NAMES), rng.choice(_THINGS), rng.randint(3, 20)
    story, working = [f"{name} has {count} {things}."], [f"{name} starts with {count}."]
    for _ in range(steps):
        gains = count < 3 or rng.random() < 0.5
        change = rng.randint(2, 9 if gains else min(9, count - 1))
        before, count = count, count + change if gains else count - change
        story.append(f"Then {name} {rng.choice(_GAINS if gains else _LOSSES).format(change)}.")
        working.append(f"Then {before} {'+' if gains else '-'} {change} = {count}.")
    return Instance(
        id="",
        text=f"Question: {' '.join(story)} How many {things} does {name} have now?",
        cue=CUE,
        references=(str(count),),
        solution=f"{' '.join(working)} {CUE} {count}.",
    )


@cache
def _load(subset: str, seed: int) -> Subset:
    drawn = generate_subset(subset, INSTRUCTION, partial(_problem, steps=_STEPS[subset]), seed)
    return replace(drawn, instances=drawn.instances[_HELD_OUT:], example_pool=drawn.instances[:_HELD_OUT])


SCENARIO = Scenario(
    name="word_problems",
    title="Small word problems",
    description="Add and take away small numbers, in a story of one or two steps.",
    category=REASONING,
    method="open",
    chance=0.06,
    load=_load,
    subsets=tuple(_STEPS),
    grouped_by="length",
    leeway=("prose", "people", "method"),
    scored_by="the share of right numbers",
    grade=matching("final_number_exact_match", extract=continued_number),
    max_tokens=12,
)
