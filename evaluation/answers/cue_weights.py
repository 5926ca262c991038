"""The weights of the cues by which a reply's answer is told from what it only mentions."""

import json
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path


class CueWeights:
    """They are fitted to labelled replies, and are whole numbers so that every machine gives the same mark."""

    def __init__(self, file: Path) -> None:
        self.file = file

    @cached_property
    def by_cue(self) -> dict[str, int]:
        return json.loads(self.file.read_bytes())

    def total(self, cues: Iterable[str]) -> int:
        return sum(self.by_cue.get(cue, 0) for cue in cues)
