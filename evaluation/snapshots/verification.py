"""What verifying found, and how two versions of a value are compared."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from evaluation.running.stored_marks import TOLERANCE, is_older


@dataclass
class Verification:
    board: str = ""
    runs: int = 0
    predictions: int = 0
    # How many of the predictions were graded again from their raw outputs.
    rescored: int = 0
    # How many of them are withheld, so that their marks were taken on trust.
    withheld: int = 0
    # How many votes its ratings were fitted to again.
    votes: int = 0
    # The archive's scoring version, if it differs from this release's.
    other_scoring: int | None = None
    # What no version of Sextant would have written.
    changed: list[str] = field(default_factory=list)
    # What this release scores differently, in an archive of another scoring version.
    drifted: list[str] = field(default_factory=list)
    # What could not be checked here, and why.
    unchecked: list[str] = field(default_factory=list)

    @property
    def is_verified(self) -> bool:
        return not (self.changed or self.drifted)

    @property
    def has_older_scoring(self) -> bool:
        return is_older(self.other_scoring or 0)

    @property
    def miscalculated(self) -> list[str]:
        """The list for a difference that a change of scoring could explain."""
        return self.changed if self.other_scoring is None else self.drifted

    def skip(self, reason: str) -> None:
        if reason not in self.unchecked:
            self.unchecked.append(reason)


def differences(stated: Any, expected: Any, place: str = "") -> Iterator[str]:
    """Describe each difference between two JSON-like values. An absent key counts as null."""
    if isinstance(stated, list) and isinstance(expected, list):
        stated, expected = dict(enumerate(stated)), dict(enumerate(expected))
    if isinstance(stated, dict) and isinstance(expected, dict):
        for key in expected | stated:
            yield from differences(stated.get(key), expected.get(key), f"{place}.{key}" if place else str(key))
    elif not _is_same(stated, expected):
        yield f"{place or 'it'} is {_shown(stated)}, and should be {_shown(expected)}."


def _is_same(stated: Any, expected: Any) -> bool:
    if isinstance(expected, float) and isinstance(stated, int | float):
        return expected - TOLERANCE <= stated <= expected + TOLERANCE
    return stated == expected


def _shown(value: Any) -> str:
    text = "absent" if value is None else repr(value)
    return text if len(text) <= 80 else f"{text[:79]}…"
