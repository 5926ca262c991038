"""Things that are found by name: Sextant's own, and those that other packages add by entry point."""

from collections.abc import Callable, Iterable, Mapping
from importlib import metadata
from typing import Any, Generic, TypeVar

from evaluation.errors import SuiteError, first_line, unknown_name

Thing = TypeVar("Thing")


class Registry(Generic[Thing]):
    """A plugin is imported only when it is named, so a broken one breaks nothing else. It cannot replace our own."""

    def __init__(self, kind: str, own: Mapping[str, Thing], fits: Callable[[object], bool]) -> None:
        self._kind, self._fits = kind, fits
        self.own = own
        self._loaded: dict[str, Thing] = {}

    @classmethod
    def of(cls, kind: str, required: type[Thing], own: Iterable[Any]) -> "Registry[Thing]":
        """For things that are of one class and carry their names."""
        return cls(kind, {thing.name: thing for thing in own}, lambda thing: isinstance(thing, required))

    def get(self, name: str) -> Thing:
        if name in self.own:
            return self.own[name]
        if name not in self._loaded:
            self._loaded[name] = self._load(name)
        return self._loaded[name]

    def names(self) -> list[str]:
        return sorted({*self.own, *self._entry_points().names})

    def _entry_points(self) -> metadata.EntryPoints:
        return metadata.entry_points(group=f"sextant.{self._kind}s")

    def _load(self, name: str) -> Thing:
        offered = sorted({entry.value: entry for entry in self._entry_points().select(name=name)}.items())
        if not offered:
            raise unknown_name(self._kind, name, self.names())
        (place, entry), *rivals = offered
        if rivals:
            raise SuiteError(f"Both {place} and {rivals[0][0]} offer the {self._kind} {name}. Uninstall one.")
        try:
            thing = entry.load()
        except Exception as error:
            raise SuiteError(f"Cannot load the {self._kind} {name} from {place}: {first_line(error)}") from error
        if not self._fits(thing) or getattr(thing, "name", name) != name:
            raise SuiteError(f"{place} is not a {self._kind} named {name}, as its entry point says.")
        return thing
