"""Run a model on a suite."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import cast, get_args

from evaluation import suites
from evaluation.adapters import baselines
from evaluation.adapters.base import Model
from evaluation.adapters.functions import Function
from evaluation.adapters.inputs import require_inputs
from evaluation.adapters.variant import Variant
from evaluation.errors import ModelError, SuiteError, unknown_name
from evaluation.formats.experiment import Experiment
from evaluation.formats.record import RunRecord, require_free
from evaluation.formats.schema import Prediction, Price, Scores, Setup
from evaluation.formats.usage import judge_usage, total_usage
from evaluation.instances import Item, Protocol
from evaluation.running import judging
from evaluation.running.aggregation import scored_fields
from evaluation.running.contamination.probe import probe
from evaluation.running.experiments import protocol_for
from evaluation.running.journal import Journal, journal_file
from evaluation.running.planning import plan
from evaluation.running.predicting import Progress, predict
from evaluation.running.reuse import probed_alike, require_same_model
from evaluation.running.scoring import require_scorers
from evaluation.suites import Suite, fitting, own

logger = logging.getLogger(__name__)
PROTOCOLS = get_args(Protocol)
Folder = str | os.PathLike[str]


@dataclass(frozen=True)
class RunPlan:
    """What a run asks. It needs no model, so a caller can look for mistakes in it before one is loaded."""

    suite: Suite
    limit: int | None
    experiment: Experiment

    @cached_property
    def shards(self) -> Sequence[Sequence[Item]]:
        """They are made on first use, since that may download the benchmarks' data."""
        return plan(self.suite, self.limit, self.experiment)


def evaluate(
    model: Model | Function,
    suite: str | os.PathLike[str] | Suite | None = None,
    *,
    scenario: str | None = None,
    protocol: str | None = None,
    limit: int | None = None,
    name: str | None = None,
    system: str | None = None,
    shots: int | None = None,
    temperature: float | None = None,
    repeats: int | None = None,
    progress: Progress | None = None,
    out: Folder | None = None,
    resume_in: Folder | None = None,
    judge: Model | None = None,
    reuse: RunRecord | None = None,
) -> RunRecord:
    """Evaluate a model or a function on a suite (a name, a TOML file or a file of questions), or on one scenario.

    `name`, `system`, `shots`, `temperature` and `repeats` make the run a variant of the model, with an id of its own.
    By default, `quick` runs. `protocol` defaults to `likelihood` where the model and the suite allow it,
    and `limit` caps the instances of each scenario. The record is saved in `out`, if given. Results are
    kept as they arrive in `resume_in`, or else in `out`, so the same call goes on after an interruption.
    `judge` is a second loaded model, for a suite whose scorers need one. `reuse` is an earlier run of the same model,
    such as one on the suite's last version: whatever it was asked there is not asked again.
    """
    experiment = Experiment.checked(system=system, shots=shots, temperature=temperature, repeats=repeats)
    if limit is not None and limit < 1:
        raise SuiteError(f"The limit must be at least 1, not {limit}.")
    chosen = choose_suite(suite, scenario, limit)
    planned = RunPlan(own.for_judge(chosen) if judge else chosen, limit, experiment)
    return carry_out(
        planned,
        model,
        protocol=protocol,
        name=name,
        progress=progress,
        out=out,
        resume_in=resume_in,
        judge=judge,
        reuse=reuse,
    )


def carry_out(
    planned: RunPlan,
    loaded: Model | Function,
    *,
    protocol: str | None,
    name: str | None,
    progress: Progress | None,
    out: Folder | None,
    resume_in: Folder | None,
    judge: Model | None,
    reuse: RunRecord | None,
) -> RunRecord:
    """Put a plan to a model. The options are those of `evaluate`."""
    model, limit = Variant(loaded, planned.experiment, name), planned.limit
    with fitting.offering_shipped_suites():
        require_inputs(model.setup.model.name, model.setup.settings.inputs, fitting.inputs_of(planned.suite))
    if reuse:
        require_same_model(reuse.header, model.setup)
    chosen = judging.with_judge(planned.suite, judge)
    shards = planned.shards
    reading = choose_protocol(protocol_for(protocol, chosen, planned.experiment, shards), model.setup)
    # The classifier keeps to the device that a local model was told to use.
    device = model.requested_device
    # A baseline says nothing that needs the classifier.
    require_scorers(chosen, with_classifier=model.setup.model.source != baselines.SOURCE, device=device)
    if out:
        require_free(Path(out))
    folder = resume_in or out
    # The judge is left out, so that the replies outlast one that fails.
    task = (suites.content_hash(chosen.model_copy(update={"judge": None})), reading, limit)
    journal = Journal(model, journal_file(Path(folder), model.setup, task) if folder else None)
    verdicts = judging.journal_of(judge, folder, (model.setup.model.name, task)) if judge is not None else None
    if len(journal):
        logger.warning("Going on from an interrupted run, which saved %d results.", len(journal))
    overlap = model.share_server_with(judge)
    predictions = predict(
        chosen, shards, reading, journal, verdicts, device=device, reuse=reuse, progress=progress, overlap=overlap
    )
    # The probe comes last, so that a run that is interrupted and goes on does it once.
    seconds = journal.seconds + (reuse.header.seconds if reuse else 0)
    contamination = None if limit else (reuse and probed_alike(reuse.header, chosen)) or probe(model.loaded, chosen)
    efficiency = model.setup.efficiency or (reuse.header.efficiency if reuse else None)
    setup = model.setup.model_copy(
        update={"contamination": contamination, "efficiency": efficiency, "latency": model.latency}
    )
    judge_price = judge.setup.settings.price if judge is not None else None
    record = make_record(
        setup,
        chosen,
        reading,
        predictions,
        started_at=journal.started_at,
        seconds=seconds,
        limit=limit,
        judge_price=judge_price,
    )
    _warn_of_missing_dimensions(chosen, record.scores)
    if out:
        record.save(out)
    journal.discard()
    if verdicts is not None:
        verdicts.discard()
    return record


def _warn_of_missing_dimensions(suite: Suite, scores: Scores) -> None:
    # A scenario reports nothing if its whole sample was excluded.
    reported = {name: scenario.metrics for name, scenario in scores.scenarios.items()}
    for name in sorted(suite.dimensions.keys() - scores.dimensions.keys()):
        parts = suite.dimensions[name].parts
        lacking = (f"{of} reported no {metric}" for metric, of in parts if metric not in reported.get(of, ()))
        logger.warning("The dimension %s has no score, so there is no overall score: %s.", name, ", ".join(lacking))


def choose_suite(suite: str | os.PathLike[str] | Suite | None, scenario: str | None, limit: int | None = None) -> Suite:
    if scenario is not None:
        if suite is not None:
            raise SuiteError("Give a suite or a scenario, not both.")
        return suites.for_scenario(scenario)
    if isinstance(suite, Suite):
        return suite
    name = "quick" if suite is None else os.fspath(suite)
    if name.endswith(".toml"):
        return suites.load(Path(name))
    return own.suite_from_file(name, limit=limit) if Path(name).suffix else suites.get(name)


def choose_protocol(requested: str | None, setup: Setup) -> Protocol:
    if requested is None:
        return "likelihood" if setup.settings.logprobs else "generated"
    if requested not in PROTOCOLS:
        raise unknown_name("protocol", requested, PROTOCOLS)
    if requested == "likelihood" and not setup.settings.logprobs:
        if setup.settings.thinks or setup.settings.reasoning_tokens:
            raise ModelError(
                f"{setup.model.name} has room to think here, which the likelihood protocol would leave unused. "
                "Use the generated protocol."
            )
        raise ModelError(f"{setup.model.name} gives no log-probabilities here. Use the generated protocol.")
    return cast(Protocol, requested)


def make_record(
    setup: Setup,
    suite: Suite,
    protocol: Protocol,
    predictions: Sequence[Prediction],
    *,
    started_at: datetime,
    seconds: float,
    limit: int | None = None,
    judge_price: Price | None = None,
) -> RunRecord:
    fields = {
        "suite": suite,
        "suite_hash": suites.content_hash(suite),
        "protocol": protocol,
        "limit": limit,
        "started_at": started_at,
        "finished_at": datetime.now(UTC),
        "seconds": round(seconds, 3),
        "usage": total_usage(predictions, setup.settings.price),
        "judge_usage": judge_usage(predictions, judge_price) if suite.judge else None,
    }
    return RunRecord.checksummed(dict(setup) | fields | scored_fields(suite, predictions), predictions)
