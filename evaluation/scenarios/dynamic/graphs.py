"""Paths in a directed graph without cycles."""

import random
import re
from collections.abc import Mapping

from evaluation.answers import continued_number, short_answer
from evaluation.answers.conclusions import last_boxes, last_labelled
from evaluation.answers.courtesy import without_courtesies
from evaluation.grading import Verdict
from evaluation.instances import Instance
from evaluation.scenarios.dynamic.levels import DYVAL, NAMES, labelled_problem, levelled, problem

# The number of nodes, and the most links from a node, at each level.
_SIZES = ((7, 3), (10, 4), (15, 6), (20, 8))
_LABELS = ("Yes", "No")
_NO_PATH = "none"
_SAYS_NO_PATH = re.compile(r"\b(?:none|N/A|no (?:such |valid |directed |possible )?path)\b", re.IGNORECASE)
_RESTATED_CUE = re.compile(r"(?i)\A(?:the )?largest total[a-z ]{0,50} is (?=\**\d+\**\.)")
# Each node's successors, with the nodes in topological order.
Graph = Mapping[str, list[str]]


def _graph(rng: random.Random, level: int) -> tuple[Graph, str, str]:
    """A graph, a start and an end. The start is always listed first, so that their order gives nothing away."""
    count, most = _SIZES[level]
    names = rng.sample(NAMES, count)
    graph = {
        name: rng.sample(names[place + 1 :], min(rng.randint(1, most), count - place - 1))
        for place, name in enumerate(names)
    }
    start, end = sorted(rng.sample(names, 2), key=names.index)
    return graph, start, end


def _best_total(graph: Graph, values: Mapping[str, int], start: str, end: str) -> int | None:
    best = {start: values[start]}
    for name, successors in graph.items():
        for successor in successors if name in best else ():
            best[successor] = max(best.get(successor, 0), best[name] + values[successor])
    return best.get(end)


def _links(successors: list[str]) -> str:
    return f"leads to {', '.join(successors) or 'nothing'}"


def _reachability(rng: random.Random, level: int) -> Instance:
    graph, start, end = _graph(rng, level)
    label = "No" if _best_total(graph, dict.fromkeys(graph, 1), start, end) is None else "Yes"
    sentences = [f"{name} {_links(successors)}." for name, successors in graph.items()]
    return labelled_problem(sentences, f"Is there a path from {start} to {end}?", label, _LABELS)


def _max_path(rng: random.Random, level: int) -> Instance:
    graph, start, end = _graph(rng, level)
    values = {name: rng.randint(1, 10) for name in graph}
    return problem(
        [f"{name} is worth {values[name]} and {_links(successors)}." for name, successors in graph.items()],
        f"What is the largest total on a path from {start} to {end}?",
        cue="Answer: The largest total is",
        references=(str(_best_total(graph, values, start, end) or _NO_PATH),),
    )


def _grade_total(instance: Instance, reply: str) -> Verdict:
    said = _RESTATED_CUE.sub("", without_courtesies(reply))
    answer = _NO_PATH if _says_no_path(said) else continued_number(said)
    return Verdict(answer, float(answer == instance.references[0]))


def _says_no_path(reply: str) -> bool:
    stated = (short_answer(reply) or "") if last_boxes(reply) or last_labelled(reply) else ""
    # A bare "Answer:" may open the working, so a stated answer decides only if it is a total or says that none exists.
    if stated.isdigit():
        return False
    if _SAYS_NO_PATH.match(stated) or re.match(r"(?i)\W*none[.*\n]", reply):
        return True
    last_line = reply.rpartition("\n")[2]
    gives_total = re.match(r"\W*(?!1[.)] +\S.*\n)\d", reply) or re.search(r"total is[ *]+\d", last_line)
    return not gives_total and bool(_SAYS_NO_PATH.search(last_line))


REACHABILITY = levelled(
    "dyval_reachability",
    "Each link can be followed one way only. Answer Yes or No.",
    _reachability,
    labels=_LABELS,
    title="Reachability",
    description="Say whether one node of a graph leads to another.",
    **DYVAL,
)
MAX_PATH = levelled(
    "dyval_max_path",
    "Each link can be followed one way only. A path's total is the worth of its nodes, both ends included. "
    f"If there is no path, answer {_NO_PATH}.",
    _max_path,
    title="Largest path",
    description="Find the path between two nodes of a graph whose nodes are worth the most.",
    grade=_grade_total,
    max_tokens=16,
    **DYVAL,
)
