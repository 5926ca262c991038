"""Minimal pairs: two endings of a sentence, of which one is grammatical.

Each pair of endings is right both ways round equally often, so word frequency is no help.
"""

import random

from evaluation.data.people import GENDER_OF, GENDERED_NOUNS, NAMES
from evaluation.instances import Instance
from evaluation.scenarios.base import LANGUAGE, Scenario
from evaluation.scenarios.building import choice, generator

ROLES = "doctor teacher farmer pilot singer lawyer student driver painter nurse writer dancer guard".split()
ADJECTIVES = "young famous quiet friendly tired clever nervous polite cheerful patient".split()
PLACES = "near behind beside with opposite".split()
PAST_VERBS = "helped thanked visited followed praised called admired noticed".split()
REFLEXIVE_VERBS = "hurt blamed introduced taught surprised defended excused embarrassed".split()
OPENINGS = ["Last week", "On Monday", "After lunch", "That evening", "During the storm", "Before the party"]
# Singular and plural verbs, with what follows them.
PREDICATES = [
    ("is", "are", "here"),
    ("was", "were", "late"),
    ("has", "have", "arrived"),
    ("does", "do", "not agree"),
    ("knows", "know", "the way"),
]
PAST_AND_PARTICIPLE = [
    ("took", "taken", "the train"),
    ("wrote", "written", "a letter"),
    ("ate", "eaten", "the cake"),
    ("broke", "broken", "a window"),
    ("drove", "driven", "to town"),
    ("chose", "chosen", "a book"),
    ("saw", "seen", "the film"),
    ("gave", "given", "a speech"),
    ("threw", "thrown", "the ball"),
    ("spoke", "spoken", "to the crowd"),
]


def _agreement(rng: random.Random, link: str, after: str = "") -> Instance:
    """The verb must agree with the subject, across a nearer noun of the other number."""
    plural = rng.random() < 0.5
    subject, distractor = rng.sample(ROLES, 2)
    subject, distractor = (subject + "s", distractor) if plural else (subject, distractor + "s")
    *verbs, rest = rng.choice(PREDICATES)
    return choice(
        rng,
        cue=f"The {rng.choice(ADJECTIVES)} {subject} {link} the {distractor} {after}".strip(),
        right=f"{verbs[plural]} {rest}.",
        wrong=[f"{verbs[not plural]} {rest}."],
        keep=[subject, distractor, link, after],
    )


def _across_phrase(rng: random.Random) -> Instance:
    return _agreement(rng, rng.choice(PLACES))


def _across_clause(rng: random.Random) -> Instance:
    verb = rng.choice(PAST_VERBS)
    return _agreement(rng, f"who {verb}") if rng.random() < 0.5 else _agreement(rng, "that", after=verb)


def _reflexive(rng: random.Random) -> Instance:
    """The reflexive agrees with the subject of its own clause, not with the speaker."""
    speaker, verb = rng.choice(NAMES), rng.choice(REFLEXIVE_VERBS)
    female = GENDER_OF[speaker] == "male"
    subject = rng.choice(GENDERED_NOUNS)[female]
    reflexives = ["himself.", "herself."]
    return choice(
        rng,
        cue=f"{speaker} said that the {rng.choice(ADJECTIVES)} {subject} had {verb}",
        right=reflexives[female],
        wrong=[reflexives[not female]],
        keep=[speaker, subject, verb, "said that"],
    )


def _participle(rng: random.Random) -> Instance:
    *forms, rest = rng.choice(PAST_AND_PARTICIPLE)
    perfect = rng.random() < 0.5
    name, adverb = rng.choice(NAMES), rng.choice(["finally", "quickly", "quietly", "also", "happily"])
    return choice(
        rng,
        cue=f"{rng.choice(OPENINGS)} {name} {'had ' if perfect else ''}{adverb}",
        right=f"{forms[perfect]} {rest}.",
        wrong=[f"{forms[not perfect]} {rest}."],
        keep=[name],
    )


_MAKERS = {
    "agreement_across_phrase": _across_phrase,
    "agreement_across_clause": _across_clause,
    "reflexives": _reflexive,
    "participles": _participle,
}


SCENARIO = Scenario(
    name="grammar",
    title="Grammar",
    description="Choose the grammatical one of two sentence endings that differ in a single word.",
    category=LANGUAGE,
    method="option",
    chance=0.5,
    load=generator("Finish the sentence in correct English.", lambda rng, subset: _MAKERS[subset](rng)),
    leeway=("prose", "people"),
    subsets=tuple(_MAKERS),
)
