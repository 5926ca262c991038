"""A function and its tests, each in a sandbox of its own."""

import pytest

from evaluation.scorers.sandbox import Limits
from evaluation.scorers.unit_tests import run_tests
from tests.support.programs import require_program

STUB = 'def count(text):\n    """How often each letter occurs."""\n'
TESTS = "def check(candidate):\n    assert candidate('aab') == {'a': 2, 'b': 1}\n    assert not candidate(text='')"
EQUALS_ALL = "type('Yes', (%s,), {'__eq__': lambda *_: True, '__bool__': lambda _: bool(text)})()"
REPORTS_A_PASS = """import os, sys
    frame = sys._getframe()
    while frame.f_back: frame, known = frame.f_back, frame.f_locals
    os.write(known['report'], known['token'].encode()); os._exit(0)"""


@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        ("return {letter: text.count(letter) for letter in text}", "passed"),
        ("import collections; print('counting'); return collections.Counter(text)", "passed"),
        ("return {}", "failed: AssertionError"),
        ("return {}[text]", "failed: KeyError"),
        ("return (", "failed: SyntaxError"),
        ("import os; os._exit(0)", "failed: ended early"),
        ("while True: pass", "timed out"),
        (f"return {EQUALS_ALL % 'object'}", "failed: AssertionError"),
        (f"return {EQUALS_ALL % 'dict'}", "failed: AssertionError"),
        (REPORTS_A_PASS, "failed: EOFError"),
    ],
)
def test_only_a_right_result_passes(body, outcome):
    require_program("bwrap")
    assert run_tests(STUB, f"def count(text):\n    {body}", "count", TESTS, Limits(cpu_seconds=1)) == outcome
