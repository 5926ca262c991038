"""Call a function that runs in another sandbox. This module runs inside both, with only the standard library."""

import builtins
import marshal
import pickle
import sys
from collections.abc import Callable
from numbers import Number


class _PlainUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> None:
        raise TypeError("Only plain values may reach the tests.")


def serve(function: Callable[..., object], incoming: int, outgoing: int) -> None:
    sys.set_int_max_str_digits(0)
    result: tuple[str | None, object]
    with open(incoming, "rb") as calls, open(outgoing, "wb") as results:
        while calls.peek(1):
            positional, named = pickle.load(calls)
            try:
                result = None, _plain(function(*positional, **named))
            except Exception as error:
                result = next(kind.__name__ for kind in type(error).__mro__ if kind.__module__ == "builtins"), None
            pickle.dump(result, results)
            results.flush()


def stand_in(incoming: int, outgoing: int) -> Callable[..., object]:
    results, calls = open(incoming, "rb"), open(outgoing, "wb")  # noqa: SIM115

    def call(*positional: object, **named: object) -> object:
        pickle.dump((positional, named), calls)
        calls.flush()
        raised, value = _PlainUnpickler(results).load()
        if raised is None:
            return value
        kind = vars(builtins)[raised]
        # The other side could name any built-in, and must not get it called.
        raise kind.__new__(kind) if issubclass(kind, Exception) else TypeError

    return call


def _plain(value: object) -> object:
    """The value in built-in types, so that a Counter still equals a dict, and no object decides what it equals."""
    try:
        marshal.dumps(value)  # type: ignore[arg-type]
    except ValueError:
        pass
    else:
        return value
    if isinstance(value, dict):
        return {_plain(key): _plain(member) for key, member in value.items()}
    for container in list, tuple, set, frozenset:
        if isinstance(value, container):
            return container(map(_plain, value))
    for scalar in str, int:
        if isinstance(value, scalar):
            return scalar(value)
    if isinstance(value, Number):
        return int(value) if value == int(value) else float(value)  # type: ignore[call-overload, arg-type]
    # Of anything else, such as a regular expression's match, a test can ask only whether it is true.
    return "<an object>" if value else None
