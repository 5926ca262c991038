"""Store what the library derives from a record, so that boards read no predictions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from evaluation.analysis.findings import examine
from evaluation.analysis.summary import SUMMARY_VERSION, Derived, derive
from evaluation.formats.record import RunRecord
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.runs.models import Run, ScenarioScore
from leaderboard.runs.usage import count_reasoning_tokens


def categories_in(suite: SuiteVersion) -> dict[str, str]:
    return dict(suite.scenarios.values_list("name", "category"))


@dataclass(frozen=True)
class Summary:
    """A run's fields and its scenario scores. Deriving them is slow, so it is done before anything is locked."""

    fields: dict[str, Any]
    # By dimension, since the site may list a suite's dimensions in another order than the record does.
    draws: dict[str, bytes]
    scenario_scores: dict[str, dict[str, Any]]

    @classmethod
    def of(cls, record: RunRecord, categories: Mapping[str, str]) -> Self:
        """`categories` gives each scenario's category."""
        header, fields = record.header, dict[str, Any]()
        if header.origin:
            # No board shows another tool's run, so there is nothing to derive.
            headline = header.scores.model_dump(mode="json", exclude={"scenarios"}) | {"efficiency": None}
            derived = Derived(headline, {}, {})
        else:
            derived = derive(record, categories)
            fields["findings"] = examine(header.suite, record.predictions).model_dump(mode="json")
        facts = {"reasoning_tokens": count_reasoning_tokens(record.predictions), "published_by": header.published_by}
        fields |= {
            "record": record.header_json.decode(),
            "finished_at": header.finished_at,
            "summary_version": SUMMARY_VERSION,
            "headline": derived.headline | {name: fact for name, fact in facts.items() if fact},
        }
        scores = {
            name: {"summary": header.scores.scenarios[name].model_dump(mode="json"), "resamples": resamples}
            for name, resamples in derived.resamples.items()
        }
        return cls(fields, derived.draws, scores)

    def save(self, run: Run) -> None:
        suite = run.board.suite
        for name, value in self.fields.items():
            setattr(run, name, value)
        run.draws = b"".join(self.draws.get(name, b"") for name in suite.weights)
        run.save()
        run.scenario_scores.all().delete()
        ScenarioScore.objects.bulk_create(
            ScenarioScore(run=run, scenario_id=pk, **self.scenario_scores[name])
            for name, pk in suite.scenarios.values_list("name", "id")
            if name in self.scenario_scores
        )
