import pytest


def slow_cases(*cases):
    """Cases for `parametrize` that `make test` leaves out. A tuple holds the values of several parameters."""
    return [pytest.param(*(case if isinstance(case, tuple) else [case]), marks=pytest.mark.slow) for case in cases]
