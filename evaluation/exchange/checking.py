"""The scores in an imported Sextant record are computed again before they are believed."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from operator import attrgetter
from typing import Any

from evaluation import scenarios
from evaluation.errors import RecordError, first_line
from evaluation.exchange.foreign import OTHER_SUITE, PREFIXES, foreign_record
from evaluation.exchange.recognition import embedded_questions, plain_prompt
from evaluation.exchange.safe_values import facts, moment
from evaluation.exchange.tasks import tasks_of
from evaluation.formats.record import RunRecord
from evaluation.formats.schema import Origin, Prediction, RunHeader, Scores
from evaluation.formats.usage import judge_usage, total_usage
from evaluation.running import SCORING_VERSION
from evaluation.running.aggregation import score_run, scored_fields
from evaluation.running.execution import runs_outputs
from evaluation.running.planning import plan_items
from evaluation.running.rescoring import rescore_scenario
from evaluation.running.stored_marks import TOLERANCE, UNSCORABLE, is_older, shared_figures

# Resampling takes 8 KB for each of a scenario's clusters, and time for each of its groups.
CLUSTERS = 100_000


def regraded(record: RunRecord) -> RunRecord:
    """A record of a suite that can be trusted, once its raw outputs have given its scores. It needs the data.

    Marks of an older scoring version are taken as stored, and the scores must follow from them.
    """
    header = record.header
    require_plausible_time(header)
    with scoring_guard():
        predictions = [prediction for entry in header.suite.scenarios for prediction in regrade(record, entry.name)]
        _require_scores(record, header.scores, scored_fields(header.suite, predictions, header.scores)["scores"])
        usage = total_usage(predictions, header.settings.price)
        _require_equal(record, header.usage.model_dump(), usage.model_dump(), "usage")
        if stated := header.judge_usage:
            judged = judge_usage(predictions, stated.price)
            _require_equal(record, stated.model_dump(), judged.model_dump(), "judge_usage")
    return record


def require_plausible_time(header: RunHeader) -> None:
    if not (moment(header.finished_at.isoformat()) and header.finished_at.tzinfo):
        raise RecordError("Its finished_at is not a plausible time with a time zone.")


def as_foreign(record: RunRecord) -> RunRecord:
    """A record of any other suite, without that suite's questions. Its scores must follow from its marks."""
    header, origin, name = record.header, record.header.origin, record.header.model.name
    if origin and origin.tool not in PREFIXES:
        raise RecordError(f"It was converted from {origin.tool!r}, which this Sextant does not know.")
    with scoring_guard():
        if not origin:
            clusters = set(map(attrgetter("scenario", "cluster_id", "group"), record.predictions))
            if len(clusters) > CLUSTERS:
                raise RecordError(f"It holds more than the limit of {CLUSTERS:,} instances.")
            _require_scores(record, _without_pooled(record), score_run(header.suite, record.predictions))
            stated = {"suite": f"{header.suite.name} v{header.suite.version}", "protocol": header.protocol}
            stated |= {"judge": str(header.suite.judge)} if header.suite.judge else {}
            settings = header.settings.model_dump(include={"dtype", "chat", "endpoint"})
            origin = Origin(tool=OTHER_SUITE, details=facts({**stated, "limit": header.limit, **settings}))
            name = _name_of_variant(header)
        tasks = tasks_of(header, record.predictions)
        return foreign_record(
            origin,
            name,
            tasks,
            revision=header.model.revision,
            parameters=header.model.parameters,
            finished_at=moment(header.finished_at.isoformat()),
            seconds=header.seconds,
            prompts=map(plain_prompt, embedded_questions(header.suite)),
        )


def _name_of_variant(header: RunHeader) -> str:
    """A foreign record has no settings, so only its name can keep a variant's scores from passing as the model's."""
    settings = header.settings
    effort = f"reasoning {settings.reasoning}" if settings.reasoning != "auto" else ""
    room = f"{settings.reasoning_tokens} reasoning tokens" if settings.reasoning_tokens else ""
    way = ", ".join(filter(None, [str(header.experiment), effort, room]))
    return f"{header.model.name[: 197 - len(way)]} ({way})" if way else header.model.name


def regrade(record: RunRecord, name: str) -> Sequence[Prediction]:
    header, stored = record.header, [prediction for prediction in record.predictions if prediction.scenario == name]
    for prediction in stored:
        turn, place = prediction.turns[0], f"{name} {prediction.instance_id[:100]}"
        if turn.finish_reason == "scored" and len(turn.logprobs) not in (0, prediction.option_count):
            raise RecordError(f"{place} does not have one log-probability for each option.")
    if not (is_older(header.scoring_version) or runs_outputs(header.suite.entry(name))):
        # No classifier is loaded for an import, so its verdicts stand.
        again = rescore_scenario(record, name, stored_calls_only=True)
    else:
        # Its grader is gone, or would run the outputs as programs. Only the instances are checked.
        items = plan_items(header.suite, name, header.limit, header.experiment)
        if len(items) != len(stored):
            raise RecordError(f"It has {len(stored)} predictions of {name}, not {len(items)}.")
        shares = ["accuracy"] if is_older(header.scoring_version) else {key for old in stored for key in old.scores}
        again = [
            prediction.model_copy(
                update={
                    **{"instance_id": item.instance.id, "cluster_id": item.instance.cluster_id, "group": item.group},
                    **{"perturbation": item.perturbation, "trial": item.trial, "chance": item.chance},
                    "scores": {
                        key: min(max(mark, 0), 1) if key in shares else mark for key, mark in prediction.scores.items()
                    },
                }
            )
            for item, prediction in zip(items, stored, strict=True)
        ]
    for prediction, rescored in zip(stored, again, strict=True):
        if prediction != rescored:
            _require_equal(record, prediction.model_dump(), rescored.model_dump(), f"{name} {rescored.instance_id}")
    return stored


def _without_pooled(record: RunRecord) -> Scores:
    """Those figures need the benchmark's data, and enter no dimension."""
    pooled = {entry.name: set(scenarios.described(entry).pooled) for entry in record.header.suite.scenarios}
    left_out = {name: {"metrics": keys} for name, keys in pooled.items() if keys}
    return Scores.model_validate(record.scores.model_dump(exclude={"scenarios": left_out}))


def _require_scores(record: RunRecord, stated: Scores, computed: Scores) -> None:
    if is_older(record.header.scoring_version):
        _require_equal(record, shared_figures(stated, computed), shared_figures(computed, stated), "scores")
    else:
        _require_equal(record, stated.model_dump(), computed.model_dump(), "scores")


def _require_equal(record: RunRecord, stated: Any, computed: Any, place: str) -> None:
    if isinstance(stated, dict) and isinstance(computed, dict):
        for key in stated | computed:
            _require_equal(record, stated.get(key), computed.get(key), f"{place}.{key[:100]}")
    elif stated != computed:
        if {type(stated), type(computed)} <= {float, int} and math.isclose(stated, computed, abs_tol=TOLERANCE):
            return
        version = record.header.scoring_version
        hint = f" It has scoring version {version}: `sextant rescore` brings it to {SCORING_VERSION}."
        raise RecordError(
            f"It gives {place} as {stated!r:.80}, and its predictions give {computed!r:.80}."
            + (hint if version != SCORING_VERSION else "")
        )


@contextmanager
def scoring_guard() -> Iterator[None]:
    try:
        yield
    except UNSCORABLE as error:
        raise RecordError(f"Its predictions cannot be scored ({type(error).__name__}: {first_line(error)}).") from error
