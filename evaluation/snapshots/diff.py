"""Who joined, left and moved between two snapshots."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from pydantic import BaseModel, TypeAdapter

from evaluation.snapshots import layout, table
from evaluation.snapshots.layout import Manifest, SnapshotError
from evaluation.snapshots.reading import SnapshotArchive


class Placing(BaseModel, frozen=True, allow_inf_nan=False):
    """The columns of a row of scores that a comparison reads."""

    model: str
    model_id: str
    rank: int | None
    overall: float
    overall_low: float
    overall_high: float
    notice: str | None


@dataclass(frozen=True)
class Release:
    manifest: Manifest
    placings: Sequence[Placing]

    @classmethod
    def read(cls, archive: SnapshotArchive) -> Self:
        manifest, rows = archive.manifest, table.from_parquet(archive.content(layout.SCORES_PARQUET))
        if archive.checksum(layout.SCORES_PARQUET).sha256 != archive.stated_checksums().get(layout.SCORES_PARQUET):
            raise SnapshotError(f"{layout.SCORES_PARQUET} in {archive.name} does not match its checksum.")
        with layout.parsing(layout.SCORES_PARQUET):
            return cls(manifest, TypeAdapter(list[Placing]).validate_python(rows))


@dataclass(frozen=True)
class Change:
    model: str
    model_id: str
    before: Placing | None
    after: Placing | None

    @property
    def summary(self) -> str:
        """What happened to the model. The text is empty if nothing did."""
        before, after = self.before, self.after
        if not (before and after):
            return "joined" if after else "left"
        parts = []
        if gain := (before.rank or 0) - (after.rank or 0):
            parts.append(f"{'up' if gain > 0 else 'down'} {abs(gain)}")
        if before.overall != after.overall:
            parts.append(f"score {after.overall - before.overall:+.3g}")
        if before.notice != after.notice:
            parts.append("flagged" if after.notice else "flag lifted")
        return ", ".join(parts)


def changes(old: Release, new: Release) -> list[Change]:
    """The models that joined, then those that moved, and then those that left. Each group has its best first."""
    before, after = ({placing.model_id: placing for placing in release.placings} for release in (old, new))
    models = (Change(placing.model, key, before.get(key), after.get(key)) for key, placing in (after | before).items())
    changed = [change for change in models if change.summary]
    return sorted(changed, key=lambda change: (not change.after, bool(change.before)))


def caution(old: Manifest, new: Manifest) -> str:
    """Why the scores of two snapshots are not on one scale. The text is empty if they are."""
    if (old.suite_hash, old.protocol) != (new.suite_hash, new.protocol):
        return f"These are different boards ({old.board} and {new.board}), so their scores cannot be compared."
    if old.scoring_version != new.scoring_version:
        return f"The scoring version went from {old.scoring_version} to {new.scoring_version}, which can move scores."
    return ""
