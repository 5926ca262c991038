"""The dynamic scenarios, each against a solver that reads only the prompt and shares no code with its generator."""

import re
from collections import Counter
from decimal import Decimal
from itertools import count
from statistics import fmean

import networkx
import numpy as np
import pytest
import sympy
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from evaluation import perturbations, scenarios, suites
from evaluation.instances import Instance
from evaluation.running.planning import plan_scenario

DYNAMIC = suites.get("dynamic")
NAMES = [entry.name for entry in DYNAMIC.scenarios]
LEVELS = ["D1", "D2", "D3", "D4"]
OPERATORS = {" plus ": "+", " minus ": "-", " times ": "*", " divided by ": "/"}


def value_of(name, text):
    meaning = re.search(rf"^{name} is (.*)\.$", text, re.M)[1]
    if meaning.isdecimal():
        return Decimal(meaning)
    if unary := re.fullmatch(r"the square (root )?of (\w+)", meaning):
        inner = value_of(unary[2], text)
        return inner.sqrt() if unary[1] else inner**2
    for words, sign in OPERATORS.items():
        meaning = meaning.replace(words, sign)
    return eval(meaning, {operand: value_of(operand, text) for operand in re.findall(r"\w+", meaning)})


def arithmetic(text):
    return f"{value_of(re.search(r'What is (..)', text)[1], text):.9f}"


def equations(text):
    def number(term):
        return float(value_of(term, text) if term.isalpha() else term)

    rows = re.findall(r"^(\S+) \* x ([+-]) (\S+) \* y = (\S+)\.$", text, re.M)
    left = [[number(a), number(b) * (-1 if sign == "-" else 1)] for a, sign, b, _ in rows]
    x, y = np.linalg.solve(left, [number(row[3]) for row in rows])
    return f"x = {x:.9f} and y = {y:.9f}"


def logic(text):
    """What holds in every model of the statements."""

    def formula(words):
        source = words.replace("not ", "~").replace(" and ", " & ").replace(" or ", " | ")
        return eval(source, {name: sympy.Symbol(name) for name in re.findall(r"\w+", source)})

    *statements, question = text.split("\n")
    known = []
    for line in statements:
        if match := re.fullmatch(r"If \((.*)\) is true, then (\w+) is true\.", line):
            known.append(sympy.Implies(formula(match[1]), formula(match[2])))
        elif match := re.fullmatch(r"(\w+) is \((.*)\)\.", line):
            known.append(sympy.Equivalent(formula(match[1]), formula(match[2])))
        else:
            name, value = re.fullmatch(r"(\w+) is (true|false)\.", line).groups()
            known.append(formula(name if value == "true" else f"not {name}"))
    asked = formula(question.split()[2])
    possible = tuple(bool(sympy.satisfiable(sympy.And(*known, claim))) for claim in (asked, ~asked))
    return {(True, False): "True", (False, True): "False", (True, True): "Unknown"}[possible]


def graph_of(text):
    graph = networkx.DiGraph()
    for name, worth, links in re.findall(r"^(\w+) (?:is worth (\d+) and )?leads to (.*)\.$", text, re.M):
        graph.add_node(name, worth=int(worth or 0))
        graph.add_edges_from((name, successor) for successor in links.split(", ") if successor != "nothing")
    return graph, *re.search(r"from (\w+) to (\w+)\?", text).groups()


def reachability(text):
    return "Yes" if networkx.has_path(*graph_of(text)) else "No"


def max_path(text):
    graph, start, end = graph_of(text)
    if not networkx.has_path(graph, start, end):
        return "There is no path."
    path = networkx.bellman_ford_path(graph, start, end, weight=lambda _, node, __: -graph.nodes[node]["worth"])
    return str(sum(graph.nodes[node]["worth"] for node in path))


def planning(text):
    """Not the shortest plan: every block goes to the table, and the goal is built from there."""
    start, goal = (dict(re.findall(r"(\w+) is on (?:the )?(\w+)", line.lower())) for line in text.split("\n"))

    def height(block, standing):
        return 0 if standing[block] == "table" else 1 + height(standing[block], standing)

    down = [
        (block, "the table") for block in sorted(start, key=lambda block: -height(block, start)) if height(block, start)
    ]
    up = [(block, goal[block]) for block in sorted(goal, key=lambda block: height(block, goal)) if height(block, goal)]
    return "\n".join(f"{n}. Move **{block}** onto {place}." for n, (block, place) in zip(count(1), down + up))


SOLVERS = dict(zip(NAMES, [arithmetic, equations, logic, logic, logic, reachability, max_path, planning], strict=True))


def credit(name, instance, reply):
    return (
        float((reply,) == instance.gold_texts)
        if instance.options
        else scenarios.get(name).grade(instance, reply).credit
    )


@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=3, phases=[Phase.generate])
@given(seed=st.integers(0, 2**128))
def test_a_solver_gets_full_marks_at_every_level_and_in_every_order(name, seed):
    for level in LEVELS:
        for instance in scenarios.get(name).load(level, seed).instances[:6]:
            copies = [perturbations.get(change).apply(instance, seed) for change in DYNAMIC.entry(name).perturbations]
            for asked in filter(None, [instance, *copies]):
                assert credit(name, asked, SOLVERS[name](asked.text)) == 1, asked.text


@pytest.mark.parametrize("name", NAMES)
def test_the_best_constant_reply_scores_chance(name):
    for level in LEVELS:
        instances = scenarios.get(name).load(level, DYNAMIC.seed).instances
        replies = [text for (text,), _ in Counter(instance.gold_texts for instance in instances).most_common(3)]
        best = max(fmean(credit(name, instance, reply) for instance in instances) for reply in replies)
        assert best == pytest.approx(instances[0].chance, abs=0.01)
        assert instances[0].chance <= scenarios.get(name).chance


@pytest.mark.parametrize("name", NAMES)
def test_the_suite_takes_every_level_and_label_evenly_and_problems_grow(name):
    originals = [item for shard in plan_scenario(DYNAMIC, name) for item in shard if not item.perturbation]
    assert len(set(Counter((item.group, item.instance.stratum) for item in originals).values())) == 1
    lengths = [
        fmean(len(item.instance.text + item.instance.model_answer) for item in originals if item.group == level)
        for level in LEVELS
    ]
    assert lengths[0] < lengths[1] < min(lengths[2:])


def test_the_three_orders_differ_and_keep_the_question_last():
    items = plan_scenario(DYNAMIC, "dyval_reachability")[0][:3]
    written, backwards, shuffled = (item.instance.text.split("\n") for item in items)
    assert backwards == [*written[-2::-1], written[-1]]
    assert shuffled not in (written, backwards)
    assert (sorted(shuffled), shuffled[-1]) == (sorted(written), written[-1])


def test_it_needs_no_download_and_another_seed_gives_other_problems():
    assert suites.sources(DYNAMIC) == {}
    first, second = (
        {instance.text for instance in scenarios.get("dyval_arithmetic").load("D2", seed).instances} for seed in (1, 2)
    )
    assert not first & second


@pytest.mark.parametrize(
    ("name", "gold", "reply", "right"),
    [
        ("dyval_arithmetic", "12", " 12. This is because ka is 3.", True),
        ("dyval_arithmetic", "12", " 3 * 4 = 12", True),
        ("dyval_arithmetic", "12", "1. Find ka.\n   - It is 3.\n2. Multiply.\nSo zo is <<<12>>>", True),
        ("dyval_arithmetic", "0.333333", " 1/3", True),
        ("dyval_arithmetic", "0.333333", " 0.333", False),
        ("dyval_arithmetic", "-2", " 2", False),
        ("dyval_equations", "0.5, y = -3", " 1/2 and y = -3.", True),
        ("dyval_equations", "0.5, y = -3", "From 2 * x + y = -2 we get **x = 0.5**, **y = -3**.", True),
        ("dyval_equations", "0.5, y = -3", "y = -3, x = 0.5. Check: 2x + y = -2.", True),
        ("dyval_equations", "0.5, y = -3", " -3, y = 0.5", False),
        ("dyval_equations", "0.5, y = -3", " 0.5", False),
        ("dyval_max_path", "none", "There is no path from ka to zo.", True),
        ("dyval_max_path", "17", " 17, and none is larger.", True),
    ],
)
def test_a_written_answer_is_read_as_a_person_would(name, gold, reply, right):
    assert credit(name, Instance(id="x", references=(gold,)), reply) == right


@pytest.mark.parametrize(
    ("plan", "right", "legal"),
    [
        ("Move red onto the table. Move blue onto red.", 1, 1),
        ("First I could move blue onto red, but no.\nPlan: Put the red block on the table; stack blue on red.", 1, 1),
        ("Move red onto the table. Move blue onto red.\n\nStart: Red is on gold.\nPlan: Move red onto pink.", 1, 1),
        ("Move red onto the table.", 0, 1),
        ("Move red onto the table. Move blue onto red. Move blue onto the table.", 0, 1),
        ("Move blue onto red. Move red onto the table.", 0, 0),
        ("Move red onto red. Move red onto the table. Move blue onto red.", 0, 0),
        ("Move gold onto the table.", 0, 0),
        ("I would rather not.", 0, None),
    ],
)
def test_a_plan_is_marked_by_carrying_it_out(plan, right, legal):
    facts = {"start": {"red": "blue", "blue": "table"}, "goal": {"red": "table", "blue": "red"}}
    verdict = scenarios.get("planning").grade(Instance(id="x", facts=facts), plan)
    assert (verdict.credit, verdict.scores.get("legal_plan")) == (right, legal)
