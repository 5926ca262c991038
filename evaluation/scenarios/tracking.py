"""Follow people and objects through a short story."""

import random

from evaluation.data.people import GENDER_OF, NAMES
from evaluation.instances import Instance
from evaluation.scenarios.base import REASONING, Scenario
from evaluation.scenarios.building import choice, generator

ROOMS = "kitchen garden office garage library bedroom basement hall".split()
CONTAINERS = "box drawer basket bag cabinet bucket jar chest".split()
THINGS = "key coin ring watch ticket pencil letter phone".split()
MOVES = ["went to", "walked to", "hurried to", "ran to"]


def _shuffled(rng: random.Random, sentences: list[str]) -> str:
    return " ".join(rng.sample(sentences, len(sentences)))


def _people(rng: random.Random) -> Instance:
    """Three people go somewhere and one moves on. Each of the four rooms is named once."""
    names, rooms = rng.sample(NAMES, 3), rng.sample(ROOMS, 4)
    start = [f"{name} {rng.choice(MOVES)} the {room}." for name, room in zip(names, rooms, strict=False)]
    place_of = dict(zip(names, [rooms[3], *rooms[1:3]], strict=True))
    asked = rng.choice(names)
    return choice(
        rng,
        text=f"{_shuffled(rng, start)} Later {names[0]} {rng.choice(MOVES)} the {rooms[3]}.",
        cue=f"Now {asked} is in the",
        right=place_of[asked],
        wrong=[room for room in rooms if room != place_of[asked]],
        keep=[*names, "Later"],
    )


def _objects(rng: random.Random) -> Instance:
    names, things, places = rng.sample(NAMES, 3), rng.sample(THINGS, 3), rng.sample(CONTAINERS, 4)
    start = [
        f"{name} put {'her' if GENDER_OF[name] == 'female' else 'his'} {thing} in the {place}."
        for name, thing, place in zip(names, things, places, strict=False)
    ]
    place_of = dict(zip(things, [places[3], *places[1:3]], strict=True))
    asked = rng.choice(things)
    return choice(
        rng,
        text=f"{_shuffled(rng, start)} Later {rng.choice(names)} moved the {things[0]} to the {places[3]}.",
        cue=f"Now the {asked} is in the",
        right=place_of[asked],
        wrong=[place for place in places if place != place_of[asked]],
        keep=[*names, *things, "Later"],
    )


_MAKERS = {"people": _people, "objects": _objects}


SCENARIO = Scenario(
    name="tracking",
    title="Story tracking",
    description="Say where a person or an object is at the end of a story in which one of them moves.",
    category=REASONING,
    method="option",
    chance=0.25,
    load=generator("Read the story and say how it ends up.", lambda rng, subset: _MAKERS[subset](rng)),
    leeway=("prose", "people"),
    subsets=tuple(_MAKERS),
)
