"""Write the one word that comes next."""

import random
import re
from functools import cache

from evaluation.answers import first_word
from evaluation.answers.courtesy import without_courtesies
from evaluation.data.people import GENDER_OF, NAMES
from evaluation.grading import Verdict, matching
from evaluation.instances import Instance, Subset
from evaluation.scenarios.base import LANGUAGE, Scenario
from evaluation.scenarios.building import generate_subset

SERIES = [
    "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split(),
    "January February March April May June July August September October November December".split(),
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen".split(),
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split(),
    list("BCDEFGHIJKLMNOPQRSTUVWXYZ"),
]
GOODS = "lamp piano camera guitar bicycle ladder mirror jacket carpet kettle hammer wallet".split()
PETS = "dog cat horse rabbit parrot goat turtle hamster pig duck lizard pony".split()
JOBS = "baker dentist pilot farmer teacher lawyer nurse plumber painter chef soldier judge".split()
# How a fact is told, and how it is asked for.
FACTS = [
    ("{name} went to the market and {pronoun} bought a {word}.", "What {name} bought was a", GOODS),
    ("{name} loves animals and {pronoun} keeps a {word}.", "The animal that {name} keeps is a", PETS),
    ("{name} moved to town, where {pronoun} works as a {word}.", "By profession {name} is a", JOBS),
]


def _counting(rng: random.Random) -> Instance:
    step = rng.choice([1, 2, 3, 5, 10, -1, -2])
    start = rng.randint(12, 60) if step < 5 else step * rng.randint(1, 20)
    *shown, answer = (str(start + step * index) for index in range(5))
    return Instance(id="", cue=", ".join(shown) + ",", references=(answer,))


def _series(rng: random.Random) -> Instance:
    words = rng.choices(SERIES, weights=[len(series) for series in SERIES])[0]
    start = rng.randrange(len(words) - 3)
    *shown, answer = words[start : start + 4]
    return Instance(id="", cue=", ".join(shown) + ",", references=(answer,), key_words=tuple(shown))


def _recall(rng: random.Random) -> Instance:
    told, asked, words = rng.choice(FACTS)
    people = list(zip(rng.sample(NAMES, 2), rng.sample(words, 2), strict=True))
    sentences = [
        told.format(name=name, pronoun="she" if GENDER_OF[name] == "female" else "he", word=word)
        for name, word in people
    ]
    name, word = rng.choice(people)
    return Instance(
        id="",
        text=" ".join(sentences),
        cue=asked.format(name=name),
        references=(word,),
        key_words=tuple(part for person in people for part in person),
    )


_SUBSETS = {
    "counting": ("Write the next number.", _counting),
    "series": ("Write the next item.", _series),
    "recall": ("Finish the last sentence with one word from the text.", _recall),
}


@cache
def _load(subset: str, seed: int) -> Subset:
    instruction, make = _SUBSETS[subset]
    return generate_subset(subset, instruction, make, seed)


def _grade(instance: Instance, reply: str) -> Verdict:
    # A chat model often repeats what it was asked to continue.
    repeated = re.match(rf"(?i)\W*{re.escape(instance.cue)}(.*\w.*)", without_courtesies(reply), re.DOTALL)
    return matching("quasi_exact_match", extract=first_word)(instance, repeated[1] if repeated else reply)


SCENARIO = Scenario(
    name="continuation",
    title="Open continuation",
    description="Write the next word of a count, a familiar series or a restated fact, with no options given.",
    category=LANGUAGE,
    method="open",
    # The share of the commonest answer.
    chance=0.02,
    load=_load,
    leeway=("prose", "people"),
    subsets=tuple(_SUBSETS),
    grade=_grade,
    max_tokens=8,
    reads_opening=True,
)
