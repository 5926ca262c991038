from typing import cast

from django.http import Http404
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, permissions, serializers, status, views
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.adapters.options import DTYPES
from leaderboard.accounts.authentication import BearerAuthentication
from leaderboard.accounts.models import User
from leaderboard.results.models import Protocol
from leaderboard.submissions.forms import SubmissionForm
from leaderboard.submissions.models import Status
from leaderboard.submissions.reports import report, reportable
from leaderboard.web.api import ErrorSerializer


class SubmitSerializer(serializers.Serializer):
    """The request's types. `SubmissionForm` checks the values."""

    model = serializers.CharField(help_text="A name or address on the Hugging Face Hub.")
    suite = serializers.CharField()
    revision = serializers.CharField(required=False, allow_null=True, allow_blank=True)
    dtype = serializers.CharField(required=False, allow_null=True, allow_blank=True, help_text=", ".join(DTYPES))
    chat = serializers.BooleanField(required=False, allow_null=True)
    protocol = serializers.CharField(required=False, allow_null=True, help_text=", ".join(Protocol.values))


class SubmissionSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="submission.id")
    status = serializers.ChoiceField(Status.choices)
    progress = serializers.FloatField(min_value=0, max_value=1)
    stage = serializers.CharField(help_text="What is happening now.")
    reason = serializers.CharField(help_text="Why it has this status, where that needs saying.")
    model = serializers.CharField(source="submission.model_name")
    revision = serializers.CharField(source="submission.revision")
    suite = serializers.CharField(source="submission.suite.name")
    version = serializers.IntegerField(source="submission.suite.version")
    protocol = serializers.CharField(source="submission.protocol")
    created_at = serializers.DateTimeField(source="submission.created_at")
    run_id = serializers.IntegerField(source="run.id", allow_null=True)
    model_id = serializers.CharField(source="run.model_id", allow_null=True)


class Submit(views.APIView):
    """Ask for a model to be evaluated. It is checked against the Hub in the background."""

    authentication_classes = [BearerAuthentication]
    permission_classes = [permissions.IsAuthenticated]

    @extend_schema(
        request=SubmitSerializer,
        responses={201: SubmissionSerializer, 400: ErrorSerializer, 401: ErrorSerializer},
    )
    def post(self, request: Request) -> Response:
        typed = SubmitSerializer(data=request.data)
        typed.is_valid(raise_exception=True)
        # A misspelt setting would otherwise be dropped, and hours be spent on the wrong run.
        if unknown := [ascii(name)[1:-1][:50] for name in request.data if name not in typed.fields]:
            raise exceptions.ValidationError({unknown[0]: [f"Unknown field. Choose from: {', '.join(typed.fields)}."]})
        form = SubmissionForm(typed.validated_data)
        if not form.is_valid():
            raise exceptions.ValidationError({name: list(map(str, errors)) for name, errors in form.errors.items()})
        submission = form.submit(cast(User, request.user))
        location = reverse("api-submission", args=[submission.pk])
        return Response(_describe(submission.pk), status.HTTP_201_CREATED, headers={"Location": location})


class SubmissionDetail(views.APIView):
    """Where a submission stands."""

    @extend_schema(responses={200: SubmissionSerializer, 404: ErrorSerializer})
    def get(self, request: Request, submission_id: int) -> Response:
        return Response(_describe(submission_id), headers={"Cache-Control": "no-store"})


def _describe(submission_id: int) -> dict[str, object]:
    if not (submission := reportable().filter(pk=submission_id).first()):
        raise Http404(f"There is no submission {submission_id}.")
    return SubmissionSerializer(report(submission)).data
