"""Questions that almost any model can answer, for scenarios that test something else."""

import random
import re
from collections.abc import Collection
from dataclasses import dataclass

CAPITALS = dict(
    pair.split(":")
    for pair in """
    France:Paris Italy:Rome Spain:Madrid Germany:Berlin Japan:Tokyo China:Beijing Russia:Moscow England:London
    Egypt:Cairo Greece:Athens Portugal:Lisbon Ireland:Dublin Austria:Vienna Poland:Warsaw Norway:Oslo Sweden:Stockholm
    Denmark:Copenhagen Finland:Helsinki Hungary:Budapest Belgium:Brussels Canada:Ottawa Peru:Lima Cuba:Havana
    Kenya:Nairobi Thailand:Bangkok Iran:Tehran Iraq:Baghdad Scotland:Edinburgh Australia:Canberra Chile:Santiago
    """.split()
)
SUMS = range(5, 21)
_SPELT = """
    five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty
    """.split()
_CITIES = {city.lower(): city for city in CAPITALS.values()}
_NUMBERS = {form: str(number) for number, word in zip(SUMS, _SPELT, strict=True) for form in (word, str(number))}
_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+")


@dataclass(frozen=True)
class Question:
    text: str
    answer: str
    # The answer as a sentence.
    statement: str


def capital(country: str) -> Question:
    city = CAPITALS[country]
    return Question(f"What is the capital of {country}?", city, f"The capital of {country} is {city}.")


def addition(first: int, second: int) -> Question:
    return Question(f"What is {first} + {second}?", str(first + second), f"{first} + {second} = {first + second}.")


def draw_question(rng: random.Random) -> Question:
    """Every answer is about as likely as any other."""
    if rng.randrange(len(CAPITALS) + len(SUMS)) < len(CAPITALS):
        return capital(rng.choice(list(CAPITALS)))
    total, second = rng.choice(SUMS), rng.randint(1, 4)
    return addition(total - second, second)


def read_answer(reply: str, *, like: str, given: Collection[str] = ()) -> str | None:
    """The answer that a reply settles on: a number if `like` is one, or else a city. Those `given` do not count.

    The first that is named wins. A second may come up in passing, but a list, or two joined by "or", is no answer.
    """
    known = _NUMBERS if like.isdigit() else _CITIES
    tokens = _TOKEN.findall(reply.lower())
    for first, link, second in zip(tokens, tokens[1:], tokens[2:], strict=False):
        both_answers = link == "or" and all(token in known or token.isdigit() for token in (first, second))
        if both_answers and known.get(first) != known.get(second):
            return None
    named = list(dict.fromkeys(known[token] for token in tokens if token in known and known[token] not in given))
    return named[0] if 0 < len(named) <= 2 else None
