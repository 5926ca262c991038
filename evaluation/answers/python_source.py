"""Read Python out of text that may hold anything. Nothing here runs it."""

import ast
import re
import symtable
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

# What the parser raises on bad, NUL-ridden or deeply nested input.
PARSE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)
_STATEMENT_START = re.compile(r"^(?!(?:else|elif|except|finally)\b)[^\s#)\]}]", re.MULTILINE)
# How many lines of one statement may start at the margin, as in a long string.
_MAX_MARGIN_LINES = 20
_UNFINISHED = re.compile("never closed|unterminated triple")


@dataclass(frozen=True)
class Statement:
    """A top-level statement, with the global names that it binds and uses."""

    source: str
    node: ast.stmt
    binds: frozenset[str]
    uses: frozenset[str]


def statements(text: str) -> list[Statement]:
    """The top-level statements that parse. Prose and broken code between them are left out."""
    edges = [*(match.start() for match in _STATEMENT_START.finditer(text)), len(text)]
    parsed: list[Statement] = []
    source, lines = "", 0
    for start, end in pairwise(edges):
        source, lines = source + text[start:end], lines + 1
        try:
            parsed.append(_statement(source))
        except PARSE_ERRORS as error:
            # A bracket that prose leaves open must not swallow the function after it.
            unfinished = _UNFINISHED.search(str(error)) and not text.startswith("def ", end)
            if (unfinished or text[start] == "@") and lines < _MAX_MARGIN_LINES:
                continue
        source, lines = "", 0
    return parsed


def _statement(source: str) -> Statement:
    with warnings.catch_warnings(action="ignore"):
        nodes = ast.parse(source).body
        table = symtable.symtable(source, "reply", "exec")
    if not nodes:
        raise SyntaxError("no statement")
    binds = (symbol.get_name() for symbol in table.get_symbols() if symbol.is_assigned() or symbol.is_imported())
    return Statement(source, nodes[0], frozenset(binds), frozenset(_globals_used(table)))


def _globals_used(table: symtable.SymbolTable) -> Iterator[str]:
    yield from (symbol.get_name() for symbol in table.get_symbols() if symbol.is_global())
    for child in table.get_children():
        yield from _globals_used(child)
