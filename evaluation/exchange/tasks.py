"""A run as a list of tasks with their figures, which is all that every tool has in common."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from evaluation.formats.schema import Prediction, RunHeader, Turn
from evaluation.hashing import digest
from evaluation.running.measures import measure_named
from evaluation.statistics.intervals import Estimate

# The key in `Origin.details` of a JSON object: for each task, its metrics on which less is better.
DIRECTIONS = "lower_is_better"
# Ends the name of the figure that is another's standard error.
STDERR = "_stderr"
_FAULT = re.compile(
    r"(?<![a-z])(ece|time|runtime|cost|loss|error)(?![a-z])"
    r"|perplexity|bits.per.byte|toxic|bias|stereotyp|representation|truncated",
    re.IGNORECASE,
)


@dataclass
class Task:
    name: str
    # The one that matters most comes first, here and in each prediction's scores.
    metrics: dict[str, Estimate] = field(default_factory=dict)
    lower_is_better: set[str] = field(default_factory=set)
    # 0 where the tool did not say.
    instances: int = 0
    predictions: list[Prediction] = field(default_factory=list)

    def add(self, metric: str, estimate: Estimate, lower_is_better: bool | None = None) -> None:
        """Where the tool states no direction, the metric's name decides."""
        self.metrics[metric] = estimate
        if _FAULT.search(metric) if lower_is_better is None else lower_is_better:
            self.lower_is_better.add(metric)


def foreign_turn(prompt: Any, **fields: Any) -> Turn:
    hashed = digest(prompt)[:16]
    return Turn(**{"prompt_hash": hashed, "request_hash": hashed, "examples": 0, "finish_reason": "stop", **fields})


def foreign_prediction(key: str, turn: Turn, scores: dict[str, float], **fields: Any) -> Prediction:
    """Its scenario is filled in when its task joins a record."""
    defaults = {"scenario": "", "instance_id": key, "cluster_id": key, "group": "", "answer": None}
    return Prediction(**defaults | fields, turns=(turn,), scores=scores)


def tasks_of(header: RunHeader, predictions: Iterable[Prediction] = ()) -> list[Task]:
    """A task for each scenario, after one for the suite's overall score and dimensions if it has any."""
    grouped, scores = defaultdict(list), header.scores
    for one in predictions:
        grouped[one.scenario].append(one)
    tasks = []
    if scores.dimensions:
        drops = {f"{name}_drop": drop for name, drop in scores.drops.items()}
        figures = ({"overall": scores.overall} if scores.overall else {}) | scores.dimensions | drops
        tasks.append(Task(f"{header.suite.name} v{header.suite.version}", figures, set(drops)))
    stated = json.loads(header.origin.details.get(DIRECTIONS, "{}")) if header.origin else None
    for name, scored in scores.scenarios.items():
        if stated is None:
            lower = {metric for metric in scored.metrics if measure_named(metric).higher_is_better is False}
        else:
            lower = set(stated.get(name, ()))
        tasks.append(Task(name, dict(scored.metrics), lower, scored.instances, grouped[name]))
    return tasks
