"""Which items the probe reads, and in which orders.

No choice here may favour the published order or the test split, or an innocent model would seem to know them.
"""

import math
import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import permutations
from statistics import median
from typing import TypeVar

from evaluation import scenarios
from evaluation.adapters.reading import Passage
from evaluation.formats.suite import ContaminationProbe
from evaluation.hashing import digest, seeded
from evaluation.instances import Instance, Subset
from evaluation.perturbations.order import reorder
from evaluation.prompts import LETTERS, lettered

# Four options have this many orders besides the published one.
OTHER_OPTION_ORDERS = 23
BETWEEN_ITEMS = "\n\n"
# Options that hold these words tend to be listed in an order that any reader could guess.
_HAS_A_NATURAL_PLACE = re.compile(
    r"""\d|\b(?:I|II|III|IV)\b|\b(?i:zero|one|two|three|four|five|first|second|third|half|twice|yes|no|true|false
    |all|none|both|neither|never|always|same|equal|more|less|(?:high|low|great|small|larg)(?:e|er)?
    |(?:in|de)creas\w+|positive\w*|negative\w*|cannot)\b""",
    re.VERBOSE,
)
Candidate = TypeVar("Candidate", bound=Sequence[Instance])


@dataclass(frozen=True)
class Orders:
    ids: tuple[str, ...]
    # The published order comes first.
    passages: list[Passage]


@dataclass(frozen=True)
class Sample:
    item_orders: list[Orders]
    option_orders: list[Orders]
    items: dict[str, Passage]
    reference_split: str
    reference: dict[str, Passage]


def sample_of(benchmark: str, sizes: ContaminationProbe, seed: int) -> Sample:
    split, (scenario, names) = scenarios.other_split_of(benchmark), scenarios.select(benchmark)
    subsets, size = [scenario.load(name, seed) for name in names], sizes.group_size
    groups = [
        subset.instances[start : start + size]
        for subset in subsets
        for start in range(0, len(subset.instances) - size + 1, size)
    ]
    movable = [[item] for subset in subsets for item in subset.instances if has_arbitrary_options(item)]
    reorderable = _pick(movable if "order" in scenario.leeway else [], sizes.option_items, seed)
    matches = _matches(subsets, split.load, sizes.min_k_items, seed)
    return Sample(
        item_orders=[_item_orders(group, sizes.shuffles, seed) for group in _pick(groups, sizes.item_groups, seed)],
        option_orders=[_option_orders(item, seed) for [item] in reorderable],
        items={item.id: Passage("", as_example(item), standardised=True) for _, *items in matches for item in items},
        reference_split=split.name,
        reference={match.id: Passage("", as_example(match), standardised=True) for match, *_ in matches},
    )


def as_example(instance: Instance) -> str:
    """An item with its answer, as it stands among a prompt's examples."""
    answer = instance.model_answer if instance.gold is None else LETTERS[instance.gold]
    return f"{lettered(instance.text, instance.options)}\n{instance.cue} {answer}"


def has_arbitrary_options(instance: Instance) -> bool:
    options = instance.options
    if len(options) < 3 or any(map(_HAS_A_NATURAL_PLACE.search, options)):
        return False
    words = [set(re.findall(r"\w+", option.lower())) for option in options]
    # Options that only recombine each other's words are laid out like a truth table.
    is_a_grid = any(not used.difference(*words[:place], *words[place + 1 :]) for place, used in enumerate(words))
    refers_to_others = reorder(instance, random.Random(0)) == instance
    return not (is_a_grid or refers_to_others or list(options) == sorted(options, key=str.lower))


def _item_orders(group: Sequence[Instance], shuffles: int, seed: int) -> Orders:
    """The first item stays in place, so that all orders share it and each scored item follows another."""
    first, *rest = map(as_example, group)
    orders = _orders(len(rest), shuffles, seeded("item orders", seed, group[0].id))
    passages = [Passage(first, "".join(BETWEEN_ITEMS + rest[place] for place in order)) for order in orders]
    return Orders(tuple(instance.id for instance in group), passages)


def _option_orders(instance: Instance, seed: int) -> Orders:
    orders = _orders(len(instance.options), OTHER_OPTION_ORDERS, seeded("option orders", seed, instance.id))
    listed = (lettered("", [instance.options[place] for place in order]) for order in orders)
    return Orders((instance.id,), [Passage(instance.text, f"\n{options}\n") for options in listed])


def _orders(length: int, others: int, rng: random.Random) -> list[tuple[int, ...]]:
    """The published order, followed by up to `others` different orders."""
    if math.factorial(length) <= others + 1:
        return list(permutations(range(length)))
    orders = {tuple(range(length)): None}
    while len(orders) <= others:
        orders[tuple(rng.sample(range(length), length))] = None
    return list(orders)


def _matches(
    subsets: Sequence[Subset], load: Callable[[str], Sequence[Instance]], count: int, seed: int
) -> list[list[Instance]]:
    """Match each item of the other split with test items of its subset, so that both sides have the same topics."""
    references = [_shuffled(load(subset.name), seed) for subset in subsets]
    per_item = math.ceil(count / max(1, sum(map(len, references))))
    matches = []
    for subset, unseen in zip(subsets, references, strict=True):
        items = _shuffled(subset.instances, seed)
        matches += [[item, *items[place :: len(unseen)][:per_item]] for place, item in enumerate(unseen[: len(items)])]
    return _pick(matches, math.ceil(count / per_item), seed)


def _shuffled(instances: Sequence[Instance], seed: int) -> list[Instance]:
    return sorted(instances, key=lambda instance: digest("match", seed, instance.id))


def _pick(candidates: Sequence[Candidate], count: int, seed: int) -> list[Candidate]:
    """Pick at random from the shorter half, which costs less to read, and only then from the longer half."""
    lengths = [sum(len(as_example(instance)) for instance in candidate) for candidate in candidates]
    middle = median(lengths or [0])
    places = sorted(range(len(lengths)), key=lambda at: (lengths[at] > middle, digest(seed, candidates[at][0].id)))
    return [candidates[place] for place in places[:count]]
