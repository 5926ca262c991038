"""What the scenarios that read a data set share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from evaluation.hashing import seeded
from evaluation.instances import Instance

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


def shuffled(instance: Instance) -> Instance:
    """For data whose right option has a fixed place. The order depends on the id alone."""
    order = seeded("options", instance.id).sample(range(len(instance.options)), len(instance.options))
    options = tuple(instance.options[index] for index in order)
    return replace(instance, options=options, gold=order.index(instance.gold or 0))


def labelled(label: str, labels: Sequence[str], *, task: str = "", **fields: Any) -> Instance:
    """A question with a fixed set of labels. Each label of each task weighs the same."""
    return Instance(options=tuple(labels), gold=labels.index(label), stratum=f"{task} {label}".strip(), **fields)
