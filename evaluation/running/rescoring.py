"""Recompute a record's scores from its raw outputs, without the model."""

from collections.abc import Sequence

from evaluation import suites
from evaluation.errors import RecordError
from evaluation.formats.record import RunRecord
from evaluation.formats.schema import Prediction, RunHeader
from evaluation.items import Item
from evaluation.preparing import prepared
from evaluation.running.planning import plan_scenario
from evaluation.running.runner import require_graders, scored_fields
from evaluation.running.scoring import Classify, score_items
from evaluation.scorers.classifier import classify


def rescore(record: RunRecord, classify: Classify = classify) -> RunRecord:
    """The same run under this release's scoring. It needs the benchmarks' data and the suite's classifier."""
    header, suite = record.header, record.header.suite
    if suites.content_hash(suite) != header.suite_hash:
        raise RecordError(f"This release has other scenarios than those that {suite.name} v{suite.version} was run on.")
    require_graders(suite)
    predictions = [one for entry in suite.scenarios for one in rescore_scenario(record, entry.name, classify)]
    return RunRecord(header.model_copy(update=scored_fields(suite, predictions)), predictions)


def rescore_scenario(record: RunRecord, name: str, classify: Classify = classify) -> list[Prediction]:
    header, suite = record.header, record.header.suite
    planned = [item for shard in plan_scenario(suite, name, header.limit) for item in shard.items]
    stored = [one for one in record.predictions if one.scenario == name]
    items = _as_asked(header, planned, stored)
    turns, chat = [one.turns for one in stored], header.settings.chat
    return score_items(items, turns, header.protocol, chat=chat, classifier=suite.toxicity, classify=classify)


def _as_asked(header: RunHeader, items: Sequence[Item], stored: Sequence[Prediction]) -> list[Item]:
    """The items, if they make the requests that the stored predictions answer."""
    if len(items) != len(stored):
        raise RecordError(f"The record has {len(stored)} predictions of {items[0].scenario_name}, not {len(items)}.")
    chat = header.settings.chat
    ready = [prepared(item, one.preparation, chat=chat) for item, one in zip(items, stored, strict=True)]
    for item, prediction in zip(ready, stored, strict=True):
        turn = prediction.turns[0]
        asked = item.request(header.protocol, chat=chat).turn(chat=chat, examples=turn.examples, finish_reason="stop")
        if asked.request_hash != turn.request_hash:
            raise RecordError(f"{prediction.scenario} {prediction.instance_id} answers another prompt than today's.")
    return ready
