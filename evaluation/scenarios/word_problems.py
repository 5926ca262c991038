"""Sums in words, with worked solutions: easy enough that a small model can gain from writing them out."""

import random
from collections.abc import Callable
from functools import partial

from evaluation.answers import continued_number
from evaluation.data.people import NAMES
from evaluation.grading import Grader, Verdict, matching
from evaluation.instances import Instance
from evaluation.scenarios.base import REASONING, Scenario
from evaluation.scenarios.building import generator

_THINGS = "apples pencils stamps marbles coins books shells cards".split()
_GAINS, _LOSSES = ("buys {} more", "finds {} more", "is given {} more"), ("loses {}", "gives away {}", "sells {}")
_STEPS = {"one_step": 1, "two_steps": 2}
_HELD_OUT = 20
INSTRUCTION = "Solve the problem."
CUE = "The answer is"


def _problem(rng: random.Random, subset: str) -> Instance:
    name, things, count = rng.choice(NAMES), rng.choice(_THINGS), rng.randint(3, 20)
    story, working = [f"{name} has {count} {things}."], [f"{name} starts with {count}."]
    for _ in range(_STEPS[subset]):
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


def reading(number_in: Callable[..., str | None]) -> Grader:
    """The reader also gets the problem, whose own numbers a reply often repeats after its result."""

    def grade(instance: Instance, reply: str) -> Verdict:
        return matching("final_number_exact_match", extract=partial(number_in, question=instance.text))(instance, reply)

    return grade


SCENARIO = Scenario(
    name="word_problems",
    title="Small word problems",
    description="Add and take away small numbers, in a story of one or two steps.",
    category=REASONING,
    method="open",
    chance=0.06,
    load=generator(INSTRUCTION, _problem, held_out=_HELD_OUT),
    subsets=tuple(_STEPS),
    grouped_by="length",
    leeway=("prose", "people", "method"),
    scored_by="the share of right numbers",
    grade=reading(continued_number),
    max_tokens=12,
    chat_tokens=512,
)
