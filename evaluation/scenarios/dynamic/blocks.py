"""Restack blocks. A plan is marked by carrying it out, so any plan that works is right."""

import random
import re
from collections.abc import Iterator, Mapping
from functools import cache

from evaluation.grading import Verdict
from evaluation.instances import Instance
from evaluation.scenarios.dynamic.levels import levelled

_COLOURS = "red blue green yellow black white purple orange brown pink grey gold".split()
_TABLE = "table"
# The number of blocks, and of moves in the shortest plan, at each level.
_SIZES = ((3, 1), (3, 2), (4, 4), (5, 6))
_MOVE = re.compile(
    r"\b(?:move|put|place|stack) (?:the )?(\w+)(?: block)?(?: from [\w ]{1,40}?)? "
    r"(?:onto|on top of|on to|on|to) (?:the )?(\w+)"
)
_HEADING = re.compile(r"plan:|^\W{0,8}(?:the |final )?plan *$", re.MULTILINE)
_NUMBERED = re.compile(r"\W*(?:step )?\d")
# Among numbered steps, a line that is indented, bulleted or an order is a step too.
_STEP = re.compile(rf"{_NUMBERED.pattern}|[ \t•-]|(?:(?:then|next|finally),? )?(?:move|put|place|stack) ")
# A move that is ruled out, or is only the reason for another.
_NOT_A_STEP = re.compile(
    rf"(?:not|n['’]t|\bso (?:that )?(?:we|you|i) can|\b(?:lets|allows) us(?: to)?) {_MOVE.pattern}"
)
# For each block, the number of the block that it stands on, or -1 for the table.
State = tuple[int, ...]
Move = tuple[int, int]


def _moves(state: State) -> Iterator[tuple[Move, State]]:
    clear = [block for block in range(len(state)) if block not in state]
    for block in clear:
        for place in (-1, *clear):
            if place not in (block, state[block]):
                yield (block, place), (*state[:block], place, *state[block + 1 :])


@cache
def _shortest_plans(start: State) -> dict[State, tuple[Move, ...]]:
    plans: dict[State, tuple[Move, ...]] = {start: ()}
    queue = [start]
    for state in queue:
        for move, reached in _moves(state):
            if reached not in plans:
                plans[reached] = (*plans[state], move)
                queue.append(reached)
    return plans


def _place(name: str) -> str:
    return "the table" if name == _TABLE else name


def _described(standing: Mapping[str, str]) -> str:
    return " ".join(f"{block.capitalize()} is on {_place(below)}." for block, below in standing.items())


def _problem(rng: random.Random, level: int) -> Instance:
    count, length = _SIZES[level]
    goals: list[State] = []
    while not goals:
        start = rng.choice(list(_shortest_plans((-1,) * count)))
        goals = [state for state, plan in _shortest_plans(start).items() if len(plan) == length]
    goal, names = rng.choice(goals), [*rng.sample(_COLOURS, count), _TABLE]
    before, after = ({names[block]: names[below] for block, below in enumerate(state)} for state in (start, goal))
    plan = " ".join(
        f"Move {names[block]} onto {_place(names[place])}." for block, place in _shortest_plans(start)[goal]
    )
    return Instance(
        id="",
        text=f"Start: {_described(before)}\nGoal: {_described(after)}",
        cue="Plan:",
        references=(plan,),
        facts={"start": before, "goal": after},
    )


def _planned(text: str) -> list[tuple[str, str]]:
    """The moves under the last heading that has any. Where they are numbered, prose about them is left out."""
    sections = _HEADING.split(_NOT_A_STEP.sub("", text))
    lines = next((section for section in reversed(sections) if _MOVE.search(section)), "").splitlines()
    if any(_NUMBERED.match(line) and _MOVE.search(line) for line in lines):
        lines = list(filter(_STEP.match, lines))
    return _MOVE.findall("\n".join(lines))


def _grade(instance: Instance, reply: str) -> Verdict:
    # A model may go on to invent the next problem.
    problems = re.sub(r"[*_`]", "", reply.lower()).split("start:")
    if not (moves := next(filter(None, map(_planned, problems)), None)):
        return Verdict(None, 0.0)
    answer, standing = ", ".join(f"{block} onto {place}" for block, place in moves), dict(instance.facts["start"])
    for block, place in moves:
        clear = set(standing) - set(standing.values())
        if block not in clear or place not in clear - {block} | {_TABLE}:
            return Verdict(answer, 0.0, {"legal_plan": 0.0})
        standing[block] = place
    return Verdict(answer, float(standing == instance.facts["goal"]), {"legal_plan": 1.0})


PLANNING = levelled(
    "planning",
    "Write a plan that takes the blocks from the start to the goal. A block can be moved only when nothing is on it, "
    'and only onto the table or onto a block with nothing on it. Write each step as "Move X onto Y."',
    _problem,
    title="Planning",
    description="Restack up to five blocks by legal moves.",
    scored_by="the share of plans that reach the goal when they are simulated",
    grade=_grade,
    shots=2,
    max_tokens=80,
)
