"""The fields of Every Eval Ever that are read. They are looser than its schemas, so that both versions fit."""

from typing import Any

from evaluation.exchange.values import Loose

Fields = dict[str, Any]


class Result(Loose):
    class Metric(Loose):
        metric_id: str | None = None
        metric_name: str | None = None
        evaluation_description: str | None = None
        lower_is_better: bool | None = None
        has_unknown_level: bool | None = None
        min_score: Any = None

    class Score(Loose):
        class Uncertainty(Loose):
            standard_error: Fields | None = None
            confidence_interval: Fields | None = None
            num_samples: Any = None

        score: float | None
        details: Fields | None = None
        uncertainty: Uncertainty | None = None

    evaluation_name: str
    evaluation_result_id: str | None = None
    evaluation_timestamp: Any = None
    source_data: Any = None
    metric_config: Metric
    score_details: Score

    def source_data_field(self, name: str) -> Any:
        return self.source_data.get(name) if isinstance(self.source_data, dict) else None


class Aggregate(Loose):
    class Source(Loose):
        source_name: str | None = None
        source_type: str | None = None
        source_organization_name: str | None = None
        source_organization_url: str | None = None
        evaluator_relationship: str | None = None

    class Library(Loose):
        name: str
        version: str = ""

    class Model(Loose):
        name: str
        id: str | None = None
        additional_details: Fields | None = None

    class Samples(Loose):
        file_path: str | None = None
        hash_algorithm: str | None = None
        checksum: str | None = None
        total_rows: int | None = None

    evaluation_id: str
    evaluation_timestamp: Any = None
    retrieved_timestamp: Any = None
    source_metadata: Source
    eval_library: Library | None = None
    model_info: Model
    evaluation_results: list[Result]
    detailed_evaluation_results: Samples | None = None


class Row(Loose):
    evaluation_name: str
    evaluation_result_id: str | None = None
    sample_id: str
    input: Fields
    output: Fields | None = None
    messages: list[Fields] | None = None
    answer_attribution: list[Fields] | None = None
    evaluation: Fields
    token_usage: Fields | None = None
    metadata: Fields | None = None
