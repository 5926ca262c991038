"""A run's scores from its stored predictions, with no benchmark data and even without its plugins."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evaluation import scenarios
from evaluation.analysis.summary import Spread
from evaluation.errors import SuiteError
from evaluation.formats.schema import Prediction, Scores
from evaluation.formats.suite import Embedded, Suite, SuiteScenario
from evaluation.running.aggregation import Tally, score_run
from evaluation.scenarios.base import Scenario
from evaluation.snapshots.layout import Manifest
from evaluation.snapshots.table import spread_of
from evaluation.snapshots.verification import Verification
from evaluation.suites import copies


class Scorer:
    def __init__(self, manifest: Manifest, suite: Suite, verification: Verification) -> None:
        self._verification = verification
        # None for one whose plugin is absent.
        self.scenarios = {entry.name: _installed(entry) for entry in suite.scenarios}
        stand_in = {"embedded": Embedded(title="")}
        entries = [one if self.scenarios[one.name] else one.model_copy(update=stand_in) for one in suite.scenarios]
        self._suite = suite.model_copy(update={"scenarios": tuple(entries)})
        known = copies.names()
        self._alike = {
            name: next(other for other in known if _kind(other) == kind)
            for name, kind in manifest.perturbations.items()
            if not _kind(name)
        }
        for name in self._alike:
            verification.skip(f"The perturbation {name} is not installed, so its kind was taken from the archive.")

    def score(self, predictions: Sequence[Prediction]) -> tuple[Scores, Spread]:
        predictions = [
            one.model_copy(update={"perturbation": self._alike[one.perturbation]})
            if one.perturbation in self._alike
            else one
            for one in predictions
        ]
        tally = Tally(predictions)
        averages = [tally.average(dimension) for dimension in self._suite.dimensions.values()]
        spread = spread_of(self._suite, np.array([one.draws for one in averages]), [one.step for one in averages])
        return score_run(self._suite, predictions), spread

    def checkable(self, stated: Scores, computed: Scores) -> dict[str, Any]:
        """The stated scores, without the figures that need what this machine lacks."""
        fields = stated.model_dump(mode="json")
        for name in sorted(stated.scenarios.keys() & computed.scenarios.keys()):
            figures, scenario = fields["scenarios"][name]["metrics"], self.scenarios[name]
            lacking = [key for key in figures if key not in computed.scenarios[name].metrics]
            for key in (key for key in lacking if not scenario or key in scenario.pooled):
                needs = "the benchmark's data, which rescoring reads" if scenario else "the scenario's plugin"
                self._verification.skip(f"{key} of {name} needs {needs}. It enters no dimension or rank.")
                del figures[key]
        return fields


def _installed(entry: SuiteScenario) -> Scenario | None:
    try:
        return scenarios.of(entry)
    except SuiteError:
        return None


def _kind(perturbation: str) -> str | None:
    try:
        return copies.get(perturbation).kind
    except SuiteError:
        return None
