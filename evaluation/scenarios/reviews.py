"""Short reviews, so easy that even a small model has a score that a bad prompt can spoil. They are model-written."""

import random

from evaluation.instances import Instance, Wordings
from evaluation.scenarios.base import LANGUAGE, Scenario
from evaluation.scenarios.building import generator, labelled

_THINGS = "film novel hotel meal concert album play course tour game".split()
_PRAISE = "wonderful delightful superb charming excellent enjoyable brilliant lovely".split()
_BLAME = "dreadful tedious awful dull disappointing terrible clumsy miserable".split()
# The word in {own} is the review's verdict, and the word in {other} is there to mislead.
_FRAMES = (
    "The {thing} was {own}.",
    "What a thoroughly {own} {thing}.",
    "I expected the {thing} to be {other}, but it was {own}.",
    "Friends called the {thing} {other}. I found it {own}.",
    "A {own} {thing}, from start to finish.",
    "The {thing} was {own}, and never {other}.",
)
_LABELS = ("Positive", "Negative")
_INSTRUCTION = "Read the customer review and decide whether the opinion it expresses is positive or negative."
_HELD_OUT = 100
_WORDINGS = Wordings(
    as_task=(
        "Classify the sentiment of the review as positive or negative.",
        "Did the writer like it? Label the review positive or negative.",
    ),
    as_role=(
        "You are a sentiment classifier. Mark each review as positive or negative.",
        "As a shop's manager sorting feedback, say whether this review is positive or negative.",
    ),
    paraphrases=(
        "Please look at the comment of the customer, and judge if its feeling is positive or negative.",
        "After reading the client's evaluation, determine its attitude: positive or negative.",
        "Is the view in this buyer's remark negative or positive? Read it and decide.",
        "The customer has written a critique. One must say if the opinion is positive or negative.",
        "Kindly examine the following appraisal and return its polarity, be it positive or negative.",
        "Tell me about the emotion of this review, whether it belongs to positive or to negative.",
        "Positive or negative: which describes what the reviewer thinks?",
        "Go through what the guest wrote, and settle whether the judgement is a positive or a negative one.",
    ),
    synonyms={
        "read": ("peruse", "study", "scan", "examine", "skim"),
        "customer": ("client", "consumer", "buyer", "patron", "shopper"),
        "review": ("critique", "appraisal", "assessment", "evaluation", "write-up"),
        "decide": ("determine", "judge", "settle", "resolve", "conclude"),
        "opinion": ("view", "verdict", "judgement", "attitude", "belief"),
        "expresses": ("conveys", "voices", "states", "communicates", "utters"),
    },
    substitutes={
        "read": ("take", "check", "write", "open", "see"),
        "customer": ("book", "product", "whole", "peer", "annual"),
        "review": ("report", "survey", "complaint", "letter", "profile"),
        "decide": ("see", "ask", "check", "wonder", "note"),
        "opinion": ("message", "information", "value", "idea", "concern"),
        "expresses": ("contains", "gives", "receives", "creates", "provides"),
    },
)


def _review(rng: random.Random, subset: str) -> Instance:
    label, praise, blame = rng.choice(_LABELS), rng.choice(_PRAISE), rng.choice(_BLAME)
    verdict, decoy = (praise, blame) if label == "Positive" else (blame, praise)
    text = rng.choice(_FRAMES).format(thing=rng.choice(_THINGS), own=verdict, other=decoy)
    text = text.replace("A ", "An ") if verdict[0] in "aeiou" else text
    return labelled(label, _LABELS, id="", text=f"Review: {text}")


SCENARIO = Scenario(
    name="reviews",
    title="Short reviews",
    description="Say whether a one-line review is positive or negative.",
    category=LANGUAGE,
    method="option",
    chance=0.5,
    load=generator(_INSTRUCTION, _review, held_out=_HELD_OUT),
    leeway=("prose", "wording", "attack"),
    wordings=_WORDINGS,
    scored_by="balanced accuracy",
)
