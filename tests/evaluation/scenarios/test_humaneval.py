from concurrent.futures import ThreadPoolExecutor

import pytest

from evaluation import suites
from evaluation.answers import cut_at_stop
from evaluation.answers.functions import extract_function
from evaluation.instances import Instance, Subset
from evaluation.running.scoring import prediction_of, require_scorers
from evaluation.scenarios.humaneval import SCENARIO
from evaluation.scorers import Marking, Transcript
from evaluation.scorers.sandbox import SandboxError
from tests.support.items import request_for
from tests.support.programs import require_program

DOUBLE = Instance(
    id="double",
    facts={
        "stub": 'def double(n):\n    """Twice n."""\n',
        "name": "double",
        "tests": "def check(candidate):\n    assert candidate(21) == 42, 'test data'\n",
    },
)


SUITE = suites.for_scenario("humaneval")


def verdict_on(instance, reply):
    item = SCENARIO.item("humaneval", Subset(name="all", instruction="", instances=[]), instance)
    turn = request_for(item).turn(chat=False, finish_reason="stop", output=reply)
    return SCENARIO.scorer.mark([Transcript(item, prediction_of(item, turns=(turn,)))], Marking(SCENARIO.grade))[0]


@pytest.mark.slow
def test_all_164_canonical_solutions_pass(mirror):
    require_program("bwrap")
    require_scorers(SUITE)
    instances = SCENARIO.load("all", 0).instances
    with ThreadPoolExecutor(2) as pool:
        verdicts = pool.map(lambda task: verdict_on(task, task.solution), instances)
    outcomes = {task.id: (verdict.answer, verdict.credit) for task, verdict in zip(instances, verdicts, strict=True)}
    assert outcomes == {f"HumanEval/{number}": ("passed", 1) for number in range(164)}


def test_every_canonical_solution_is_found_whole_in_a_chat_reply(mirror):
    for instance in SCENARIO.load("all", 0).instances:
        stub, name = instance.facts["stub"], instance.facts["name"]
        reply = cut_at_stop(f"Here it is:\n\n```python\n{stub}{instance.solution}\n```\nEnjoy.", SCENARIO.stop)
        assert (
            instance.solution.strip().split()
            == extract_function(reply, stub, name).split()[-len(instance.solution.split()) :]
        )


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("```python\ndef check(n):\n    return n\ndef double(n):\n    return 2 * check(n)\n```", "passed"),
        ("    return n", "failed: AssertionError"),
        ("    return (n", "failed: SyntaxError"),
        ("    import sys\n    sys.exit(0)", "failed: SystemExit"),
        ("    import os\n    os._exit(0)", "failed: ended early"),
        ("I would rather not.", None),
        ("", None),
    ],
)
def test_the_answer_is_the_outcome_and_only_a_pass_earns_credit(reply, answer):
    require_program("bwrap")
    verdict = verdict_on(DOUBLE, reply)
    assert (verdict.answer, verdict.credit) == (answer, answer == "passed")


def test_without_bubblewrap_it_refuses_rather_than_scoring(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SandboxError, match="bubblewrap"):
        require_scorers(SUITE)
    with pytest.raises(SandboxError, match="bubblewrap"):
        verdict_on(DOUBLE, "    return 2 * n")
