"""Compute a run's scores again: from its stored marks alone, and from its raw outputs where the data is at hand."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from evaluation import scenarios
from evaluation.analysis.summary import Spread
from evaluation.errors import EvaluationError, RecordError, SuiteError
from evaluation.formats.record import RunRecord
from evaluation.formats.schema import Prediction, Scores
from evaluation.formats.suite import Embedded, Suite, SuiteScenario
from evaluation.running.aggregation import Tally, score_run, with_pooled_figures
from evaluation.running.rescoring import rescore_scenario
from evaluation.scenarios.base import Scenario
from evaluation.scorers.sandbox import require_sandbox
from evaluation.snapshots.layout import Manifest, predictions_path
from evaluation.snapshots.table import spread_of
from evaluation.snapshots.verification import Verification, differences
from evaluation.suites import copies


class Recomputer:
    def __init__(self, manifest: Manifest, suite: Suite, verification: Verification) -> None:
        self._verification = verification
        # A scenario is None if its plugin is not installed.
        self.scenarios = {entry.name: _installed(entry) for entry in suite.scenarios}
        stand_in = {"embedded": Embedded(title="")}
        entries = [
            entry if self.scenarios[entry.name] else entry.model_copy(update=stand_in) for entry in suite.scenarios
        ]
        self._suite = suite.model_copy(update={"scenarios": tuple(entries)})
        known = copies.names()
        self._alike = {
            name: next(installed for installed in known if _kind(installed) == kind)
            for name, kind in manifest.perturbations.items()
            if not _kind(name)
        }
        for name in self._alike:
            verification.skip(f"The perturbation {name} is not installed, so its kind was taken from the archive.")

    def score(self, predictions: Sequence[Prediction]) -> tuple[Scores, Spread]:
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


class Regrader:
    def __init__(self, scenarios: Mapping[str, Scenario | None], verification: Verification, *, run_code: bool) -> None:
        self._verification, self._names = verification, list[str]()
        for name, scenario in scenarios.items():
            if not scenario:
                self._skip(name, "Its plugin is not installed.")
            elif _may_run_outputs(scenario) and not run_code:
                self._skip(name, "Its grader may run them as programs, which --run-code allows.")
            else:
                try:
                    if "sandbox" in scenario.scorer.needs:
                        require_sandbox()
                    self._names.append(name)
                except EvaluationError as error:
                    self._skip(name, str(error))

    def check(self, record: RunRecord, scores: Scores, model_id: str) -> Scores:
        """Note each prediction that is now graded differently, and add to `scores` the figures that need the data."""
        path, graded = predictions_path(model_id), {}
        for name in list(self._names):
            stored = [prediction for prediction in record.predictions if prediction.scenario == name]
            try:
                again = rescore_scenario(record, name, stored_calls_only=True)
                if any(prediction.scorer_calls for prediction in again):
                    self._verification.skip("The toxicity classifier was not run. Its stored verdicts were used.")
            except RecordError as error:
                self._verification.changed.append(f"{path}: {error}")
                continue
            except EvaluationError as error:
                # The scenario is dropped, so that later runs do not wait for the same download to fail.
                self._names.remove(name)
                self._skip(name, str(error))
                continue
            graded[name] = scores.scenarios[name]
            self._verification.rescored += len(stored)
            for prediction, regraded in zip(stored, again, strict=True):
                if prediction != regraded:
                    instance = " ".join(filter(None, [name, prediction.instance_id, prediction.perturbation]))
                    mismatches = differences(prediction.model_dump(mode="json"), regraded.model_dump(mode="json"))
                    self._verification.miscalculated.extend(f"{path}: {instance}: {text}" for text in mismatches)
        pooled = with_pooled_figures(
            scores.model_copy(update={"scenarios": graded}), record.header.suite, record.predictions
        )
        return scores.model_copy(update={"scenarios": scores.scenarios | pooled.scenarios})

    def _skip(self, name: str, reason: str) -> None:
        self._verification.skip(f"The raw outputs of {name} were not rescored. {reason}")


def _may_run_outputs(scenario: Scenario) -> bool:
    """Sextant's scorers need the sandbox if they run outputs. There is no telling what a plugin's code does."""
    functions = [scenario.scorer.mark, *([] if scenario.has_only_choices else [scenario.grade])]
    modules = (getattr(getattr(function, "func", function), "__module__", "") for function in functions)
    return "sandbox" in scenario.scorer.needs or not all(module.startswith("evaluation.") for module in modules)
