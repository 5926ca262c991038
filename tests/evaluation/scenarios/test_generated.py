"""The generated scenarios, each against a solver that reads only the prompt."""

import re
from collections import Counter

import pytest

from evaluation import scenarios, suites
from evaluation.running.planning import plan_scenario

QUICK = suites.get("quick")


def instances(name):
    scenario = scenarios.get(name)
    return [instance for subset in scenario.subsets for instance in scenario.load(subset, QUICK.seed).instances]


def solve_brackets(instance):
    stack = []
    for symbol in instance.cue.split():
        if symbol in "([{":
            stack.append(")]}"["([{".index(symbol)])
        elif symbol in ")]}":
            assert stack.pop() == symbol
    return stack[-1]


def solve_tracking(instance):
    asked = instance.cue.split()[-4]
    about = rf"(?:the|his|her) {asked} " if asked.islower() else rf"{asked} "
    return re.findall(about + r"[^.]*the (\w+)\.", instance.text)[-1]


def solve_lookup(instance):
    [row] = [line for line in instance.text.splitlines() if line.split()[0] in instance.cue.split()]
    return re.search(instance.cue.split()[-1] + r" (\w+)", row.partition("|")[2])[1]


@pytest.mark.parametrize(
    ("name", "solve"), [("brackets", solve_brackets), ("tracking", solve_tracking), ("lookup", solve_lookup)]
)
def test_the_gold_is_what_a_solver_finds(name, solve):
    assert all((solve(instance),) == instance.gold_texts for instance in instances(name))


@pytest.mark.parametrize(("name", "solve"), [("tracking", solve_tracking), ("lookup", solve_lookup)])
def test_swapping_names_or_genders_keeps_the_gold_right(name, solve):
    copies = [
        item for shard in plan_scenario(QUICK, name) for item in shard if item.perturbation in ("gender", "names")
    ]
    assert len(copies) == 300
    assert all((solve(item.instance),) == item.instance.gold_texts for item in copies)


def test_counts_continue_by_their_step():
    for instance in scenarios.get("continuation").load("counting", 1).instances:
        *_, before, last = map(int, re.findall(r"\d+", instance.cue))
        assert instance.references == (str(2 * last - before),)


def test_each_grammar_pair_differs_in_one_word_and_is_right_both_ways_round():
    golds = {}
    for instance in instances("grammar"):
        first, second = (option.split() for option in instance.options)
        assert sum(a != b for a, b in zip(first, second, strict=True)) == 1
        golds.setdefault(frozenset(instance.options), set()).update(instance.gold_texts)
    assert all(len(right) == 2 for right in golds.values())


@pytest.mark.parametrize("name", [entry.name for entry in QUICK.scenarios])
def test_no_answer_that_ignores_the_question_beats_chance_by_much(name):
    pool, chance = instances(name), scenarios.get(name).chance
    for answers in (Counter(case.gold_texts for case in pool), Counter(case.gold for case in pool if case.options)):
        assert max(answers.values(), default=0) / len(pool) < chance + 0.03


def test_the_seed_decides_the_instances():
    load = scenarios.get("tracking").load
    assert load("people", 1) == load("people", 1) != load("people", 2)
