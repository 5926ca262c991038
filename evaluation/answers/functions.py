"""Find the function that a reply writes: as a bare body, as a whole definition, or in fences among prose."""

import ast
import re
import textwrap
from collections.abc import Iterator

from evaluation.answers.python_source import Statement, statements

MAX_CHARACTERS = 20_000
MAX_LINES = 1_000
_FENCE = re.compile(r"```[\w+]*[ \t]*$", re.MULTILINE)
_INDENT = "    "


def extract_function(reply: str, stub: str, name: str) -> str | None:
    """Source that defines `name`, to run after `stub`, which ends with its signature and docstring.

    A body that opens the reply wins, then the last definition, then a body in fences. A broken attempt
    is returned as it is, so that it fails as code. None if the reply makes no attempt.
    """
    header = stub[stub.rindex(f"def {name}(") :].rstrip() + "\n"
    defines = re.compile(rf"^[ \t]*def {re.escape(name)}\(", re.MULTILINE)
    pieces = _FENCE.split("\n".join(re.split(r"\r?\n", reply[:MAX_CHARACTERS])[:MAX_LINES]))
    opening, fenced = pieces[0], pieces[1::2]
    # A fence that never closes may have been cut off, so it comes after those that do.
    closed = (len(pieces) - 1) // 2
    blocks = [*reversed(fenced[:closed]), *fenced[closed:], *pieces[::2]]
    continues = bool(re.match(r"(?:[ \t]*\n)*(?: {4}|\t)\s*+(?!def " + re.escape(name) + r"\()\S", opening))

    def readings() -> Iterator[str]:
        if continues:
            yield header + opening
        yield from (_dedented(block) for block in blocks if defines.search(block))
        for block in (*fenced, opening):
            if re.search(r"\breturn\b", block) and not defines.search(block):
                yield header + textwrap.indent(textwrap.dedent(block), _INDENT)
                # Some servers strip a reply, and with it the indent of its first line.
                yield header + _INDENT + block.lstrip()

    for reading in readings():
        if function := _function_in(statements(reading), name):
            # Helpers and imports may stand in a fence of their own.
            return _with_needs(*function, elsewhere=statements("\n".join(map(_dedented, fenced))))
    if broken := next((match.string[match.start() :] for match in map(defines.search, blocks) if match), None):
        return _dedented(broken)
    return header + opening if continues else None


def _dedented(block: str) -> str:
    return textwrap.dedent(block) + "\n"


def _function_in(code: list[Statement], name: str) -> tuple[list[Statement], list[Statement]] | None:
    """Split the code after the first definition of `name` whose body does something."""
    for index, statement in enumerate(code):
        node = statement.node
        if isinstance(node, ast.FunctionDef) and node.name == name and not all(map(_is_idle, node.body)):
            setup = [earlier for earlier in code[:index] if not _is_idle(earlier.node)]
            return [*setup, statement], code[index + 1 :]
    return None


def _is_idle(node: ast.stmt) -> bool:
    """Whether the statement does nothing: a docstring, `pass`, or prose that happens to parse, such as "Sure"."""
    if isinstance(node, ast.AnnAssign):
        return node.value is None
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and not isinstance(node.value, ast.Call))


def _with_needs(kept: list[Statement], after: list[Statement], *, elsewhere: list[Statement]) -> str:
    """Add the helpers, constants and imports that the code uses. Examples, tests and other code are dropped."""
    bound = {name for statement in kept for name in statement.binds}
    missing = {name for statement in kept for name in statement.uses} - bound
    # The first statement to bind a name wins.
    binders = {name: statement for statement in reversed([*after, *elsewhere]) for name in statement.binds}
    needed = set()
    while missing:
        bound.add(name := missing.pop())
        if name in binders:
            needed.add(binders[name])
            missing |= binders[name].uses - bound
    before = [statement for statement in elsewhere if statement in needed]
    later = [statement for statement in after if statement in needed]
    return "\n".join(statement.source for statement in (*before, *kept, *later))
