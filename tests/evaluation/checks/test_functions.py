import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluation.answers.functions import extract_function

STUB = 'import math\n\n\ndef double(n):\n    """Twice n."""\n'
WHOLE = "def double(n):\n    return 2 * n\n"
WRONG = "def double(n):\n    return n\n"
STYLES = {
    "body": "\n    return 2 * n\n",
    "body with run-on": f"    return 2 * n\n\nprint(missing)\n{WRONG}\ndef cut_off(",
    "body with a margin comment": "    m = n\n# add\n    return m + n",
    "body with a margin string": '    text = """\nab\n"""\n    return n * len(text.strip())',
    "body with a later helper": "    return add(n)\n\ndef add(n):\n    return n + n\n\nn = input()",
    "body closed by a fence": "    return 2 * n\n```\nThat is all.",
    "stripped body": "m = n\n    if m:\n        m += n\n    return m",
    "fenced body": "Use this:\n```python\n    return 2 * n\n```",
    "unindented body": "```\nm = 2\nreturn m * n\n```",
    "whole": WHOLE,
    "whole among prose": f"Sure\nHere it is (I think:\n{WHOLE}\nIt doesn't loop.",
    "fenced": f"Here:\n\n```python\n{WHOLE}\nassert double(1) == 3\n```\n\nTry:\n```python\ndouble(input())\n```",
    "unclosed fence": f"```py\n{WHOLE}",
    "indented fence": "1. Code:\n   ```python\n   def double(n):\n       return 2 * n\n   ```",
    "stub restated": f"```python\n{WHOLE}```\nIt completes:\n```python\n{STUB}```",
    "corrected": f"```python\n{WRONG}```\nNo, rather:\n```python\n{WHOLE}```",
    "repeated and cut off": f"```python\n{WHOLE}```\n```python\ndef double(n):\n    return 2",
    "setup": "from functools import cache\nK = {}\nK[0] = 2\n@cache\ndef double(\n    n,\n):\n    return K[0] * n",
    "helper in its own fence": "```\nK = 2\n```\nThen:\n```\ndef double(n):\n    return K * n\n```",
    "windows line ends": f"```python\n{WHOLE}```".replace("\n", "\r\n"),
}


@pytest.mark.parametrize("style", STYLES)
def test_the_function_is_found_in_every_style_of_reply(style):
    namespace = {}
    exec(STUB + extract_function(STYLES[style], STUB, "double"), namespace)
    assert namespace["double"](21) == 42


@pytest.mark.parametrize("reply", ["", " \n    \n", "I cannot help with that.", "You should return twice n.", "B"])
def test_a_reply_without_code_has_no_function(reply):
    assert extract_function(reply, STUB, "double") is None


@pytest.mark.parametrize("reply", ["    return (2 *", "```python\ndef double(n):\n    return (2 *"])
def test_a_broken_attempt_is_kept_so_that_it_fails_as_code(reply):
    assert "return (2 *" in extract_function(reply, STUB, "double")


@pytest.mark.parametrize("unit", ["(", "(\n", "-", "a.", "\0", "\n", " ", "```\n", "@a\n", "```\nreturn (\n", "\ud800"])
def test_a_huge_repetitive_reply_is_read_to_the_end(unit):
    assert extract_function("    return " + unit * 100_000, STUB, "double").startswith("def double")


@given(st.lists(st.sampled_from(["```", "\n", "    ", "def double(n):", "return n", "'''", "(", "\f", "\\", "@", "x"])))
def test_whatever_is_found_defines_the_function(pieces):
    code = extract_function("".join(pieces), STUB, "double")
    assert code is None or "def double(" in code
