from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from django.http import Http404
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, generics, permissions, status, views
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.errors import EvaluationError
from leaderboard.accounts.models import User
from leaderboard.queue.models import Submission
from leaderboard.submissions import services
from leaderboard.submissions.forms import SubmissionForm
from leaderboard.submissions.listing import SubmissionFilters, reports_of
from leaderboard.submissions.quotas import QuotaError
from leaderboard.submissions.serializers import SubmissionSerializer, SubmissionSummarySerializer, SubmitSerializer
from leaderboard.submissions.status import Report, reportable
from leaderboard.web.api import ErrorSerializer
from leaderboard.web.throttles import ApiThrottle, SubmitThrottle

_ERRORS = dict.fromkeys((403, 409, 415), ErrorSerializer)


class OverQuota(exceptions.APIException):
    status_code, default_code = status.HTTP_429_TOO_MANY_REQUESTS, "over_quota"

    def __init__(self, error: QuotaError) -> None:
        super().__init__(str(error))
        # DRF turns this into Retry-After.
        self.wait = max(1, round(error.seconds))


class Conflict(exceptions.APIException):
    status_code, default_code = status.HTTP_409_CONFLICT, "conflict"


class _ForSubmitters(views.APIView):
    permission_classes = [permissions.IsAuthenticated]
    throttle_classes = [SubmitThrottle]


class Submissions(generics.GenericAPIView):
    queryset = Submission.objects.none()
    filterset_class = SubmissionFilters
    permission_classes = [permissions.IsAuthenticatedOrReadOnly]
    throttle_classes = [ApiThrottle, SubmitThrottle]

    @extend_schema(responses=SubmissionSummarySerializer(many=True))
    def get(self, request: Request) -> Response:
        """Every submission, newest first."""
        page = self.paginate_queryset(self.filter_queryset(reportable(request.user))) or []
        return self.get_paginated_response(SubmissionSummarySerializer(reports_of(page), many=True).data)

    @extend_schema(request=SubmitSerializer, responses={201: SubmissionSerializer, **_ERRORS})
    def post(self, request: Request) -> Response:
        """Ask for a model to be evaluated. It is checked in the background."""
        typed = SubmitSerializer(data=request.data)
        typed.is_valid(raise_exception=True)
        # A misspelt setting would otherwise be dropped, and hours be spent on the wrong run.
        if unknown := [ascii(name)[1:-1][:50] for name in request.data if name not in typed.fields]:
            raise exceptions.ValidationError({unknown[0]: [f"Unknown field. Choose from: {', '.join(typed.fields)}."]})
        form = SubmissionForm(cast(User, request.user), typed.validated_data)
        with _refusals():
            submission = form.submit() if form.is_valid() else None
        if not submission:
            raise exceptions.ValidationError({name: list(map(str, errors)) for name, errors in form.errors.items()})
        return _created(request, submission.pk)


class Cancel(_ForSubmitters):
    """Stop a submission of your own that has not ended."""

    @extend_schema(request=None, responses={200: SubmissionSerializer, **_ERRORS})
    def post(self, request: Request, submission_id: int) -> Response:
        with _refusals():
            services.cancel(_own(request, submission_id).submission.pk)
        return Response(SubmissionSerializer(_report(request, submission_id)).data)


class Retry(_ForSubmitters):
    """Submit again what failed or was cancelled. The shards that it had done are kept."""

    @extend_schema(request=None, responses={201: SubmissionSerializer, **_ERRORS})
    def post(self, request: Request, submission_id: int) -> Response:
        with _refusals():
            return _created(request, services.retry(_own(request, submission_id), cast(User, request.user)).pk)


class SubmissionDetail(views.APIView):
    """Where a submission stands."""

    @extend_schema(responses=SubmissionSerializer)
    def get(self, request: Request, submission_id: int) -> Response:
        return Response(SubmissionSerializer(_report(request, submission_id)).data)


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except QuotaError as error:
        raise OverQuota(error) from error
    except (services.ControlError, EvaluationError) as error:
        raise Conflict(str(error)) from error


def _report(request: Request, submission_id: int) -> Report:
    if not (submission := reportable(request.user).filter(pk=submission_id).first()):
        raise Http404(f"There is no submission {submission_id}.")
    return Report(submission)


def _own(request: Request, submission_id: int) -> Report:
    if (report := _report(request, submission_id)).submission.user != request.user:
        raise exceptions.PermissionDenied("Only its submitter can do that.")
    return report


def _created(request: Request, submission_id: int) -> Response:
    location = reverse("api-submission", args=[submission_id])
    return Response(
        SubmissionSerializer(_report(request, submission_id)).data,
        status.HTTP_201_CREATED,
        headers={"Location": location},
    )
