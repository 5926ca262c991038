from rest_framework import serializers

from evaluation.adapters.options import DTYPES, REASONING_EFFORTS
from leaderboard.boards.serializers import ScoreSerializer
from leaderboard.queue.failures import Failure
from leaderboard.queue.models import Status
from leaderboard.runs.models import Protocol


def _optional_text(help_text: str | None = None, *, write_only: bool = False) -> serializers.CharField:
    return serializers.CharField(
        required=False, allow_null=True, allow_blank=True, help_text=help_text, write_only=write_only
    )


class SubmitSerializer(serializers.Serializer):
    """What to evaluate. Only `model` and `suite` are required."""

    # These are the request's types. `SubmissionForm` checks the values.

    model = serializers.CharField(help_text="A name or address on the Hugging Face Hub, or the name at `base_url`.")
    suite = serializers.CharField()
    revision = _optional_text()
    dtype = _optional_text(", ".join(DTYPES))
    chat = serializers.BooleanField(required=False, allow_null=True)
    protocol = _optional_text(f"{', '.join(Protocol.values)}. By default, the one that suits the model.")
    watch = serializers.BooleanField(required=False, allow_null=True, help_text="Submit each new revision too.")
    base_url = _optional_text("For a model behind an API.")
    api_key = _optional_text("Stored encrypted, and erased after the last reply.", write_only=True)
    reasoning = _optional_text(", ".join(REASONING_EFFORTS))
    reasoning_tokens = serializers.IntegerField(required=False, allow_null=True, help_text="A fixed room to think.")
    input_price = serializers.FloatField(required=False, allow_null=True, help_text="US dollars for a million tokens.")
    output_price = serializers.FloatField(required=False, allow_null=True, help_text="Give both prices, or neither.")


class PartialScoreSerializer(ScoreSerializer):
    instances = serializers.IntegerField()


class LogLineSerializer(serializers.Serializer):
    at = serializers.DateTimeField()
    text = serializers.CharField()


class SubmissionSummarySerializer(serializers.Serializer):
    id = serializers.IntegerField(source="submission.id")
    status = serializers.ChoiceField(Status.choices)
    progress = serializers.FloatField(min_value=0, max_value=1)
    stage = serializers.CharField(help_text="What is happening now.")
    reason = serializers.CharField(help_text="Why it has this status, where that needs saying.")
    failure = serializers.ChoiceField(Failure.choices, allow_null=True)
    next_step = serializers.CharField()
    charged = serializers.BooleanField(source="submission.is_charged", help_text="Whether it counts against the quota.")
    position = serializers.IntegerField(source="place.position", allow_null=True)
    wait_seconds = serializers.FloatField(source="place.wait_seconds", allow_null=True, help_text="A rough estimate.")
    model = serializers.CharField(source="model_name")
    revision = serializers.CharField(source="submission.revision")
    base_url = serializers.CharField(
        source="address",
        help_text="Until it is queued, or if it ends without a run, only its submitter and staff get this.",
    )
    suite = serializers.CharField(source="submission.suite.name")
    version = serializers.IntegerField(source="submission.suite.version")
    protocol = serializers.CharField(source="submission.protocol", help_text="Validation may change a default one.")
    protocol_note = serializers.CharField(source="submission.protocol_note", help_text="Why Sextant chose it.")
    reasoning = serializers.CharField(source="submission.reasoning")
    reasoning_tokens = serializers.IntegerField(source="submission.reasoning_tokens")
    created_at = serializers.DateTimeField(source="submission.created_at")
    run_id = serializers.IntegerField(source="run.id", allow_null=True)
    model_id = serializers.CharField(source="run.model_id", allow_null=True)
    warning = serializers.CharField(help_text="Says so if the run is significantly worse than the previous revision's.")


class SubmissionSerializer(SubmissionSummarySerializer):
    partial_scores = serializers.DictField(
        child=PartialScoreSerializer(), help_text="Raw, by scenario, until it finishes."
    )
    log = LogLineSerializer(many=True)
