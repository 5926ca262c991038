"""Find the Python literal that a reply gives as its answer, and compare literals without running anything."""

import ast
import re
import warnings
from collections.abc import Hashable

from evaluation.answers.python_source import PARSE_ERRORS

MAX_LITERAL_CHARACTERS = 1_000
MAX_REPLY_CHARACTERS = 10_000
_MAX_STATEMENTS = 20

_STRING = r"""[bBrRuU]{0,2}(?:'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+")"""
_ATOM = re.compile(rf"{_STRING}|-?\d+(?:\.\d+)?(?:e[-+]?\d+)?|True|False|None|set\(\)")
_BRACKET_OR_STRING = re.compile(rf"{_STRING}|[()\[\]{{}}]")
_MARKUP = re.compile(r"(?:```(?:[A-Za-z]*\n)?|[\s`*:$])*")
_STATED = re.compile(
    r"\bf\([^\n]{0,300}?\)[ `]*(?:==?|->|=>|→)|\[ANSWER\]|\\boxed\{|\breturn(?:s|ed)\b(?! value)|\bevaluates to\b"
    r"|\b(?:output|result|answer|value)\b(?:\**:|[^\n]{0,150}?\b(?:is|be)\b)",
    re.IGNORECASE,
)
# After a literal, the first pattern shows that the answer has ended, and the second that it goes on.
_ENDS_ANSWER = re.compile(r"[`*$]*(?:\.?[ \t]*(?:$|#|\[/ANSWER\])|,? (?:because|since|as)\b| \([A-Za-z])", re.MULTILINE)
_GOES_ON = re.compile(r"[\w'\"\[(]|\.\w|[`*]* *or\b| *[-+/%] *[\d'\"\[(]| \* ")
_CODE_SPAN = re.compile(r"```[A-Za-z]*\n([^`]+)|`([^`\n]+)`|\*\*([^*\n]+)\*\*")


def same_literal(first: str, second: str) -> bool:
    """Whether value and type agree at every depth, so True is not 1. Spacing, quotes and key order do not matter."""
    value = _typed_value(first)
    return value is not None and value == _typed_value(second)


def extract_literal(reply: str) -> str | None:
    """A literal that opens the reply, else the last one stated as the result, else one that ends the reply."""
    reply = reply[:MAX_REPLY_CHARACTERS].strip()
    literal, rest = _leading_literal(reply)
    if literal and _ENDS_ANSWER.match(rest):
        return literal
    # A tuple needs no brackets.
    if _typed_value(first_line := reply.partition("\n")[0].strip()):
        return first_line
    for stated in reversed(list(_STATED.finditer(reply))[-_MAX_STATEMENTS:]):
        literal, rest = _leading_literal(reply[stated.end() :])
        if literal and not _GOES_ON.match(rest):
            return literal
    spans = [span for span in _CODE_SPAN.finditer(reply) if not reply[span.end() :].strip("`. \n")]
    ending = "".join(spans[-1].groups("")) if spans else reply.rpartition("\n")[2]
    literal, rest = _leading_literal(ending)
    return None if rest.strip(". \n") else literal


def _leading_literal(text: str) -> tuple[str | None, str]:
    """The literal at the start, past any markup, and the text after it."""
    text = _MARKUP.sub("", text[:MAX_LITERAL_CHARACTERS], count=1)
    end = atom.end() if (atom := _ATOM.match(text)) else _closing_bracket(text)
    return (text[:end], text[end:]) if _typed_value(text[:end]) else (None, text)


def _closing_bracket(text: str) -> int:
    if text.startswith(("(", "[", "{")):
        depth = 0
        for token in _BRACKET_OR_STRING.finditer(text):
            depth += (token[0] in "([{") - (token[0] in ")]}")
            if depth == 0:
                return token.end()
    return 0


def _typed_value(source: str) -> Hashable | None:
    if len(source) > MAX_LITERAL_CHARACTERS:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return _typed(ast.literal_eval(source))
    except (*PARSE_ERRORS, TypeError, OverflowError):
        return None


def _typed(value: object) -> Hashable:
    if isinstance(value, dict):
        return dict, frozenset(map(_typed, value.items()))
    if isinstance(value, set):
        return set, frozenset(map(_typed, value))
    if isinstance(value, list | tuple):
        return type(value), tuple(map(_typed, value))
    return type(value), value
