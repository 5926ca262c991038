"""Helpers that build a scenario's instances, from a data set's rows or from a random generator."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from evaluation.hashing import seeded
from evaluation.instances import Instance, Subset

LANGUAGES = {
    "ar": "Arabic",
    "bn": "Bengali",
    "de": "German",
    "en": "English",
    "es": "Spanish",
    "et": "Estonian",
    "fr": "French",
    "hi": "Hindi",
    "ht": "Haitian Creole",
    "id": "Indonesian",
    "it": "Italian",
    "ja": "Japanese",
    "qu": "Quechua",
    "ru": "Russian",
    "sw": "Swahili",
    "ta": "Tamil",
    "te": "Telugu",
    "th": "Thai",
    "tr": "Turkish",
    "vi": "Vietnamese",
    "zh": "Chinese",
}

DRAWS = 500


def shuffled(*, options: Sequence[str], **fields: Any) -> Instance:
    """A question from data that gives the right option first. The new order depends on the id alone."""
    order = seeded("options", fields["id"]).sample(range(len(options)), len(options))
    return Instance(options=tuple(options[index] for index in order), gold=order.index(0), **fields)


def labelled(label: str, labels: Sequence[str], *, task: str = "", **fields: Any) -> Instance:
    """A question with a fixed set of labels. Each label of each task weighs the same."""
    return Instance(options=tuple(labels), gold=labels.index(label), stratum=f"{task} {label}".strip(), **fields)


def generate_subset(name: str, instruction: str, make: Callable[[random.Random], Instance], seed: int) -> Subset:
    """Draw distinct instances. They have no examples, which confuse small models more than they help."""
    rng = seeded(name, instruction, seed)
    draws = (make(rng) for _ in range(DRAWS))
    distinct = {(drawn.system, drawn.history, drawn.text, drawn.cue): drawn for drawn in draws}
    numbered = [replace(drawn, id=f"{name}/{number}") for number, drawn in enumerate(distinct.values())]
    return Subset(name=name, instruction=instruction, instances=numbered)


def generator(
    instruction: str,
    make: Callable[[random.Random, str], Instance],
    *,
    examples: Sequence[Instance] = (),
    held_out: int = 0,
) -> Callable[[str, int], Subset]:
    """A scenario's `load`, which calls `make(rng, subset)`. The first `held_out` draws become the examples."""

    @cache
    def load(subset: str, seed: int) -> Subset:
        drawn = generate_subset(subset, instruction, lambda rng: make(rng, subset), seed)
        return replace(drawn, instances=drawn.instances[held_out:], example_pool=drawn.instances[:held_out] or examples)

    return load


def choice(
    rng: random.Random, *, text: str = "", cue: str, right: str, wrong: Sequence[str], keep: Sequence[str] = ()
) -> Instance:
    """A choice question with its options in random order. `keep` lists the words that perturbations must spare."""
    options = [right, *wrong]
    rng.shuffle(options)
    return Instance(id="", text=text, cue=cue, options=tuple(options), gold=options.index(right), key_words=tuple(keep))
