import django_filters
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.formats import schema
from leaderboard.boards.serializers import record_part
from leaderboard.explorer.evidence import Evidence, Questions
from leaderboard.explorer.outcomes import OUTCOMES, RIGHT, WRONG
from leaderboard.runs.gate import Part, may_see, runs_for
from leaderboard.runs.models import BULKY, Prediction
from leaderboard.web.api import ErrorSerializer
from leaderboard.web.filters import ChoiceFilter, FlagFilter


class Sealed(exceptions.PermissionDenied):
    default_code = "sealed"
    default_detail = "This suite's round is open. Its predictions would give its questions away before it closes."


class PredictionSerializer(serializers.Serializer):
    scenario = serializers.CharField(source="prediction.scenario")
    instance_id = serializers.CharField(source="prediction.instance_id")
    cluster_id = serializers.CharField(source="prediction.cluster_id")
    group = serializers.CharField(source="prediction.group")
    perturbation = serializers.CharField(source="prediction.perturbation", allow_null=True)
    variant = serializers.CharField(source="prediction.variant")
    trial = serializers.IntegerField(source="prediction.trial")
    prompt = serializers.CharField(
        source="asked.text", allow_null=True, help_text="Null unless the site can rebuild one with the recorded hash."
    )
    options = serializers.SerializerMethodField(help_text="Null where `prompt` is.")
    gold = serializers.ListField(source="asked.gold", child=serializers.CharField(), allow_null=True)
    turns = serializers.ListField(source="prediction.turns", child=record_part(schema.Turn))
    reasoning = serializers.CharField(source="reply.reasoning", help_text="Of the first turn, without any markup.")
    reply = serializers.CharField(source="reply.text", help_text="What the first turn says after its reasoning.")
    answer = serializers.CharField(source="prediction.answer", allow_null=True)
    scores = serializers.DictField(source="prediction.scores", child=serializers.FloatField())

    def get_options(self, evidence: Evidence) -> list[str] | None:
        asked = evidence.asked
        return ["".join(span.text for span in option.spans) for option in asked.options] if asked else None


class PredictionFilters(django_filters.FilterSet):
    scenario = django_filters.CharFilter("instance__scenario__name")
    instance_id = django_filters.CharFilter("instance__key")
    group = django_filters.CharFilter("instance__group")
    perturbation = django_filters.CharFilter()
    original = FlagFilter(Q(perturbation=""), help_text="`true` leaves the perturbed copies out.")
    show = ChoiceFilter(
        "show",
        list(OUTCOMES),
        method="with_outcome",
        help_text="`confident` is wrong but sure. `flipped` is a copy whose outcome differs from its original's.",
    )

    def with_outcome(self, predictions: QuerySet[Prediction], _: str, outcome: str) -> QuerySet[Prediction]:
        if outcome != "flipped":
            return predictions.filter(OUTCOMES[outcome][1])
        original = Prediction.objects.filter(run=OuterRef("run"), instance=OuterRef("instance"), perturbation="")
        flipped = RIGHT & Exists(original.filter(WRONG)) | WRONG & Exists(original.filter(RIGHT))
        return predictions.exclude(perturbation="").filter(flipped)


class PredictionList(generics.GenericAPIView):
    """A run's predictions, in the order of its record, with their prompts and gold. The text may be offensive."""

    queryset = Prediction.objects.none()
    serializer_class = PredictionSerializer
    filterset_class = PredictionFilters

    @extend_schema(tags=["predictions"], responses={200: PredictionSerializer(many=True), 403: ErrorSerializer})
    def get(self, request: Request, id: int) -> Response:
        if not (run := runs_for(request.user, Part.SCORES).defer("headline", *BULKY).filter(pk=id).first()):
            raise Http404(f"There is no run {id}.")
        if not may_see(request.user, Part.TEXT, run):
            raise Sealed
        # They are sorted here because, given a LIMIT, PostgreSQL may walk every run's predictions in order of id.
        matches = sorted(self.filter_queryset(run.predictions.order_by()).values_list("id", flat=True))
        page = Prediction.objects.filter(pk__in=self.paginate_queryset(matches) or [])
        questions = Questions(run.board, request.user)
        evidence = [
            Evidence(schema.Prediction.model_validate_json(stored.record), None)
            if run.is_foreign
            else questions.evidence(stored.instance.scenario, stored.record, chat=run.model.chat)
            for stored in page.select_related("instance__scenario")
        ]
        return self.get_paginated_response(PredictionSerializer(evidence, many=True).data)
