"""Put the options, or the statements of a problem, in another order."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from evaluation.instances import Instance

Thing = TypeVar("Thing")
_REFERS_TO_OTHERS = re.compile(
    r"""\b(?i:(?:all|none|both|neither|either|any|each|one|two|some)\ (?:of\ )?(?:the\ )?
            (?:above|below|these|those|them|others|options|choices|answers|preceding|foregoing|previous)\b)
    |\b(?i:the\ above|(?:listed|mentioned|given)\ above|(?:options?|choices?|answers?)\ \(?[a-e1-5])\b
    |^\W*(?i:both|neither|either|all|none)(?i:\ (?:are|is)\b.*|\W*)$
    |(?<![\w'’])\(?[A-E]\)?(?:,\ ?|,?\ (?:and|or|nor|&|but\ not)\ )\(?[A-E]\b
    |(?<![\w'’])\(?[a-e]\)?,?\ (?:and|or|nor|&)\ \(?[a-e](?:\)|\W*$|\ (?:only|are)\b)""",
    re.VERBOSE,
)
_NAMES_A_LETTER = re.compile(r"\b(?i:option|choice) \(?[A-E]\b")


def reorder(instance: Instance, rng: random.Random) -> Instance:
    """The gold always moves, so that a model with a favourite letter is never right in both orders."""
    options, gold = instance.options, instance.gold
    if gold is None or len(set(options)) < 2:
        return instance
    if any(map(_REFERS_TO_OTHERS.search, options)) or _NAMES_A_LETTER.search(instance.text):
        return instance
    while True:
        order = rng.sample(range(len(options)), len(options))
        shuffled = tuple(options[index] for index in order)
        if shuffled != options and order[gold] != gold:
            return replace(instance, options=shuffled, gold=order.index(gold))


def reverse(instance: Instance, rng: random.Random) -> Instance:
    *statements, question = instance.text.split("\n")
    return replace(instance, text="\n".join([*reversed(statements), question]))


def shuffle(instance: Instance, rng: random.Random) -> Instance:
    *statements, question = instance.text.split("\n")
    return replace(instance, text="\n".join([*third_order(statements, rng), question]))


def third_order(things: Sequence[Thing], rng: random.Random) -> list[Thing]:
    """Shuffle into an order that is neither the given one nor its reverse. Fewer than three things stay as they are."""
    order = given = list(range(len(things)))
    while len(things) > 2 and order in (given, given[::-1]):
        order = rng.sample(given, len(given))
    return [things[index] for index in order]
