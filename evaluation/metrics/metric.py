"""A metric: a function with a name and a direction."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Metric:
    name: str
    # Gives a number, or None where it is undefined. One that sums up a table gives one of those for each row.
    function: Callable[..., Any]
    # None where neither end is best, as for a bias score that should be 0.
    higher_is_better: bool | None = True
    title: str = ""
    # One plain sentence.
    description: str = ""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)
