"""Evaluate a tree of sums, alone or as a coefficient of two equations."""

import math
import operator
import random
import re
from collections.abc import Callable
from functools import reduce

from evaluation.answers import continued_number
from evaluation.grading import Verdict
from evaluation.instances import Instance
from evaluation.scenarios.dynamic.levels import DYVAL, SHAPES, Node, grow, levelled, problem

_BINARY = {"plus": operator.add, "minus": operator.sub, "times": operator.mul, "divided by": operator.truediv}
_UNARY: dict[str, Callable[[float], float]] = {"the square of": lambda x: x * x, "the square root of": math.sqrt}
_COEFFICIENT_SHAPES = ((1, 1), (2, 2), (3, 2), (4, 2))
# Outside this range, rounding on the way would decide whether a sound calculation is marked right.
_SMALLEST, _LARGEST = 0.01, 10**6
_DIGITS = "Give six significant digits if it is not a whole number."


def _expression(rng: random.Random, shape: tuple[int, int]) -> tuple[Node, float, list[str]] | None:
    root = grow(rng, shape, [*_BINARY, *_UNARY], _UNARY)
    values: dict[str, float] = {}
    sentences = []
    for node in root.bottom_up():
        names = [child.name for child in node.children]
        if not names:
            value = float(leaf := rng.randint(1, 10))
            meaning = str(leaf)
        elif node.operation in _BINARY:
            value = reduce(_BINARY[node.operation], (values[name] for name in names))
            meaning = f" {node.operation} ".join(names)
        elif values[names[0]] < 0 and _UNARY[node.operation] is math.sqrt:
            return None
        else:
            value, meaning = _UNARY[node.operation](values[names[0]]), f"{node.operation} {names[0]}"
        if not _is_tame(value):
            return None
        values[node.name] = value
        sentences.append(f"{node.name} is {meaning}.")
    return root, values[root.name], sentences


def _is_tame(value: float) -> bool:
    return _SMALLEST <= abs(value) < _LARGEST


def _formatted(value: float) -> str:
    return f"{float(f'{value:.6g}'):.7f}".rstrip("0").rstrip(".")


def _is_close(answer: str | None, gold: str, tolerance: float) -> bool:
    return answer is not None and abs(float(answer) - float(gold)) < tolerance * abs(float(gold))


def _sum(rng: random.Random, level: int) -> Instance | None:
    if not (drawn := _expression(rng, SHAPES[level])):
        return None
    root, value, sentences = drawn
    return problem(sentences, f"What is {root.name}?", cue=f"Answer: {root.name} is", references=(_formatted(value),))


def _grade_sum(instance: Instance, reply: str) -> Verdict:
    answer = continued_number(reply)
    return Verdict(answer, float(_is_close(answer, instance.references[0], 1e-4)))


def _equations(rng: random.Random, level: int) -> Instance | None:
    if not (drawn := _expression(rng, _COEFFICIENT_SHAPES[level])):
        return None
    root, value, sentences = drawn
    numbers: list[float] = [rng.randint(-10, 10) for _ in range(6)]
    terms, hidden = list(map(str, numbers)), rng.randrange(6)
    numbers[hidden], terms[hidden] = value, root.name
    a, b, c, d, e, f = numbers
    if abs(determinant := a * e - b * d) < 1:
        return None
    x, y = (c * e - b * f) / determinant, (a * f - c * d) / determinant
    if not (_is_tame(x) and _is_tame(y)):
        return None
    rows = ["{} * x + {} * y = {}.".format(*row).replace("+ -", "- ") for row in (terms[:3], terms[3:])]
    gold = f"{_formatted(x)}, y = {_formatted(y)}"
    return problem([*sentences, *rows], "What are x and y?", cue="Answer: x =", references=(gold,))


def _unknown(name: str, reply: str) -> str | None:
    """The last value that the reply gives the unknown. An equation such as "2x + y = 7" gives it none."""
    stated = re.findall(rf"(?<![\w+*−-])(?<![+*−×·-] ){name}\s*&?(?:=|≈|\\approx|is)\s*((?:(?!\b[xy]\b).)*)", reply)
    return next(filter(None, map(continued_number, reversed(stated))), None)


def _grade_equations(instance: Instance, reply: str) -> Verdict:
    values, gold = (
        [_unknown(name, f"x = {text}") for name in "xy"] for text in (reply.replace("**", ""), instance.references[0])
    )
    if None in values:
        return Verdict(None, 0.0)
    is_right = all(_is_close(value, right or "", 1e-3) for value, right in zip(values, gold, strict=True))
    return Verdict(f"x = {values[0]}, y = {values[1]}", float(is_right))


ARITHMETIC = levelled(
    "dyval_arithmetic",
    f"Work out the value that is asked for. {_DIGITS}",
    _sum,
    title="Arithmetic",
    description="Find a value that is defined by a tree of sums, products, squares and roots.",
    scored_by="the share of values within 0.01%",
    grade=_grade_sum,
    max_tokens=20,
    **DYVAL,
)
EQUATIONS = levelled(
    "dyval_equations",
    f"Solve the two equations. Write x = and y = before the values. {_DIGITS}",
    _equations,
    title="Linear equations",
    description="Solve two equations, one of whose coefficients must be worked out first.",
    scored_by="the share with both values within 0.1%",
    grade=_grade_equations,
    max_tokens=32,
    **DYVAL,
)
