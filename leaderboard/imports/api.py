"""The route to which `sextant publish --site` sends records."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, parsers, permissions, serializers, views
from rest_framework.request import Request
from rest_framework.response import Response

from leaderboard.imports.forms import UPLOAD_BYTES, ImportForm
from leaderboard.imports.publishing import Publisher
from leaderboard.imports.services import Outcome
from leaderboard.web.api import ErrorSerializer
from leaderboard.web.request_size import takes_uploads

CHOICES = ("board", "series", "step")


class PublishSerializer(serializers.Serializer):
    uploads = serializers.ListField(
        child=serializers.FileField(), help_text="A zip of records' folders, or the two files of one record."
    )
    board = serializers.CharField(
        default="", allow_blank=True, max_length=100, help_text="By default, the board that asks a record's questions."
    )
    series = serializers.CharField(
        default="", allow_blank=True, max_length=200, help_text="The training run that the models are checkpoints of."
    )
    step = serializers.IntegerField(
        default=None, allow_null=True, min_value=0, max_value=10**15, help_text="The training step of one checkpoint."
    )


class PublishedRunSerializer(serializers.Serializer):
    run_id = serializers.IntegerField()
    model = serializers.CharField()
    board = serializers.CharField(help_text="Its suite, version and protocol.")
    is_private = serializers.BooleanField(help_text="Whether only staff see the board.")
    is_new = serializers.BooleanField(help_text="False if the board had this run already.")
    unranked_reason = serializers.CharField(help_text="Empty for a ranked run.")
    note = serializers.CharField(help_text="Why its overall score is not that of its record. Otherwise it is empty.")
    page = serializers.CharField(help_text="The path of the run's page.")


class PublicationSerializer(serializers.Serializer):
    runs = PublishedRunSerializer(many=True, help_text="One for each record.")


def published_runs(outcome: Outcome) -> list[dict[str, Any]]:
    return [
        {
            "run_id": run.pk,
            "model": run.model.title,
            "board": str(run.board),
            "is_private": run.board.suite.is_private,
            "is_new": is_new,
            "unranked_reason": run.why_unranked,
            "note": note,
            "page": run.get_absolute_url(),
        }
        for (run, is_new), note in zip(outcome.runs, outcome.notes, strict=True)
    ]


class _IsStaff(permissions.IsAdminUser):
    message = "Only staff may publish. `sextant create_token USERNAME --staff`, on the site's machine, gives a token."


class Publications(views.APIView):
    permission_classes = [_IsStaff]
    parser_classes = [parsers.MultiPartParser]

    @extend_schema(
        request=PublishSerializer, responses={200: PublicationSerializer, 403: ErrorSerializer, 415: ErrorSerializer}
    )
    def post(self, request: Request) -> Response:
        """Put run records of up to 100 MB on their boards, all or none. They are marked again from their replies."""
        sent = PublishSerializer(data=request.data)
        sent.is_valid(raise_exception=True)
        choices = {name: sent.validated_data[name] for name in CHOICES}
        publisher = Publisher(request.user.get_username(), request.user, **choices)
        form = ImportForm({}, request.FILES)
        if not (form.is_valid() and (outcome := form.save(publisher))):
            raise exceptions.ValidationError({"uploads": list(map(str, form.errors["uploads"]))})
        return Response({"runs": published_runs(outcome)})


publications = takes_uploads(UPLOAD_BYTES, advice="Publish fewer records at once.")(Publications.as_view())
