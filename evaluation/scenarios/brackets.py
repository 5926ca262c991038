"""Name the bracket that must close next."""

import random

from evaluation.instances import Instance
from evaluation.scenarios.base import REASONING, Scenario
from evaluation.scenarios.building import choice, generator

CLOSER = {"(": ")", "[": "]", "{": "}"}
# How many closed pairs stand between the bracket that is asked for and the end.
_PAIRS_BETWEEN = {"adjacent": 0, "two_pairs_between": 2, "four_pairs_between": 4}


def _balanced(rng: random.Random, pairs: int) -> list[str]:
    if not pairs:
        return []
    opener, inside = rng.choice(list(CLOSER)), rng.randrange(pairs)
    body = _balanced(rng, inside) or [rng.choice("abcxyz")]
    return [opener, *body, CLOSER[opener], *_balanced(rng, pairs - 1 - inside)]


def _sequence(rng: random.Random, subset: str) -> Instance:
    outer, opener = rng.choices(list(CLOSER), k=2)
    inside = _balanced(rng, _PAIRS_BETWEEN[subset]) or [rng.choice("abcxyz")]
    return choice(
        rng,
        cue=" ".join([outer, *_balanced(rng, rng.randint(0, 2)), opener, *inside]),
        right=CLOSER[opener],
        wrong=[closer for closer in CLOSER.values() if closer != CLOSER[opener]],
    )


SCENARIO = Scenario(
    name="brackets",
    title="Bracket closing",
    description="Given nested brackets, choose the one that closes the innermost open bracket.",
    category=REASONING,
    method="option",
    chance=1 / 3,
    load=generator("Close the innermost bracket that is still open.", _sequence),
    subsets=tuple(_PAIRS_BETWEEN),
)
