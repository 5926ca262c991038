"""Run the function that a reply writes against its tests.

An instance's facts hold its `stub`, `name` and `tests`, and any `limits` in which it differs from the sandbox's own.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from evaluation.answers.functions import extract_function
from evaluation.grading import Verdict
from evaluation.scorers.base import Scorer, Transcript
from evaluation.scorers.sandbox import DEFAULT_LIMITS, PASSED, Limits, run_python

_CALLS = Path(__file__).with_name("sandbox_calls.py")


def run_tests(stub: str, code: str, name: str, tests: str, limits: Limits = DEFAULT_LIMITS) -> str:
    """The code and its tests each get a sandbox, so the code can neither read the tests nor report its own pass."""
    load = f"exec({_CALLS.read_text()!r}, _calls := {{}})"
    (read_call, write_call), (read_result, write_result) = os.pipe(), os.pipe()
    code_ends, test_ends = (read_call, write_result), (read_result, write_call)

    def run(ends: tuple[int, int], *parts: str) -> str:
        try:
            return run_python(stub, *parts, limits=limits, pipes=ends)
        finally:
            # This tells the other side that there is nothing more to wait for.
            for end in ends:
                os.close(end)

    with ThreadPoolExecutor(1) as pool:
        serving = pool.submit(run, code_ends, code, f"{load}; _calls['serve']({name}, *{code_ends})")
        tested = run(test_ends, f"{load}; {name} = _calls['stand_in'](*{test_ends})", f"{tests}\ncheck({name})")
        served = serving.result()
    return tested if PASSED in (tested, served) else served


def _verdict(transcript: Transcript) -> Verdict:
    stub, name, tests = (transcript.item.instance.facts[key] for key in ("stub", "name", "tests"))
    if (code := extract_function(transcript.reply, stub, name)) is None:
        return Verdict(None, 0.0, explanation="The reply holds no function.")
    outcome = run_tests(stub, code, name, tests, Limits(**transcript.item.instance.facts.get("limits", {})))
    explanation = f"The function {'passes' if outcome == PASSED else 'does not pass'} its tests in the sandbox."
    return Verdict(outcome, float(outcome == PASSED), explanation=explanation)


UNIT_TESTS = Scorer("unit_tests", lambda transcripts, marking: list(map(_verdict, transcripts)), needs=("sandbox",))
