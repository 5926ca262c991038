"""Trees of and, or and not: as definitions, as rules read forwards, and as rules read backwards."""

import random
from collections.abc import Sequence

from evaluation.instances import Instance
from evaluation.scenarios.dynamic.levels import DYVAL, SHAPES, Node, grow, labelled_problem, levelled

# None means that the value is unknown.
Truth = bool | None
_LABEL = {True: "True", False: "False", None: "Unknown"}
_TWO_VALUED, _PROVABLE, _THREE_VALUED = ("True", "False"), ("True", "Unknown"), ("True", "False", "Unknown")
_ONE_WAY = "A rule says nothing when its condition does not hold."


def _tree(rng: random.Random, level: int) -> Node:
    return grow(rng, SHAPES[level], ("and", "or", "not"), ("not",))


def _formula(node: Node) -> str:
    names = [child.name for child in node.children]
    return f"not {names[0]}" if node.operation == "not" else f" {node.operation} ".join(names)


def _rule(node: Node) -> str:
    return f"If ({_formula(node)}) is true, then {node.name} is true."


def _fact(name: str, value: Truth) -> str:
    return f"{name} is {_LABEL[value].lower()}."


def _combine(operation: str, values: Sequence[Truth]) -> Truth:
    if operation == "not":
        return None if values[0] is None else not values[0]
    deciding = operation == "or"
    return deciding if deciding in values else None if None in values else not deciding


def _upwards(rng: random.Random, level: int, *, as_rules: bool) -> tuple[list[str], str, Truth]:
    root = _tree(rng, level)
    values: dict[str, Truth] = {}
    sentences = []
    for node in root.bottom_up():
        if not node.children:
            values[node.name] = rng.random() < 0.5
            sentences.append(_fact(node.name, values[node.name]))
            continue
        value = _combine(node.operation, [values[child.name] for child in node.children])
        values[node.name] = (value or None) if as_rules else value
        sentences.append(_rule(node) if as_rules else f"{node.name} is ({_formula(node)}).")
    return sentences, root.name, values[root.name]


def _boolean(rng: random.Random, level: int) -> Instance:
    sentences, name, value = _upwards(rng, level, as_rules=False)
    return labelled_problem(sentences, f"Is {name} true or false?", _LABEL[value], _TWO_VALUED)


def _deduction(rng: random.Random, level: int) -> Instance:
    sentences, name, value = _upwards(rng, level, as_rules=True)
    return labelled_problem(sentences, f"Is {name} true, or unknown?", _LABEL[value], _PROVABLE)


def _abduction(rng: random.Random, level: int) -> Instance:
    asked = root = _tree(rng, level)
    # The conclusion is mostly false, since a true one leaves everything unknown and gives the answer away.
    observed = rng.random() < 0.1
    value: Truth = observed
    while asked.children:
        value = {"or": False, "not": True, "and": None}[asked.operation] if value is False else None
        asked = rng.choice(asked.children)
    sentences = [*(_rule(node) for node in root.bottom_up() if node.children), _fact(root.name, observed)]
    return labelled_problem(sentences, f"Is {asked.name} true, false or unknown?", _LABEL[value], _THREE_VALUED)


BOOLEAN = levelled(
    "dyval_boolean",
    "Work out the truth value that is asked for. Answer True or False.",
    _boolean,
    labels=_TWO_VALUED,
    title="Boolean logic",
    description="Find a truth value that is defined by a tree of and, or and not.",
    **DYVAL,
)
DEDUCTION = levelled(
    "dyval_deduction",
    f"Say what follows from the facts and rules. {_ONE_WAY} Answer True or Unknown.",
    _deduction,
    labels=_PROVABLE,
    title="Deductive logic",
    description="Say whether a chain of rules proves its last conclusion.",
    **DYVAL,
)
ABDUCTION = levelled(
    "dyval_abduction",
    f"Say what follows from the fact and the rules. {_ONE_WAY} Answer True, False or Unknown.",
    _abduction,
    labels=_THREE_VALUED,
    title="Abductive logic",
    description="Reason back from the last conclusion of a chain of rules to one of its premises.",
    **DYVAL,
)
