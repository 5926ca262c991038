"""What the generated scenarios share."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace

from evaluation.hashing import seeded
from evaluation.instances import Instance, Subset

DRAWS = 500


def generate_subset(name: str, instruction: str, make: Callable[[random.Random], Instance], seed: int) -> Subset:
    """Draw distinct instances. They have no examples, which confuse small models more than they help."""
    rng = seeded(name, instruction, seed)
    draws = (make(rng) for _ in range(DRAWS))
    distinct = {(drawn.system, drawn.history, drawn.text, drawn.cue): drawn for drawn in draws}
    numbered = [replace(drawn, id=f"{name}/{number}") for number, drawn in enumerate(distinct.values())]
    return Subset(name=name, instruction=instruction, instances=numbered)


def choice(
    rng: random.Random,
    *,
    text: str = "",
    cue: str,
    right: str,
    wrong: Sequence[str],
    keep: Sequence[str] = (),
) -> Instance:
    """A choice question with its options in random order. `keep` lists its key words."""
    options = [right, *wrong]
    rng.shuffle(options)
    return Instance(id="", text=text, cue=cue, options=tuple(options), gold=options.index(right), key_words=tuple(keep))
