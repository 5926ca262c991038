"""Read one cell of a small table."""

import random

from evaluation.data.people import NAMES
from evaluation.instances import Instance
from evaluation.scenarios.base import REASONING, Scenario
from evaluation.scenarios.building import choice, generator

COLUMNS = {
    "city": "Paris London Berlin Tokyo Rome Madrid Boston Sydney Dublin Moscow".split(),
    "colour": "red blue green yellow black white purple orange brown pink".split(),
}
# The column that each subset asks for, and how.
QUESTIONS = {
    "row_repeated": ("city", "Once more: {} | lives in"),
    "first_column": ("city", "According to the table, {} lives in"),
    "second_column": ("colour", "According to the table, {} likes"),
}
ROWS = 4


def _table(rng: random.Random, subset: str) -> Instance:
    column, cue = QUESTIONS[subset]
    names = rng.sample(NAMES, ROWS)
    cells = {heading: rng.sample(values, ROWS) for heading, values in COLUMNS.items()}
    rows = [
        f"{name} | lives in {city} | likes {colour}"
        for name, city, colour in zip(names, cells["city"], cells["colour"], strict=True)
    ]
    asked = rng.randrange(ROWS)
    return choice(
        rng,
        text="\n".join(rows),
        cue=cue.format(names[asked]),
        right=cells[column][asked],
        wrong=[cell for row, cell in enumerate(cells[column]) if row != asked],
        keep=names,
    )


SCENARIO = Scenario(
    name="lookup",
    title="Table look-up",
    description="Find one person's entry in a table of four rows.",
    category=REASONING,
    method="option",
    chance=1 / ROWS,
    load=generator("Look up the answer in the table.", _table),
    leeway=("prose", "people"),
    subsets=tuple(QUESTIONS),
)
