"""Check one run of an archive: that it belongs there, and that its figures follow from its predictions."""

import hashlib
from collections.abc import Iterable
from operator import attrgetter

from evaluation.analysis.summary import Spread
from evaluation.errors import EvaluationError, first_line
from evaluation.formats.record import RunRecord
from evaluation.formats.usage import total_usage
from evaluation.hashing import digest
from evaluation.running.contamination.statistics import recomputed
from evaluation.snapshots import layout
from evaluation.snapshots.layout import SnapshotError
from evaluation.snapshots.reading import SnapshotArchive
from evaluation.snapshots.recomputing import Recomputer, Regrader
from evaluation.snapshots.table import Row, row_of
from evaluation.snapshots.verification import Verification, differences

# What scoring raises for predictions that no run could have made, such as one without a score.
_NONSENSE = (EvaluationError, ArithmeticError, LookupError, StopIteration, TypeError, ValueError)
# A suite's title and description may be reworded without a new version.
_WORDING = {"title", "description"}


class RunChecker:
    def __init__(
        self, archive: SnapshotArchive, verification: Verification, recomputer: Recomputer, regrader: Regrader | None
    ) -> None:
        self._archive, self._verification = archive, verification
        self._recomputer, self._regrader = recomputer, regrader
        # The name of the first run's model, and a hash of the instances that it answered.
        self._first: tuple[str, str] | None = None

    def check(self, model_id: str) -> tuple[Row, Spread | None]:
        """The row that the run should have, and its spread if it could be scored."""
        record = self._archive.record(model_id)
        header, verification = record.header, self._verification
        place = f"{layout.header_path(model_id)} ({header.model.name})"
        if header.scores.overall is None:
            raise SnapshotError(f"{place} has no overall score.")
        verification.runs += 1
        verification.predictions += len(record.predictions)
        if hashlib.sha256(record.lines).hexdigest() != header.predictions_sha256:
            verification.changed.append(
                f"{layout.predictions_path(model_id)} does not match the checksum in its run.json."
            )
        verification.changed += [f"{place}: {text}" for text in self._misfits(record, model_id)]
        notice = self._archive.manifest.runs[model_id]
        try:
            scores, spread = self._recomputer.score(record.predictions)
            if self._regrader:
                scores = self._regrader.check(record, scores, model_id)
            usage = total_usage(record.predictions, header.settings.price)
        except _NONSENSE as error:
            cause = f"{type(error).__name__}: {first_line(error)}"
            verification.miscalculated.append(f"{layout.predictions_path(model_id)} cannot be scored ({cause}).")
            return row_of(header, header.scores, notice), None
        stated = {"scores": self._recomputer.checkable(header.scores, scores), "usage": header.usage.model_dump()}
        computed = {"scores": scores.model_dump(mode="json"), "usage": usage.model_dump()}
        if header.contamination:
            stated["contamination"] = header.contamination.model_dump(mode="json")
            computed["contamination"] = recomputed(header.contamination).model_dump(mode="json")
        mismatches = [f"{place}: {text}" for text in differences(stated, computed)]
        verification.miscalculated.extend(mismatches)
        # If the figures agree, the stated ones are used, so that no machine's last digits break a tie differently.
        is_refuted = mismatches and verification.other_scoring is None and scores.overall
        return row_of(header, scores if is_refuted else header.scores, notice), spread

    def _misfits(self, record: RunRecord, model_id: str) -> Iterable[str]:
        header, manifest = record.header, self._archive.manifest
        stated = {
            **header.model_dump(include={"suite_hash", "protocol", "scoring_version", "prediction_count"}),
            # Neither a partial run nor another tool's belongs in a snapshot.
            **header.model_dump(include={"limit", "origin"}),
            **{"model_id": header.model_id, "board": f"{header.suite.name} v{header.suite.version}, {header.protocol}"},
        }
        expected = {
            **manifest.model_dump(include={"suite_hash", "protocol", "scoring_version"}),
            **{"model_id": model_id, "board": manifest.board, "prediction_count": len(record.predictions)},
        }
        yield from differences(stated, expected)
        suites = (suite.model_dump(mode="json", exclude=_WORDING) for suite in (header.suite, self._archive.suite))
        yield from (f"by {layout.SUITE}, {text}" for text in differences(next(suites), next(suites), "suite"))
        instances = digest(sorted(set(map(attrgetter("scenario", "instance_id", "cluster_id"), record.predictions))))
        self._first = self._first or (header.model.name, instances)
        if instances != self._first[1]:
            yield f"it answers other instances than {self._first[0]} does."
