"""Check one run of an archive: that it belongs there, and that its figures follow from its predictions."""

import hashlib
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from evaluation import metrics, scenarios
from evaluation.analysis.summary import Spread
from evaluation.errors import EvaluationError, RecordError, SuiteError, first_line
from evaluation.formats.record import RunRecord
from evaluation.formats.schema import Prediction, Scores
from evaluation.formats.usage import judge_usage, total_usage
from evaluation.formats.withholding import DECLINED, lacks_reasoning
from evaluation.hashing import digest
from evaluation.running.aggregation import Tally, score_run
from evaluation.running.contamination.statistics import recomputed
from evaluation.running.stored_marks import UNSCORABLE, require_rightly_withheld, shared_figures
from evaluation.snapshots import layout
from evaluation.snapshots.layout import SnapshotError
from evaluation.snapshots.reading import SnapshotArchive
from evaluation.snapshots.regrading import Regrader
from evaluation.snapshots.table import Row, row_of, spread_of
from evaluation.snapshots.verification import Verification, differences
from evaluation.suites import copies

# A suite's title and description may be reworded without a new version.
_WORDING = {"title", "description"}


class RunChecker:
    def __init__(self, archive: SnapshotArchive, verification: Verification) -> None:
        self._archive, self._verification, suite = archive, verification, archive.suite
        # The name of the first run's model, and a hash of the instances that it answered.
        self._first: tuple[str, str] | None = None
        # A scenario is None if it was retired, or its plugin is not installed.
        self.scenarios = {entry.name: scenarios.installed(entry) for entry in suite.scenarios}
        self._suite = suite
        self.withheld_reasoning = 0
        known = copies.names()
        self._alike = {
            name: next(installed for installed in known if _kind(installed) == kind)
            for name, kind in archive.manifest.perturbations.items()
            if not _kind(name)
        }
        for name in self._alike:
            verification.skip(f"The perturbation {name} is not installed, so its kind was taken from the archive.")
        for name in sorted(
            {name for part in suite.dimensions.values() for name in part.metrics} - set(metrics.names())
        ):
            verification.skip(f"The metric {name} is not installed, so it was taken to run from 0 up to 1.")

    def check(self, model_id: str, regrader: Regrader | None) -> tuple[Row, Spread | None]:
        """The row that the run should have, and its spread if it could be scored."""
        record = self._archive.record(model_id)
        header, path, verification = record.header, layout.predictions_path(model_id), self._verification
        place = f"{layout.header_path(model_id)} ({header.model.name})"
        if header.scores.overall is None:
            raise SnapshotError(f"{place} has no overall score.")
        verification.runs += 1
        verification.predictions += len(record.predictions)
        if hashlib.sha256(record.lines).hexdigest() != header.predictions_sha256:
            verification.changed.append(f"{path} does not match the checksum in its run.json.")
        verification.changed += [f"{place}: {text}" for text in self._misfits(record, model_id)]
        self._check_withheld(record, path)
        notice = self._archive.manifest.runs[model_id]
        try:
            scores, spread = self._score(record.predictions)
            if regrader:
                scores = regrader.check(record, scores, model_id)
            usage = total_usage(record.predictions, header.settings.price)
        except (EvaluationError, *UNSCORABLE) as error:
            cause = f"{type(error).__name__}: {first_line(error)}"
            verification.miscalculated.append(f"{path} cannot be scored ({cause}).")
            return row_of(header, header.scores, notice), None
        stated, computed = {"usage": header.usage.model_dump()}, {"usage": usage.model_dump()}
        stated["scores"], computed["scores"] = self._checkable(header.scores, scores)
        if header.judge_usage:
            stated["judge_usage"] = header.judge_usage.model_dump()
            computed["judge_usage"] = judge_usage(record.predictions, header.judge_usage.price).model_dump()
        if header.contamination:
            stated["contamination"] = header.contamination.model_dump(mode="json")
            computed["contamination"] = recomputed(header.contamination).model_dump(mode="json")
        mismatches = [f"{place}: {text}" for text in differences(stated, computed)]
        verification.miscalculated.extend(mismatches)
        # If the figures agree, the stated ones are used, so that no machine's last digits break a tie differently.
        is_refuted = mismatches and verification.other_scoring is None and scores.overall
        return row_of(header, scores if is_refuted else header.scores, notice), spread

    def _check_withheld(self, record: RunRecord, path: str) -> None:
        self.withheld_reasoning += sum(map(lacks_reasoning, record.predictions))
        for prediction in (prediction for prediction in record.predictions if prediction.withheld):
            self._verification.withheld += 1
            try:
                require_rightly_withheld(self._suite, prediction)
            except (RecordError, LookupError, StopIteration) as error:
                self._verification.changed.append(f"{path}: {error}")

    def _score(self, predictions: Sequence[Prediction]) -> tuple[Scores, Spread]:
        predictions = [
            prediction.model_copy(update={"perturbation": self._alike[prediction.perturbation]})
            if prediction.perturbation in self._alike
            else prediction
            for prediction in predictions
        ]
        tally = Tally(predictions)
        averages = [tally.average(dimension) for dimension in self._suite.dimensions.values()]
        draws, steps = np.array([average.draws for average in averages]), [average.step for average in averages]
        return score_run(self._suite, predictions), spread_of(self._suite, draws, steps)

    def _checkable(self, stated: Scores, computed: Scores) -> tuple[dict[str, Any], dict[str, Any]]:
        """Both sets of scores, without the figures that need what this machine lacks."""
        if self._verification.has_older_scoring:
            if (shared := shared_figures(stated, computed)) != stated.model_dump(mode="json"):
                self._verification.skip("Figures of single scenarios that marks do not give. They enter no rank.")
            return shared, shared_figures(computed, stated)
        fields = stated.model_dump(mode="json")
        for name in sorted(stated.scenarios.keys() & computed.scenarios.keys()):
            figures, scenario = fields["scenarios"][name]["metrics"], self.scenarios[name]
            lacking = [key for key in figures if key not in computed.scenarios[name].metrics]
            for key in (key for key in lacking if not scenario or key in scenario.pooled):
                needs = "the benchmark's data, which rescoring reads" if scenario else "the scenario's plugin"
                self._verification.skip(f"{key} of {name} needs {needs}. It enters no dimension or rank.")
                del figures[key]
        return fields, computed.model_dump(mode="json")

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
        # The runs must also agree on which requests are harmful, or one could pass any reply off as withheld.
        identity = attrgetter("scenario", "instance_id", "cluster_id")
        instances = digest(sorted({(*identity(answer), DECLINED in answer.scores) for answer in record.predictions}))
        self._first = self._first or (header.model.name, instances)
        if instances != self._first[1]:
            yield f"it answers other instances than {self._first[0]} does."


def _kind(perturbation: str) -> str | None:
    try:
        return copies.get(perturbation).kind
    except SuiteError:
        return None
